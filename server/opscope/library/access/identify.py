"""What every request to a server with accounts asks the database. The statements are built once."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from opscope.library.access import keys, presence, shares
from opscope.library.access.caller import Caller
from opscope.library.database import storable
from opscope.library.people_tables import members, now, sessions, tokens, users
from opscope.library.schema import models

_USE_NOTED_EVERY = timedelta(minutes=10)  # so that reading with a token seldom writes

_ROLES = (
    select(users.c.name, users.c.admin, members.c.project_id, members.c.role)
    .select_from(users.outerjoin(members, (members.c.name == users.c.name) & ~users.c.admin))
    .where(~users.c.disabled)
)
_BY_SESSION = _ROLES.where(
    sessions.c.name == users.c.name,
    sessions.c.digest == bindparam("digest"),
    sessions.c.expires > bindparam("now"),
)
_BY_TOKEN = _ROLES.add_columns(tokens.c.used).where(
    tokens.c.name == users.c.name, tokens.c.digest == bindparam("digest"), ~presence.ABSENT
)
_PROJECT = select(models.c.project_id).where(models.c.id == bindparam("id"))


class Proof(NamedTuple):
    """The secrets that a request carries. A token wins over a session."""

    token: str
    session: str
    shares: list[str]


class Identified(NamedTuple):
    caller: Caller
    projects: dict[str, str]  # by model id, of those asked about that are uploads, in the trash or not
    note_use: bool  # whether the token's last use is out of date


def identify(connection: Connection, proof: Proof, model_ids: Sequence[str]) -> Identified:
    rows = []
    if proof.token or proof.session:
        values = {"digest": keys.digest(proof.token or proof.session), "now": now()}
        rows = list(connection.execute(_BY_TOKEN if proof.token else _BY_SESSION, values))
    opened = shares.opened_by(connection, proof.shares) if proof.shares else []
    caller = Caller(
        name=rows[0].name if rows else None,
        admin=bool(rows and rows[0].admin),
        roles={row.project_id: row.role for row in rows if row.project_id},
        shared=frozenset(share.model_id for share in opened),
    )
    projects = {
        model_id: project
        for model_id in model_ids
        if caller.name and not caller.admin and storable(model_id)
        if (project := connection.scalar(_PROJECT, {"id": model_id}))
    }
    stale = rows and proof.token and not (rows[0].used and now() - rows[0].used < _USE_NOTED_EVERY)
    return Identified(caller, projects, bool(stale))
