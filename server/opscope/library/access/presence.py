"""A provider does not say when someone leaves. So what they left running stops once they stay away."""

from datetime import timedelta

from sqlalchemy import Connection, bindparam, delete, exists, insert, select

from opscope.library.access import keys
from opscope.library.people_tables import now, tickets, users

LIFE = timedelta(days=30)
_KIND = "presence"  # an account's row is kept past its end, with the name as its note

# Of a row of `users`. Whoever has a password can come in without the provider.
ABSENT = (
    users.c.identity.is_not(None)
    & users.c.password.is_(None)
    & exists().where(
        tickets.c.kind == _KIND, tickets.c.note == users.c.name, tickets.c.expires <= bindparam("now")
    )
)


def renew(connection: Connection, name: str) -> None:
    digest = keys.digest(_KIND, name)
    connection.execute(delete(tickets).where(tickets.c.digest == digest))
    connection.execute(insert(tickets).values(digest=digest, kind=_KIND, note=name, expires=now() + LIFE))


def start_missing(connection: Connection) -> None:
    """For accounts whose last sign-on is not known, as after a restore."""
    known = select(tickets.c.note).where(tickets.c.kind == _KIND)
    missing = select(users.c.name).where(users.c.identity.is_not(None), users.c.name.not_in(known))
    for name in connection.scalars(missing).all():
        renew(connection, name)
