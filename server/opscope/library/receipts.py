"""What a request with an `Idempotency-Key` made, so that sending it again makes nothing more.

A receipt is looked for and written in the transaction that does the work.
"""

import contextlib
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Protocol, TypeVar

from sqlalchemy import Connection, delete, insert, select

from opscope.library.access import keys
from opscope.library.errors import NotFound
from opscope.library.schema import receipts

_KEPT = timedelta(days=7)


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


T = TypeVar("T", bound=_Identified)


def of(key: str, account: str | None, *request: object) -> str | None:
    """The same key from someone else, or on another request, gives another receipt."""
    return keys.digest(key, account or "", ascii(request)) if key else None


def made(connection: Connection, receipt: str | None) -> str | None:
    """The id of what the request made earlier, which may have been deleted since."""
    if receipt is None:
        return None
    current = (receipts.c.digest == receipt) & (receipts.c.expires > datetime.now(UTC))
    earlier: str | None = connection.scalar(select(receipts.c.made).where(current))
    return earlier


def keep(connection: Connection, receipt: str | None, made: str) -> None:
    if receipt is not None:
        now = datetime.now(UTC)
        connection.execute(
            delete(receipts).where((receipts.c.digest == receipt) | (receipts.c.expires <= now))
        )
        connection.execute(insert(receipts).values(digest=receipt, made=made, expires=now + _KEPT))


def in_place_of_earlier(
    connection: Connection,
    receipt: str | None,
    make: Callable[[Connection], tuple[T, str]],
    revoke: Callable[[Connection, str], None],
) -> tuple[T, str]:
    """For what comes with a secret. That is not stored to be told again, so a new one replaces it."""
    if earlier := made(connection, receipt):
        with contextlib.suppress(NotFound):
            revoke(connection, earlier)
    new, secret = make(connection)
    keep(connection, receipt, new.id)
    return new, secret
