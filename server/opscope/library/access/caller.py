"""Whoever sent a request, and their roles."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from opscope.library.access.errors import Forbidden
from opscope.library.errors import UnknownProject

Role = Literal["viewer", "editor", "admin"]
_RANK = {role: rank for rank, role in enumerate(get_args(Role))}


@dataclass(frozen=True)
class Caller:
    name: str | None = None  # None unless signed in
    admin: bool = False  # of the whole server, and so of every project
    roles: Mapping[str, Role] = field(default_factory=dict)  # by project id
    shared: frozenset[str] = frozenset()  # the ids of the models whose share links they hold

    @property
    def projects(self) -> frozenset[str] | None:
        """The ids of the projects that they may read. None is all of them."""
        return None if self.admin else frozenset(self.roles)

    def role(self, project: str | None) -> Role | None:
        """Examples and models read in place are in no project, and everyone signed in may view them."""
        if self.admin:
            return "admin"
        if project is None:
            return "viewer" if self.name else None
        return self.roles.get(project)

    def may(self, project: str | None, role: Role) -> bool:
        held = self.role(project)
        return held is not None and _RANK[held] >= _RANK[role]

    def sees(self, model_id: str, project: str | None) -> bool:
        """Whether they may look at the model's graph, by a role or by a share link."""
        return self.may(project, "viewer") or model_id in self.shared

    def require(self, project: str | None, role: Role) -> None:
        """Someone else's project is refused just as one that does not exist."""
        held = self.role(project)
        if held is None:
            raise UnknownProject
        if _RANK[held] < _RANK[role]:
            raise Forbidden(
                f"This needs the {role} role in the project, and yours is {held}. Ask one of its admins.",
                "role-too-low",
                needed=role,
                role=held,
            )


OWNER = Caller(admin=True)  # the one person at a server without accounts
STRANGER = Caller()
