"""Accounts."""

import itertools
import re
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from opscope.library.access import tickets
from opscope.library.access.errors import Invalid
from opscope.library.errors import Conflict, NotFound
from opscope.library.people_tables import now, sessions, tokens, users

DISABLED = (
    "This account is disabled. Ask an administrator to enable it.",
    "disabled",
)  # a message and its code
_NAME = re.compile(r"[a-z0-9][a-z0-9._@+-]{0,63}")  # ASCII, so that no name can pass for another
_COLUMNS = select(users.c.name, users.c.admin, users.c.disabled, users.c.password)
_ANYONE = select(users.c.name).limit(1)
_ADMINS = select(users.c.name).where(users.c.admin, ~users.c.disabled)


class Account(NamedTuple):
    name: str
    admin: bool
    disabled: bool
    password: str | None  # its hash


def folded(name: str) -> str:
    return name.strip().lower()


def find(connection: Connection, name: str) -> Account | None:
    if not _NAME.fullmatch(folded(name)):
        return None
    row = connection.execute(_COLUMNS.where(users.c.name == folded(name))).first()
    return Account(*row) if row else None


def get(connection: Connection, name: str) -> Account:
    if account := find(connection, name):
        return account
    raise NotFound(f"There is no account named {name[:64]!r}. Check the spelling.")


def everyone(connection: Connection) -> list[Account]:
    return sorted(Account(*row) for row in connection.execute(_COLUMNS))


def exist(connection: Connection) -> bool:
    return connection.scalar(_ANYONE) is not None


def has_admin(connection: Connection) -> bool:
    return connection.scalar(_ADMINS.limit(1)) is not None


def add(
    connection: Connection, name: str, password: str | None, admin: bool, identity: str | None = None
) -> Account:
    """`password` is a hash."""
    account = Account(folded(name), admin, False, password)
    if not _NAME.fullmatch(account.name):
        raise Invalid(
            "A name has up to 64 ASCII letters, digits and . _ @ + -, and starts with a letter or digit.",
            "odd-user-name",
        )
    if find(connection, name):
        raise Conflict(
            f"There is already an account named {account.name!r}. Choose another name.",
            "user-name-taken",
            name=account.name,
        )
    connection.execute(insert(users).values(**account._asdict(), identity=identity, created=now()))
    if admin:
        tickets.void(connection, "setup")
    return account


def change(
    connection: Connection,
    name: str,
    admin: bool | None = None,
    disabled: bool | None = None,
    password: str | None = None,
    keep_tokens: bool = False,
) -> Account:
    """None leaves a value as it is. A new password, or being disabled, ends the sessions and the tokens."""
    account = get(connection, name)
    if list(connection.scalars(_ADMINS)) == [account.name] and (admin is False or disabled):
        raise Conflict(
            f"{account.name} is the only administrator. Make another one first.",
            "only-administrator",
            name=account.name,
        )
    given = {"admin": admin, "disabled": disabled, "password": password}
    if values := {column: value for column, value in given.items() if value is not None}:
        connection.execute(update(users).where(users.c.name == account.name).values(values))
    if disabled or password:
        connection.execute(delete(sessions).where(sessions.c.name == account.name))
        tickets.void(connection, "browser", account.name)
    if disabled or (password and not keep_tokens):
        connection.execute(delete(tokens).where(tokens.c.name == account.name))
    return get(connection, name)


def of_identity(connection: Connection, identity: str) -> Account | None:
    """The account of a single sign-on. A name or an address never selects one."""
    row = connection.execute(_COLUMNS.where(users.c.identity == identity)).first()
    return Account(*row) if row else None


def add_identity(connection: Connection, identity: str, wished_name: str) -> Account:
    # An address is kept whole or loses its domain, since a shortened one could be someone else's.
    wished = folded(wished_name)
    stem = re.sub(r"[^a-z0-9._+-]+", "-", wished.partition("@")[0])[:56].strip("._+-") or "user"
    first = wished if _NAME.fullmatch(wished) else stem
    names = itertools.chain([first], (f"{stem}-{number}" for number in itertools.count(2)))
    return add(connection, next(name for name in names if not find(connection, name)), None, False, identity)
