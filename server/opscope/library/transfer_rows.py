"""The catalogue's record of transfers: uploads that arrive in parts, and can be resumed on any replica."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, insert, select, update

from opscope.library.access import keys
from opscope.library.access.errors import TooMany
from opscope.library.database import storable
from opscope.library.entries import Description
from opscope.library.errors import Conflict, UnknownTransfer
from opscope.library.schema import loose_files, models, transfers

KEPT = timedelta(days=1)  # after the last byte that arrived
PARTS = "parts/"  # begins a loose key that stands for all the parts of a transfer
MOST_UNFINISHED = 100  # of one account
State = Literal["sending", "stored", "failed"]
_SENDING = transfers.c.state == "sending"
_HAS_NO_MODEL = transfers.c.model_id.is_(None)


class Plan(Struct, frozen=True):
    """What the sender has declared. The files' bytes follow each other in this order."""

    names: list[str]
    sizes: list[int]
    about: Description  # its name is empty if the files are to give one
    key: str = ""  # the sender's name for these very bytes, by which it finds the transfer again
    metadata: str = ""  # tus's header, which a server has to repeat

    @property
    def size(self) -> int:
        return sum(self.sizes)

    @property
    def likeness(self) -> str | None:
        return keys.digest(self.key, ascii((self.names, self.sizes))) if self.key else None


class Transfer(Struct, frozen=True):
    id: str
    plan: Plan
    received: int
    parts: Sequence[str]  # in a bucket
    state: State
    failure: str | None
    redrawn: bool  # the whole files gave another graph than their outline
    model_id: str | None  # from when the graph is there
    expires: datetime

    @property
    def offset(self) -> int:
        """The last byte is acknowledged only with the stored model, so no sender stops too soon."""
        return self.received if self.state == "stored" else min(self.received, self.plan.size - 1)


def add(connection: Connection, plan: Plan, model_id: str | None = None) -> Transfer:
    own = _SENDING & (transfers.c.owner == plan.about.owner) & _is_current()
    if (connection.scalar(select(func.count()).where(own)) or 0) >= MOST_UNFINISHED:
        raise TooMany(f"{MOST_UNFINISHED} of your uploads are unfinished. Finish or delete some first.", 60)
    id, expires = secrets.token_hex(16), datetime.now(UTC) + KEPT
    connection.execute(
        insert(transfers).values(
            id=id,
            owner=plan.about.owner,
            likeness=plan.likeness,
            plan=msgspec.json.encode(plan).decode(),
            size=plan.size,
            received=0,
            parts="",
            state="sending",
            redrawn=False,
            model_id=model_id,
            expires=expires,
        )
    )
    connection.execute(insert(loose_files).values(key=PARTS + id, due=expires))
    return get(connection, id, plan.about.owner)


def get(connection: Connection, id: str, owner: str | None) -> Transfer:
    """Someone else's is refused just as one that does not exist."""
    found = _where(connection, transfers.c.id == id, transfers.c.owner == owner) if storable(id) else []
    if not found:
        raise UnknownTransfer
    return found[0]


def of_model(connection: Connection, model_id: str) -> Transfer | None:
    return next(iter(_where(connection, transfers.c.model_id == model_id)), None)


def unfinished(connection: Connection, plan: Plan, model_id: str | None = None) -> Transfer | None:
    """The sender's own, of the same files: that model's, or else one that goes to the same place."""
    if not plan.key:
        return None
    in_trash = exists().where(models.c.id == transfers.c.model_id, models.c.trashed.is_not(None))
    alike = transfers.c.owner == plan.about.owner, transfers.c.likeness == plan.likeness, _SENDING, ~in_trash
    for found in _where(connection, *alike):
        if found.model_id == model_id if model_id else _place(found.plan) == _place(plan):
            return found
    return None


def advance(connection: Connection, transfer: Transfer, received: int, part: str) -> Transfer:
    """Only from where `transfer` stood, so that of two senders one wins."""
    expires, parts = datetime.now(UTC) + KEPT, [*transfer.parts, *part.split()]
    _change(connection, transfer, received=received, parts=" ".join(parts), expires=expires)
    connection.execute(
        update(loose_files).where(loose_files.c.key == PARTS + transfer.id).values(due=expires)
    )
    return msgspec.structs.replace(transfer, received=received, parts=parts, expires=expires)


def end(connection: Connection, transfer: Transfer, state: State, **outcome: str | bool) -> None:
    _change(connection, transfer, state=state, parts="", **outcome)
    release_parts(connection, [transfer.id])


def remove(connection: Connection, which: ColumnElement[bool]) -> None:
    release_parts(connection, connection.scalars(select(transfers.c.id).where(which)).all())
    connection.execute(delete(transfers).where(which))


def release_parts(connection: Connection, ids: Sequence[str]) -> None:
    """Notes them anew, since a part may arrive after its note was collected."""
    for key in (PARTS + id for id in ids):
        connection.execute(delete(loose_files).where(loose_files.c.key == key))
        connection.execute(insert(loose_files).values(key=key, due=datetime(2000, 1, 1, tzinfo=UTC)))


def abandoned_models() -> ColumnElement[bool]:
    awaited = exists().where(transfers.c.model_id == models.c.id, _is_current())
    return (models.c.absent_weights == "arriving") & ~awaited


def expired() -> ColumnElement[bool]:
    return ~_is_current()


def any_expired(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(expired()))))


def reserved_bytes(connection: Connection) -> int:
    """Of transfers that have no model yet. A model's row has the declared size from the start."""
    return int(connection.scalar(select(func.sum(transfers.c.size)).where(_SENDING, _HAS_NO_MODEL)) or 0)


def _change(connection: Connection, transfer: Transfer, **values: object) -> None:
    unmoved = (
        transfers.c.id == transfer.id,
        transfers.c.received == transfer.received,
        _SENDING,
        _is_current(),
    )
    if not connection.execute(update(transfers).where(*unmoved).values(values)).rowcount:
        get(connection, transfer.id, transfer.plan.about.owner)
        raise Conflict("Another request has moved this upload on. Ask for its offset again.", "upload-offset")


def _place(plan: Plan) -> object:
    about = plan.about
    return about.project, about.name, about.description, sorted(about.tags), about.separate


def _is_current() -> ColumnElement[bool]:
    return transfers.c.expires > datetime.now(UTC)


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Transfer]:
    query = select(transfers).where(*conditions, _is_current()).order_by(transfers.c.received.desc())
    return list(map(_transfer_of, connection.execute(query)))


def _transfer_of(row: Row[Any]) -> Transfer:
    plan = msgspec.json.decode(row.plan, type=Plan)
    parts = row.parts.split()
    return Transfer(
        row.id, plan, row.received, parts, row.state, row.failure, row.redrawn, row.model_id, row.expires
    )
