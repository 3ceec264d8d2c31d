"""The catalogue's formats: every earlier one opens, and a later one is left alone."""

import contextlib
import hashlib
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, select, text, update
from sqlalchemy.exc import DatabaseError

from opscope.library import database as databases
from opscope.library import schema
from opscope.library.database import MIGRATIONS, Database, migrate, revision_of
from opscope.library.errors import DataFolderError
from scripts import new_catalogue
from tests.access.team import PASSWORD, ok, sign_in
from tests.library.places import MODELS, add, api, listed, page, send
from tests.support.uploads import detail

FORMATS = Path(__file__).with_name("data_folders")
REVISIONS = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("*.py"))
KEEP_TRASH = ("--trash-days", "36500")  # the folders' dates are fixed


def lay_out(revision, folder):
    shutil.copytree(FORMATS / revision / "originals", folder / "originals")
    with contextlib.closing(sqlite3.connect(folder / "catalogue.sqlite")) as database:
        database.executescript((FORMATS / revision / "catalogue.sql").read_text(encoding="utf-8"))


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def check_team(client):
    """What the folders hold that have accounts."""
    client.headers["X-Requested-With"] = "opscope"
    ok(sign_in(client, "root", PASSWORD))
    (model,) = ok(client.get(MODELS, params={"project": "Vision", "tag": "prod"}))["items"]
    assert (model["version"], model["description"], model["owner"]) == (2, "Described", "root")
    assert listed(client, "version", trashed=True) == [1]
    assert [view["query"] for view in ok(client.get(page(model, "/views")))] == ["node=o1"]
    assert [note["on"]["op"] for note in ok(client.get(page(model, "/comments")))] == ["Softmax"]


def check_models(client):
    """What every format's folder holds."""
    items = ok(client.get(MODELS, params={"project": "default", "sort": "name"}))["items"]
    assert [item["name"] for item in items] == ["folder", "模型.onnxtxt"]
    for item in items:
        assert ok(client.get(api(item, "/graph")))["totals"]["ops"] == item["ops"] == 2
    assert hashlib.sha256(client.get(api(items[1], "/file")).content).hexdigest().startswith("d36e9f6a7f60")
    assert listed(client, q="模型 onnx", project="default") == ["模型.onnxtxt"]
    assert add(client, name="folder", project="default")["previous"] == items[0]["id"]


def test_the_migrations_make_the_declared_tables(place):
    with contextlib.closing(place.database()) as database, database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert revision_of(connection) == schema.REVISION == REVISIONS[-1]


def test_a_new_catalogue_is_what_the_migrations_make(tmp_path):
    def lines(statements):  # constraints come in any order
        return sorted(sorted(line.strip(", \t") for line in each.splitlines()) for each in statements)

    Database(tmp_path).close()
    assert lines(new_catalogue.statements_of(tmp_path)) == lines(new_catalogue.migrated())


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_data_folder_of_every_format_opens(new_place, revision):
    place = new_place("folder")
    lay_out(revision, place.folder)
    with place.serving(*KEEP_TRASH, *["--auth"] * (revision >= "0003")) as client:
        if revision >= "0003":
            check_team(client)
        check_models(client)
        if revision >= "0005":  # its weights are gone for good, so no later reader may need more of them
            (alone,) = ok(client.get(MODELS, params={"project": "Graphs"}))["items"]
            assert (alone["weights"], ok(client.get(api(alone, "/graph")))["totals"]["ops"]) == (
                "withheld",
                8,
            )


@pytest.mark.parametrize("revision", ["0001", "0003"])
def test_a_backup_of_an_earlier_format_changes_nothing_and_restores_anywhere(new_place, place, revision):
    old = new_place("folder")
    lay_out(revision, old.folder)
    before = snapshot(old.folder)
    backup = old.run("backup", "-")
    assert (backup.returncode, snapshot(old.folder)) == (0, before)
    restored = place.run("restore", "-", stdin=backup.stdout).stderr
    assert restored == (b"Restored 4 models.\n" if revision == "0003" else b"Restored 2 models.\n")
    with place.serving(*KEEP_TRASH, *["--auth"] * (revision == "0003")) as client:
        if revision == "0003":
            check_team(client)
        check_models(client)


def test_servers_that_start_together_migrate_once(place):
    def start(_):
        with contextlib.closing(place.database()) as database, database.reading() as connection:
            return connection.scalars(select(schema.projects.c.id)).all()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(start, range(4))) == [["default"]] * 4


def test_a_migration_that_fails_leaves_the_earlier_format(place, monkeypatch):
    def fail_at_the_end(*arguments):
        migrate(*arguments)
        raise KeyboardInterrupt

    with contextlib.closing(place.database(upgrade=False)) as database:
        with database.rebuilding() as connection:
            migrate(connection, REVISIONS[0])
        monkeypatch.setattr(databases, "migrate", fail_at_the_end)
        with pytest.raises(KeyboardInterrupt):
            place.database()
        with database.reading() as connection:
            assert revision_of(connection) == REVISIONS[0]
            assert not inspect(connection).has_table("projects")


def test_a_newer_catalogue_is_refused_untouched(place):
    with contextlib.closing(place.database()) as database:
        with database.writing() as connection:
            connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        before = snapshot(place.folder)
        refused = place.run("serve", "--no-browser", "--port", "0", "--workers", "1")
        assert refused.returncode == 2
        assert b"written by a newer Opscope (format 9999;" in refused.stderr
        with database.reading() as connection:
            assert (revision_of(connection), snapshot(place.folder)) == ("9999", before)


def test_a_running_server_stops_writing_once_a_newer_one_has_migrated(place):
    with place.serving() as client, contextlib.closing(place.database()) as database:
        model = add(client)
        with database.writing() as connection:
            connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        before = place.objects()
        for answer in (
            send(client),
            client.patch(api(model), json={"name": "other"}),
            client.delete(api(model, "?purge=true")),
            client.post(page(model, "/comments"), json={"box": "o0", "text": "Late"}),
        ):
            assert "newer Opscope" in detail(answer, 503)
        assert (ok(client.get(MODELS))["items"], place.objects()) == ([model], before)
        assert client.get("/readyz").status_code == 503


def test_the_database_refuses_a_server_of_format_0003_but_not_an_operator(place):
    rename = update(schema.projects).values(name="Renamed")
    with contextlib.closing(place.database()) as database:
        with pytest.raises(DatabaseError), database._engine.begin() as connection:  # as that server writes
            lock = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'opscope')})"
            connection.exec_driver_sql(lock if place.s3 else "BEGIN IMMEDIATE")
            connection.execute(rename)
        with database._engine.begin() as connection:
            assert connection.scalar(select(schema.projects.c.name)) == "Default"
            if not place.s3:
                connection.exec_driver_sql("PRAGMA foreign_keys = OFF")  # as in the sqlite3 shell
            connection.execute(rename)
        database.close()
        with database.writing() as connection:
            assert connection.scalar(select(schema.projects.c.name)) == "Renamed"
            connection.execute(update(schema.projects).values(description="By a server"))


def test_a_damaged_catalogue_is_refused_untouched(tmp_path):
    (tmp_path / "catalogue.sqlite").write_bytes(b"not a database" * 100)
    before = snapshot(tmp_path)
    with pytest.raises(DataFolderError, match="not a database"):
        Database(tmp_path)
    assert snapshot(tmp_path) == before


def test_a_database_that_cannot_hold_every_name_is_refused(postgresql, tmp_path):
    with pytest.raises(DataFolderError, match="UTF8"):
        Database(tmp_path, postgresql.new_database("ENCODING LATIN1"))
