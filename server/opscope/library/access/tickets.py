"""Secrets that work once, on whichever replica they reach."""

from datetime import timedelta
from typing import Literal

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from opscope.library.access import keys
from opscope.library.people_tables import now, tickets

Kind = Literal["setup", "sso", "browser"]
LIFE: dict[Kind, timedelta] = {
    "setup": timedelta(minutes=30),  # short, since a container's log keeps the link
    "sso": timedelta(minutes=15),
    "browser": timedelta(days=180),
}


def issue(connection: Connection, kind: Kind, note: str = "") -> str:
    secret = keys.new_secret()
    connection.execute(delete(tickets).where(tickets.c.expires <= now(), tickets.c.kind.in_(LIFE)))
    connection.execute(
        insert(tickets).values(digest=keys.digest(secret), kind=kind, note=note, expires=now() + LIFE[kind])
    )
    return secret


def is_valid(connection: Connection, kind: Kind, secret: str) -> bool:
    return note_of(connection, kind, secret) is not None


def note_of(connection: Connection, kind: Kind, secret: str) -> str | None:
    note: str | None = connection.scalar(select(tickets.c.note).where(_is(kind, secret)))
    return note


def redeem(connection: Connection, kind: Kind, secret: str) -> str | None:
    """Its note, to the first who asks."""
    note = note_of(connection, kind, secret)
    connection.execute(delete(tickets).where(_is(kind, secret)))
    return note


def void(connection: Connection, kind: Kind, note: str = "") -> None:
    connection.execute(delete(tickets).where(tickets.c.kind == kind, tickets.c.note == note))


def _is(kind: Kind, secret: str) -> ColumnElement[bool]:
    return (tickets.c.digest == keys.digest(secret)) & (tickets.c.kind == kind) & (tickets.c.expires > now())
