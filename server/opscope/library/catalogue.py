"""The rows of uploaded models: what they are called, where they belong, and whether they are in the trash.

Uploads of one name in one project are the versions of a model.
"""

import itertools
import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, insert, select, update

from opscope.ir.original import Absence
from opscope.library import projects, receipts
from opscope.library.access.caller import Caller
from opscope.library.access.errors import Forbidden
from opscope.library.database import storable
from opscope.library.entries import Description, Entry
from opscope.library.errors import Conflict, InTrash, UnknownModel
from opscope.library.names import folded, numbered
from opscope.library.schema import model_files, model_tags, models
from opscope.pipeline.messages import Summary


class Repeated(Exception):
    """The same request has stored this model before."""

    def __init__(self, model_id: str) -> None:
        self.model_id = model_id


class Choice(Struct, frozen=True):
    """The versions to delete or restore, and what the caller last saw of them."""

    model_id: str
    all_versions: bool = False  # with it, those outside the trash or else those that went in with it
    if_versions: int | None = None  # how many that makes
    if_trashed: datetime | None = None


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
        origin=row.origin,
        absent_weights=row.absent_weights,
    )


def find(connection: Connection, model_id: str, trashed_too: bool = False) -> Row[Any]:
    query = select(models).where(models.c.id == model_id)
    row = connection.execute(query).first() if storable(model_id) else None
    if row is None:
        raise UnknownModel
    if row.trashed and not trashed_too:
        raise InTrash(row.id, row.project_id)
    return row


def get(connection: Connection, model_id: str) -> Entry:
    return entry_of(find(connection, model_id))


def with_origin(connection: Connection, project: str, origin: str) -> str | None:
    """The id of one that is not in the trash."""
    which = (models.c.project_id == project) & (models.c.origin == origin) & models.c.trashed.is_(None)
    found: str | None = connection.scalar(select(models.c.id).where(which).limit(1))
    return found


def add(
    connection: Connection,
    about: Description,
    summary: Summary,
    content: str,
    size: int,
    absent_weights: Absence | None = None,
) -> str:
    earlier = receipts.made(connection, about.receipt)
    if earlier and connection.scalar(
        select(exists().where(models.c.id == earlier, models.c.trashed.is_(None)))
    ):
        raise Repeated(earlier)
    if about.separate:
        about = replace(about, name=_free_name(connection, about))
    model_id = secrets.token_hex(12)
    receipts.keep(connection, about.receipt, model_id)
    connection.execute(
        insert(models).values(
            id=model_id,
            format=summary.format,
            ops=summary.ops,
            size=size,
            content=content,
            origin=about.origin,
            absent_weights=absent_weights,
            created=datetime.now(UTC),
            version=next_version(connection, about),
            **_columns(about, summary.format),
        )
    )
    _set_tags(connection, model_id, about.tags)
    return model_id


def complete(connection: Connection, model_id: str, summary: Summary, content: str) -> None:
    """The whole files take the place of the outline. All else stays, and with the id its links and notes."""
    about = description_of(connection, find(connection, model_id, trashed_too=True))
    whole = {"format": summary.format, "ops": summary.ops, "content": content, "absent_weights": None}
    connection.execute(
        update(models).where(models.c.id == model_id).values(**whole, **_columns(about, summary.format))
    )
    connection.execute(delete(model_files).where(model_files.c.model_id == model_id))


def description_of(connection: Connection, row: Row[Any]) -> Description:
    tags = connection.scalars(select(model_tags.c.tag).where(model_tags.c.model_id == row.id))
    return Description(row.name, row.project_id, row.description, sorted(tags), row.owner)


def describe(connection: Connection, row: Row[Any], about: Description, version: int) -> None:
    connection.execute(
        update(models).where(models.c.id == row.id).values(version=version, **_columns(about, row.format))
    )
    _set_tags(connection, row.id, about.tags)


def trash(connection: Connection, choice: Choice) -> None:
    which, _ = _chosen(connection, find(connection, choice.model_id), choice)
    connection.execute(update(models).where(which).values(trashed=datetime.now(UTC)))


def restore(connection: Connection, choice: Choice) -> None:
    which, _ = _chosen(connection, find(connection, choice.model_id, trashed_too=True), choice)
    connection.execute(update(models).where(which).values(trashed=None))


def to_purge(connection: Connection, choice: Choice, caller: Caller) -> ColumnElement[bool]:
    """It matches the chosen versions only while they all stay as they are now."""
    which, rows = _chosen(connection, find(connection, choice.model_id, trashed_too=True), choice)
    check_may_take_out(rows, caller)
    still = which & models.c.id.in_([row.id for row in rows])
    count = select(func.count()).where(still).correlate(None).scalar_subquery()
    return still & (count == len(rows))


def check_may_take_out(rows: Iterable[Row[Any]], caller: Caller) -> None:
    """For purging and moving, which the project's trash cannot undo."""
    for row in rows:
        is_owner = caller.name is not None and row.owner == caller.name
        if not caller.may(row.project_id, "editor" if is_owner else "admin"):
            raise Forbidden(
                f"Only whoever uploaded version {row.version}, or an admin of its project, can move it or "
                "delete it for good. Ask one of them.",
                "not-uploader",
                version=row.version,
            )


def named(project: str, name: str) -> ColumnElement[bool]:
    return (models.c.project_id == project) & (models.c.name == name)


def next_version(connection: Connection, about: Description) -> int:
    projects.get(connection, about.project)  # which may have been deleted during an upload
    highest = select(func.max(models.c.version)).where(named(about.project, about.name))
    return (connection.scalar(highest) or 0) + 1


def changed_meanwhile() -> Conflict:
    return Conflict(
        "Someone else has changed this model's versions meanwhile, so nothing was deleted. "
        "Look at it again first.",
        "versions-changed",
    )


def _chosen(
    connection: Connection, row: Row[Any], choice: Choice
) -> tuple[ColumnElement[bool], Sequence[Row[Any]]]:
    if choice.if_trashed and not row.trashed:
        raise Conflict(
            f"{row.name} has been restored from the trash meanwhile, so it was not deleted. "
            "It is in the library again.",
            "restored",
            name=row.name,
        )
    which = named(row.project_id, row.name) & (models.c.trashed == row.trashed)
    if not choice.all_versions:
        which &= models.c.id == row.id
    rows = connection.execute(select(models).where(which)).all()
    if choice.if_trashed not in (None, row.trashed) or choice.if_versions not in (None, len(rows)):
        raise changed_meanwhile()
    return which, rows


def _free_name(connection: Connection, about: Description) -> str:
    taken = set(connection.scalars(select(models.c.name).where(models.c.project_id == about.project)))
    wishes = itertools.chain([about.name], (numbered(about.name, number) for number in itertools.count(2)))
    return next(name for name in wishes if name not in taken)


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
