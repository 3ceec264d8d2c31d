"""Projects: every upload is in one, and roles are given per project."""

import itertools
import secrets
from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update

from opscope.library import receipts
from opscope.library.access import members
from opscope.library.access.caller import Caller, Role
from opscope.library.database import storable
from opscope.library.errors import Conflict, UnknownProject, check_unchanged
from opscope.library.names import folded
from opscope.library.schema import DEFAULT_PROJECT, models, projects


class Project(NamedTuple):
    id: str
    name: str
    description: str


def get(connection: Connection, project_id: str) -> Project:
    if storable(project_id) and (found := _where(connection, projects.c.id == project_id)):
        return found[0]
    raise UnknownProject


def find(connection: Connection, id_or_name: str, caller: Caller, role: Role) -> Project:
    for condition in (projects.c.id == id_or_name, projects.c.folded_name == folded(id_or_name)):
        if found := _where(connection, condition):
            caller.require(found[0].id, role)
            return found[0]
    raise UnknownProject


def among(connection: Connection, ids: Collection[str] | None) -> list[Project]:
    """By name. None stands for all of them."""
    return _where(connection) if ids is None else _where(connection, projects.c.id.in_(ids))


def model_counts(connection: Connection) -> dict[str, int]:
    """Outside the trash, each version counted."""
    query = select(models.c.project_id, func.count()).where(models.c.trashed.is_(None))
    return dict(connection.execute(query.group_by(models.c.project_id)).tuples().all())


def create(connection: Connection, name: str, description: str, caller: Caller, own: bool = False) -> Project:
    project = Project(secrets.token_hex(8), name, description)
    _check_name(connection, project)
    connection.execute(insert(projects).values(**project._asdict(), folded_name=folded(name)))
    members.add_creator(connection, project.id, caller, own=own)
    return project


def create_once(
    connection: Connection, name: str, description: str, caller: Caller, receipt: str | None
) -> Project:
    earlier = receipts.made(connection, receipt)
    if earlier and caller.role(earlier) and (found := _where(connection, projects.c.id == earlier)):
        return found[0]
    project = create(connection, name, description, caller)
    receipts.keep(connection, receipt, project.id)
    return project


def for_uploads_of(connection: Connection, caller: Caller) -> str:
    """Where an upload goes that names no project. With accounts that is private, and made on first use."""
    if caller.name is None:
        return DEFAULT_PROJECT
    if own := members.own_project(connection, caller.name):
        return own
    names = itertools.chain([caller.name], (f"{caller.name} {number}" for number in itertools.count(2)))
    free = next(name for name in names if not _where(connection, projects.c.folded_name == folded(name)))
    return create(connection, free, "", caller, own=True).id


def edit(
    connection: Connection, project_id: str, changes: Mapping[str, str], expected: Mapping[str, str]
) -> Project:
    was = get(connection, project_id)
    check_unchanged(was._asdict(), expected, changes)
    project = Project(was.id, changes.get("name", was.name), changes.get("description", was.description))
    _check_name(connection, project)
    values = {"name": project.name, "folded_name": folded(project.name), "description": project.description}
    connection.execute(update(projects).where(projects.c.id == project_id).values(values))
    return project


def remove(connection: Connection, project_id: str) -> None:
    project = get(connection, project_id)
    if project_id == DEFAULT_PROJECT:
        raise Conflict(
            f"{project.name} is the default project, which cannot be deleted. It can be renamed.",
            "default-project",
            name=project.name,
        )
    if connection.scalar(select(exists().where(models.c.project_id == project_id))):
        raise Conflict(
            f"{project.name} still holds models, perhaps in the trash. "
            "Move them to another project, or delete them for good.",
            "project-not-empty",
            name=project.name,
        )
    connection.execute(delete(projects).where(projects.c.id == project_id))


def _check_name(connection: Connection, project: Project) -> None:
    if _where(connection, projects.c.folded_name == folded(project.name), projects.c.id != project.id):
        raise Conflict(
            f"Another project is already named {project.name}, perhaps one that you cannot see. "
            "Choose another name.",
            "project-name-taken",
            name=project.name,
        )


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Project]:
    query = select(projects.c.id, projects.c.name, projects.c.description).where(*conditions)
    return [Project(*row) for row in connection.execute(query.order_by(projects.c.folded_name))]
