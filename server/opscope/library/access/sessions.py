"""Signed-in browsers."""

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert

from opscope.library.access import keys, tickets
from opscope.library.access.users import Account
from opscope.library.people_tables import now, sessions

BY_PASSWORD = timedelta(days=14)
BY_SINGLE_SIGN_ON = timedelta(hours=24)  # the provider does not say when someone leaves


class Entered(NamedTuple):
    account: Account
    secret: str
    life: timedelta
    browser: str  # outlives the session, and shows that this browser has signed in to the account before


def start(connection: Connection, account: Account, life: timedelta, browser: str = "") -> Entered:
    """`browser` is the ticket that the browser had, which a new one replaces."""
    secret = keys.new_secret()
    connection.execute(delete(sessions).where(sessions.c.expires <= now()))
    connection.execute(
        insert(sessions).values(digest=keys.digest(secret), name=account.name, expires=now() + life)
    )
    tickets.redeem(connection, "browser", browser)
    return Entered(account, secret, life, tickets.issue(connection, "browser", account.name))


def end(connection: Connection, secret: str) -> None:
    connection.execute(delete(sessions).where(sessions.c.digest == keys.digest(secret)))
