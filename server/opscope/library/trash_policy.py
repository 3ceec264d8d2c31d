"""How long the trash keeps a model. The catalogue holds that, so every server of a library agrees on it."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, delete, false, insert, select

from opscope.library.schema import models, trash_policy

USUAL_DAYS = 30


def stated_days(connection: Connection) -> int | None:
    stated: int | None = connection.scalar(select(trash_policy.c.days))
    return stated


def days(connection: Connection) -> int:
    return stated_days(connection) or USUAL_DAYS


def state(connection: Connection, days: int) -> None:
    connection.execute(delete(trash_policy))
    connection.execute(insert(trash_policy).values(since=datetime.now(UTC), days=days))


def overdue(connection: Connection) -> ColumnElement[bool]:
    """The models to delete for good."""
    policy = connection.execute(select(trash_policy)).first()
    limit = datetime.now(UTC) - timedelta(days=(policy and policy.days) or USUAL_DAYS)
    if policy and policy.days is None and policy.since > limit:
        return false()  # they were trashed under a setting that no catalogue recorded, perhaps a longer one
    return models.c.trashed < limit
