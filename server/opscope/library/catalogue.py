"""The rows of uploaded models: what they are called, where they belong, and whether they are in the trash.

Uploads of one name in one project are the versions of a model.
"""

import secrets
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection, Row, delete, func, insert, select, update

from opscope.library import projects
from opscope.library.access.caller import Caller
from opscope.library.access.errors import Forbidden
from opscope.library.database import storable
from opscope.library.entries import Description, Entry
from opscope.library.errors import UnknownModel
from opscope.library.names import folded
from opscope.library.schema import model_tags, models
from opscope.pipeline.messages import Summary


def entry_of(row: Row[Any]) -> Entry:
    return Entry(
        row.id,
        row.name,
        row.size,
        row.created,
        row.content,
        row.format,
        row.ops,
        project=row.project_id,
        version=row.version,
    )


def find(connection: Connection, model_id: str, trashed_too: bool = False) -> Row[Any]:
    query = select(models).where(models.c.id == model_id)
    row = connection.execute(query).first() if storable(model_id) else None
    if row is None or (row.trashed and not trashed_too):
        raise UnknownModel
    return row


def get(connection: Connection, model_id: str) -> Entry:
    return entry_of(find(connection, model_id))


def add(connection: Connection, about: Description, summary: Summary, content: str, size: int) -> str:
    model_id = secrets.token_hex(12)
    connection.execute(
        insert(models).values(
            id=model_id,
            format=summary.format,
            ops=summary.ops,
            size=size,
            content=content,
            created=datetime.now(UTC),
            version=_next_version(connection, about),
            **_columns(about, summary.format),
        )
    )
    _set_tags(connection, model_id, about.tags)
    return model_id


def edit(connection: Connection, model_id: str, changes: Mapping[str, Any]) -> None:
    """Takes fields of `Description`. Under another name or project, it becomes the newest version there."""
    row = find(connection, model_id)
    tags = connection.scalars(select(model_tags.c.tag).where(model_tags.c.model_id == model_id)).all()
    about = replace(Description(row.name, row.project_id, row.description, tags, row.owner), **changes)
    stays = (about.name, about.project) == (row.name, row.project_id)
    version = row.version if stays else _next_version(connection, about)
    connection.execute(
        update(models).where(models.c.id == model_id).values(version=version, **_columns(about, row.format))
    )
    _set_tags(connection, model_id, about.tags)


def trash(connection: Connection, model_id: str) -> None:
    find(connection, model_id)
    connection.execute(update(models).where(models.c.id == model_id).values(trashed=datetime.now(UTC)))


def restore(connection: Connection, model_id: str) -> None:
    find(connection, model_id, trashed_too=True)
    connection.execute(update(models).where(models.c.id == model_id).values(trashed=None))


def check_may_take_out(connection: Connection, model_id: str, caller: Caller) -> None:
    """For purging and moving, which the project's trash cannot undo."""
    row = find(connection, model_id, trashed_too=True)
    is_owner = caller.name is not None and row.owner == caller.name
    if not caller.may(row.project_id, "editor" if is_owner else "admin"):
        raise Forbidden("Only whoever uploaded a model, or an admin of its project, can move or purge it.")


def _next_version(connection: Connection, about: Description) -> int:
    projects.get(connection, about.project)  # which may have been deleted during an upload
    same = (models.c.project_id == about.project) & (models.c.name == about.name)
    return (connection.scalar(select(func.max(models.c.version)).where(same)) or 0) + 1


def _columns(about: Description, model_format: str) -> dict[str, object]:
    searched = (about.name, model_format, about.description, about.owner or "", *about.tags)
    return {
        "name": about.name,
        "project_id": about.project,
        "description": about.description,
        "owner": about.owner,
        "folded_name": folded(about.name),
        "folded_text": folded("\n".join(searched)),
    }


def _set_tags(connection: Connection, model_id: str, tags: Iterable[str]) -> None:
    connection.execute(delete(model_tags).where(model_tags.c.model_id == model_id))
    if rows := [{"model_id": model_id, "tag": tag} for tag in set(tags)]:
        connection.execute(insert(model_tags), rows)
