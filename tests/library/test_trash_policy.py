"""How long the trash keeps a model is the library's to say."""

import contextlib
from datetime import UTC, datetime, timedelta

from sqlalchemy import select, update

from opscope.library import schema, trash_policy
from tests.access.team import ok
from tests.library.places import add, api, listed
from tests.library.test_formats import lay_out
from tests.support.server import wait_until


def ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def test_a_server_without_the_setting_keeps_to_the_librarys(place):
    with place.serving("--trash-days", "365") as client:
        for name in ("40", "400"):
            ok(client.delete(api(add(client, name=name))), 204)
    with contextlib.closing(place.database()) as database, database.writing() as connection:
        for days in (40, 400):
            connection.execute(
                update(schema.models).where(schema.models.c.name == str(days)).values(trashed=ago(days))
            )
    with place.serving() as client:
        assert ok(client.get("/api/page/start"))["trash_days"] == 365
        wait_until(lambda: "400" not in listed(client, trashed=True))
        assert listed(client, trashed=True) == ["40"]


def test_what_was_trashed_under_an_unrecorded_setting_gets_the_usual_time_from_the_upgrade(new_place):
    place = new_place("folder")
    lay_out("0003", place.folder)
    with contextlib.closing(place.database()) as database, database.writing() as connection:

        def overdue():
            return len(
                connection.execute(select(schema.models).where(trash_policy.overdue(connection))).all()
            )

        connection.execute(
            update(schema.models).where(schema.models.c.trashed.is_not(None)).values(trashed=ago(40))
        )
        assert overdue() == 0
        connection.execute(update(schema.trash_policy).values(since=ago(31)))
        assert overdue() == 1
        trash_policy.state(connection, 41)
        assert overdue() == 0
        trash_policy.state(connection, 39)
        assert overdue() == 1


def test_a_library_is_tidied_in_the_days_after_its_upgrade(new_place):
    place = new_place("folder")
    lay_out("0003", place.folder)
    with place.opened() as (database, uploads), database.reading() as connection:
        assert uploads.purge(trash_policy.overdue(connection)) == []
