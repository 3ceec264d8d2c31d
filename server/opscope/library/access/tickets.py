"""Secrets that work once, on whichever replica they reach."""

from datetime import timedelta
from typing import Literal

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from opscope.library.access import keys
from opscope.library.access.tables import now, tickets

Kind = Literal["setup", "sso"]
LIFE: dict[Kind, timedelta] = {"setup": timedelta(hours=24), "sso": timedelta(minutes=15)}


def issue(connection: Connection, kind: Kind, note: str = "") -> str:
    secret = keys.new_secret()
    connection.execute(delete(tickets).where(tickets.c.expires <= now()))
    connection.execute(
        insert(tickets).values(digest=keys.digest(secret), kind=kind, note=note, expires=now() + LIFE[kind])
    )
    return secret


def is_valid(connection: Connection, kind: Kind, secret: str) -> bool:
    return connection.scalar(select(tickets.c.kind).where(_is(kind, secret))) is not None


def redeem(connection: Connection, kind: Kind, secret: str) -> str | None:
    """Its note, to the first who asks."""
    note: str | None = connection.scalar(select(tickets.c.note).where(_is(kind, secret)))
    connection.execute(delete(tickets).where(_is(kind, secret)))
    return note


def void(connection: Connection, kind: Kind) -> None:
    connection.execute(delete(tickets).where(tickets.c.kind == kind))


def _is(kind: Kind, secret: str) -> ColumnElement[bool]:
    return (tickets.c.digest == keys.digest(secret)) & (tickets.c.kind == kind) & (tickets.c.expires > now())
