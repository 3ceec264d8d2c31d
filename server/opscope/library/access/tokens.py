"""API tokens. Each acts as its account."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from opscope.library.access import keys, presence, users
from opscope.library.access.errors import Invalid
from opscope.library.database import storable
from opscope.library.errors import Conflict, NotFound
from opscope.library.people_tables import now, tokens

PREFIX = "opscope_"  # so that a scanner can recognise a leaked one
REFUSED = (
    "The API token is wrong or revoked, or its account is disabled. A token of an account that uses single "
    f"sign-on also pauses after {presence.LIFE.days} days without a sign-in."
)
_MOST_PER_ACCOUNT = 100
_LONGEST_LABEL = 100


class Token(NamedTuple):
    id: str
    label: str
    created: datetime
    used: datetime | None


def create(connection: Connection, name: str, label: str) -> tuple[Token, str]:
    """The token, and its secret."""
    account, label = users.get(connection, name), label.strip()
    if account.disabled:
        raise Conflict(f"The account {account.name!r} is disabled.")
    if not (0 < len(label) <= _LONGEST_LABEL and label.isprintable()):
        raise Invalid(
            f"A token's label has 1 to {_LONGEST_LABEL} printable characters.",
            "odd-label",
            most=_LONGEST_LABEL,
        )
    if len(of(connection, account.name)) >= _MOST_PER_ACCOUNT:
        raise Conflict(
            f"An account has at most {_MOST_PER_ACCOUNT} tokens. Revoke one first.",
            "too-many",
            field="tokens",
            most=_MOST_PER_ACCOUNT,
        )
    token, secret = Token(keys.new_id(), label, now(), None), PREFIX + keys.new_secret()
    connection.execute(
        insert(tokens).values(**token._asdict(), name=account.name, digest=keys.digest(secret))
    )
    return token, secret


def of(connection: Connection, name: str) -> list[Token]:
    query = select(*tokens.c[Token._fields]).where(tokens.c.name == name).order_by(tokens.c.created.desc())
    return [Token(*row) for row in connection.execute(query)]


def revoke(connection: Connection, name: str, token_id: str) -> None:
    theirs = delete(tokens).where(tokens.c.id == token_id, tokens.c.name == name)
    if not (storable(token_id) and connection.execute(theirs).rowcount):
        raise NotFound("You have no such token.")


def note_use(connection: Connection, secret: str) -> None:
    connection.execute(update(tokens).where(tokens.c.digest == keys.digest(secret)).values(used=now()))
