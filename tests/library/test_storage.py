import asyncio
import contextlib
import errno
import hashlib
import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from opscope.library import schema
from opscope.library.cache import BundleCache
from opscope.library.database import Database
from opscope.library.entries import ModelFile
from opscope.library.errors import DataFolderError
from opscope.library.scratch import Scratch
from opscope.library.uploads import Uploads
from opscope.pipeline import platform
from opscope.pipeline.messages import Summary
from tests.support.server import client_of, running_server
from tests.support.uploads import chain_bytes, stored

FORMATS = Path(__file__).with_name("data_folders")


def add(uploads, staged, content=b"model"):
    staged.write_bytes(content)
    file = ModelFile("net", hashlib.sha256(content).hexdigest(), len(content), staged)
    return uploads.add("net", [file], Summary("onnx", 1))


def run_sql(data_dir, script):
    with contextlib.closing(sqlite3.connect(data_dir / "catalogue.sqlite")) as database:
        database.executescript(script)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_migrations_make_the_declared_tables(tmp_path):
    with Database(tmp_path).reading() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


@pytest.mark.parametrize("revision", sorted(path.name for path in FORMATS.iterdir()))
def test_a_data_folder_of_every_format_opens(tmp_path, revision):
    shutil.copytree(FORMATS / revision / "originals", tmp_path / "originals")
    run_sql(tmp_path, (FORMATS / revision / "catalogue.sql").read_text(encoding="utf-8"))
    with running_server(tmp_path, "--workers", "1") as url, client_of(url) as client:
        items = client.get("/api/v1/models").json()["items"]
        assert [(item["name"], item["created"]) for item in items] == [
            ("folder", "2026-01-02T03:04:06Z"),
            ("模型.onnxtxt", "2026-01-02T03:04:05Z"),
        ]
        for item in items:
            assert (
                client.get(f"/api/v1/models/{item['id']}/graph").json()["totals"]["ops"] == item["ops"] == 2
            )
        original = client.get(f"/api/v1/models/{items[1]['id']}/file").content
        assert (tmp_path / "originals" / hashlib.sha256(original).hexdigest()).exists()
        stored(client, ("new.onnx", chain_bytes()))


def test_a_newer_catalogue_is_refused_untouched(tmp_path):
    Database(tmp_path).close()
    run_sql(tmp_path, "UPDATE alembic_version SET version_num = '9999'")
    before = snapshot(tmp_path)
    with pytest.raises(DataFolderError, match="newer Opscope"):
        Uploads(Database(tmp_path), tmp_path)
    assert snapshot(tmp_path) == before


def test_a_damaged_catalogue_is_refused_untouched(tmp_path):
    (tmp_path / "catalogue.sqlite").write_bytes(b"not a database" * 100)
    before = snapshot(tmp_path)
    with pytest.raises(DataFolderError, match="not a database"):
        Uploads(Database(tmp_path), tmp_path)
    assert snapshot(tmp_path) == before


def test_losing_the_catalogue_does_not_lose_the_originals(tmp_path):
    entry = add(Uploads(Database(tmp_path), tmp_path), tmp_path / "staged")
    (tmp_path / "catalogue.sqlite").unlink()
    Uploads(Database(tmp_path), tmp_path)
    assert (tmp_path / "originals" / entry.content).read_bytes() == b"model"


def test_a_failure_while_storing_keeps_what_was_there_and_adds_nothing(tmp_path, monkeypatch):
    def fail(_folder):
        raise OSError(errno.ENOSPC, "No space left on device")

    uploads = Uploads(Database(tmp_path), tmp_path)
    kept = add(uploads, tmp_path / "staged", b"kept")
    monkeypatch.setattr(platform, "sync_folder", fail)
    for content in (b"new", b"kept"):
        with pytest.raises(OSError, match="No space"):
            add(uploads, tmp_path / "staged", content)
    assert uploads.newest(10) == ([kept], 1)
    assert [path.read_bytes() for path in (tmp_path / "originals").iterdir()] == [b"kept"]


def test_deleting_never_takes_a_file_from_another_servers_upload(tmp_path):
    def churn(number, uploads):
        for _ in range(10):
            entry = add(uploads, tmp_path / f"staged{number}")
            assert uploads.files(entry.id)[0].location.read_bytes() == b"model"
            uploads.remove(entry.id)

    with ThreadPoolExecutor() as threads:
        list(threads.map(churn, range(3), [Uploads(Database(tmp_path), tmp_path) for _ in range(3)]))
    assert not list((tmp_path / "originals").iterdir())


def test_a_starting_server_leaves_a_running_ones_work_alone(tmp_path):
    async def scenario():
        async with running.folder() as work:
            Scratch(tmp_path).close()
            assert work.exists()

    running = Scratch(tmp_path)
    asyncio.run(scenario())


def test_the_cache_drops_what_was_used_longest_ago(tmp_path):
    async def keep(content, written):
        (tmp_path / "built").write_bytes(bytes(100))
        os.utime(tmp_path / "built", (written, written))
        cache.keep(content, tmp_path / "built")

    cache = BundleCache(tmp_path / "bundles", budget=250)
    asyncio.run(keep("a", 1))
    asyncio.run(keep("b", 2))
    cache.mark_used("a")
    asyncio.run(keep("c", 3))
    assert [content for content in "abc" if cache.find(content)] == ["a", "c"]
