"""What people attach to a model: saved views and comments."""

import secrets
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, Table, delete, func, insert, select, update

from opscope.library import catalogue, receipts
from opscope.library.access.caller import Caller
from opscope.library.access.errors import Forbidden
from opscope.library.database import storable
from opscope.library.entries import Entry
from opscope.library.errors import Conflict, NotFound
from opscope.library.schema import comments

MOST_PER_MODEL = 1000  # of each kind, since the page is sent them all


def of(connection: Connection, kind: Table, entry: Entry) -> Sequence[Row[Any]]:
    query = select(kind).where(kind.c.model_id == entry.id).order_by(kind.c.created, kind.c.id)
    return connection.execute(query).all()


def add(
    connection: Connection,
    kind: Table,
    entry: Entry,
    caller: Caller,
    texts: Mapping[str, str],
    receipt: str | None = None,
) -> Row[Any]:
    if entry.project:
        catalogue.find(connection, entry.id)  # which may have been purged meanwhile
    earlier = receipts.made(connection, receipt)
    if earlier and (note := connection.execute(select(kind).where(kind.c.id == earlier)).first()):
        return note
    if (
        connection.execute(select(func.count()).where(kind.c.model_id == entry.id)).scalar_one()
        >= MOST_PER_MODEL
    ):
        raise Conflict(
            f"A model takes at most {MOST_PER_MODEL:,} {kind.name.replace('_', ' ')}. Delete some first.",
            "too-many",
            field=kind.name,
            most=MOST_PER_MODEL,
        )
    note_id = secrets.token_hex(8)
    receipts.keep(connection, receipt, note_id)
    row = {"id": note_id, "model_id": entry.id, "author": caller.name, "created": datetime.now(UTC)}
    return connection.execute(insert(kind).values(**row, **texts).returning(kind)).one()


def replace_pins(connection: Connection, entry: Entry, pins: Mapping[str, str]) -> None:
    for old, new in pins.items():
        connection.execute(
            update(comments).where(comments.c.model_id == entry.id, comments.c.pin == old).values(pin=new)
        )


def may_remove(note: Row[Any], entry: Entry, caller: Caller) -> bool:
    is_author = caller.name is not None and note.author == caller.name
    return caller.may(entry.project, "editor" if is_author else "admin")


def remove(connection: Connection, kind: Table, entry: Entry, caller: Caller, note_id: str) -> None:
    this = (kind.c.id == note_id) & (kind.c.model_id == entry.id)
    note = connection.execute(select(kind).where(this)).first() if storable(note_id) else None
    if note is None:
        raise NotFound(
            f"It is not among the model's {kind.name.replace('_', ' ')}. It may have been deleted.", "no-note"
        )
    if not may_remove(note, entry, caller):
        raise Forbidden(
            "Only its author or an admin of the project can delete it. Ask one of them.", "not-author"
        )
    connection.execute(delete(kind).where(this))
