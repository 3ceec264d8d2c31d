"""Links that show one model to someone without an account."""

from datetime import datetime, timedelta
from typing import NamedTuple
from urllib.parse import quote

from sqlalchemy import Connection, bindparam, delete, exists, insert, select

from opscope.library.access import keys, presence
from opscope.library.database import storable
from opscope.library.errors import Conflict, NotFound
from opscope.library.people_tables import members, now, shares, users
from opscope.library.schema import models

LAPSED = "This share link has expired or was revoked. Ask for a new one."
_MOST_PER_MODEL = 100


class Share(NamedTuple):
    id: str
    model_id: str
    author: str
    query: str
    expires: datetime


_COLUMNS = select(*shares.c[Share._fields])
# Or someone could keep a model, by a link of their own, after being removed from its project.
_AUTHOR_MAY_SHARE = users.c.admin | exists().where(
    models.c.id == shares.c.model_id,
    members.c.project_id == models.c.project_id,
    members.c.name == shares.c.author,
    members.c.role != "viewer",
)
_WORKING = _COLUMNS.join(users).where(
    shares.c.expires > bindparam("now"), ~users.c.disabled, ~presence.ABSENT, _AUTHOR_MAY_SHARE
)
_OPENED = _WORKING.where(shares.c.digest.in_(bindparam("digests", expanding=True)))


def create(connection: Connection, model_id: str, author: str, days: int, query: str) -> tuple[Share, str]:
    """The share, and its secret."""
    connection.execute(delete(shares).where(shares.c.expires <= now()))
    if len(of(connection, model_id)) >= _MOST_PER_MODEL:
        raise Conflict(f"A model has at most {_MOST_PER_MODEL} share links. Revoke one first.")
    escaped = quote(query.removeprefix("?"), safe="%&=+,;:@/?*!$'()", errors="replace")  # it becomes a header
    share = Share(keys.new_id(), model_id, author, escaped, now() + timedelta(days=days))
    secret = keys.new_secret()
    connection.execute(insert(shares).values(**share._asdict(), digest=keys.digest(secret)))
    return share, secret


def of(connection: Connection, model_id: str) -> list[Share]:
    query = _COLUMNS.where(shares.c.model_id == model_id, shares.c.expires > now()).order_by(shares.c.expires)
    return [Share(*row) for row in connection.execute(query)]


def working(connection: Connection, model_id: str) -> set[str]:
    """The ids of those that are not suspended."""
    return set(connection.scalars(_WORKING.where(shares.c.model_id == model_id), {"now": now()}))


def opened_by(connection: Connection, secrets: list[str]) -> list[Share]:
    digests = [keys.digest(secret) for secret in secrets]
    return [Share(*row) for row in connection.execute(_OPENED, {"digests": digests, "now": now()})]


def revoke(connection: Connection, model_id: str, share_id: str) -> None:
    its = delete(shares).where(shares.c.id == share_id, shares.c.model_id == model_id)
    if not (storable(share_id) and connection.execute(its).rowcount):
        raise NotFound("This model has no such share link.")
