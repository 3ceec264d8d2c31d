"""Who has which role in a project."""

from typing import Literal

from sqlalchemy import Connection, delete, insert, select, update

from opscope.library.access import users
from opscope.library.access.caller import Caller, Role
from opscope.library.database import storable
from opscope.library.errors import Conflict, NotFound, UnknownProject
from opscope.library.people_tables import members
from opscope.library.schema import projects

Held = Role | Literal["none"]


def add_creator(connection: Connection, project_id: str, caller: Caller, own: bool = False) -> None:
    """With `own`, the project takes their uploads that name none."""
    if caller.name:
        connection.execute(
            insert(members).values(project_id=project_id, name=caller.name, role="admin", own=own)
        )


def own_project(connection: Connection, name: str) -> str | None:
    """Unless they have since lost the right to upload to it."""
    theirs = select(members.c.project_id).where(
        members.c.name == name, members.c.own, members.c.role != "viewer"
    )
    project_id: str | None = connection.scalar(theirs.order_by(members.c.project_id).limit(1))
    return project_id


def of(connection: Connection, project_id: str) -> dict[str, Role]:
    project = select(projects.c.id).where(projects.c.id == project_id)
    if not (storable(project_id) and connection.scalar(project)):
        raise UnknownProject
    rows = connection.execute(
        select(members.c.name, members.c.role).where(members.c.project_id == project_id)
    )
    return dict(sorted((name, role) for name, role in rows))


def assign(
    connection: Connection,
    project_id: str,
    name: str,
    role: Role | None,
    caller: Caller,
    expected: Held | None = None,
) -> None:
    """A `role` of None removes the member. Only an administrator may leave a project with no admin."""
    roles, name = of(connection, project_id), users.folded(name)
    if expected:
        _check_held(name, roles.get(name), expected, role)
    admins = [member for member, held in roles.items() if held == "admin"]
    if admins == [name] and role != "admin" and not caller.admin:
        raise Conflict(
            f"{name} is the project's only admin. Make another one first.", "only-admin", name=name
        )
    row = (members.c.project_id == project_id) & (members.c.name == name)
    if name in roles:
        connection.execute(
            update(members).where(row).values(role=role) if role else delete(members).where(row)
        )
    elif not role:
        raise NotFound("The project has no such member. They may have been removed.", "no-member")
    elif users.find(connection, name):
        connection.execute(insert(members).values(project_id=project_id, name=name, role=role, own=False))
    else:
        raise NotFound(
            f"There is no account named {name[:64]!r}. Check the spelling, or ask an administrator to add "
            "it. With single sign-on, it appears once its owner has signed in.",
            "no-account",
            name=name[:64],
        )


def _check_held(name: str, held: Role | None, expected: Held, wanted: Role | None) -> None:
    if held and expected == "none":
        raise Conflict(
            f"{name} is already a member, as {held}. To change their role, choose another in the list.",
            "already-member",
            name=name,
            role=held,
        )
    if expected == "none" or held in (expected, wanted):
        return
    if not held:
        raise Conflict(
            f"{name} has been removed from the project meanwhile. Add them again if they belong in it.",
            "member-removed",
            name=name,
        )
    raise Conflict(
        f"Someone else has made {name} {held} meanwhile, so nothing was changed. Try again if need be.",
        "role-changed",
        name=name,
        role=held,
    )
