"""Signed-in browsers."""

from datetime import timedelta

from sqlalchemy import Connection, delete, insert

from opscope.library.access import keys
from opscope.library.access.tables import now, sessions

BY_PASSWORD = timedelta(days=14)
BY_SINGLE_SIGN_ON = timedelta(hours=24)  # the provider does not say when someone leaves


def start(connection: Connection, name: str, life: timedelta) -> str:
    secret = keys.new_secret()
    connection.execute(delete(sessions).where(sessions.c.expires <= now()))
    connection.execute(insert(sessions).values(digest=keys.digest(secret), name=name, expires=now() + life))
    return secret


def end(connection: Connection, secret: str) -> None:
    connection.execute(delete(sessions).where(sessions.c.digest == keys.digest(secret)))
