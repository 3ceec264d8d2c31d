"""Originals in the store, and the catalogue's account of them, on both back ends."""

import asyncio
import errno
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, update

from opscope.library import catalogue, schema
from opscope.library.errors import StorageFull, StoreUnavailable
from opscope.library.scratch import Scratch
from tests.support.server import wait_until


def content_of(uploads, entry):
    return b"".join(uploads.store.read(uploads.files(entry.id)[0].key))


def rows(database, table):
    with database.reading() as connection:
        return connection.execute(select(table)).all()


def test_a_failure_while_storing_keeps_what_was_there_and_adds_nothing(place, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with place.opened() as (database, uploads):
        kept, before = place.add(uploads, b"kept"), place.objects()
        monkeypatch.setattr(catalogue, "add", fail)
        for content in (b"new", b"kept"):
            with pytest.raises(OSError, match="No space"):
                place.add(uploads, content)
        assert [row.id for row in rows(database, schema.models)] == [kept.id]
        assert (place.objects(), rows(database, schema.loose_files)) == (before, [])


def test_what_a_crash_left_goes_once_no_upload_can_still_want_it(place, monkeypatch):
    with place.opened() as (database, uploads):
        with monkeypatch.context() as crash:
            crash.setattr(catalogue, "add", lambda *_: 1 / 0)
            crash.setattr(uploads, "collect", lambda *_: None)
            with pytest.raises(ZeroDivisionError):
                place.add(uploads)
        uploads.collect()
        assert len(place.objects()) == 1
        with database.writing() as connection:
            connection.execute(
                update(schema.loose_files).values(due=datetime.now(UTC) - timedelta(seconds=1))
            )
        uploads.collect()
        assert (place.objects(), rows(database, schema.loose_files)) == ([], [])


def test_an_upload_whose_file_was_collected_meanwhile_is_not_listed(place, monkeypatch):
    with place.opened() as (database, uploads):
        put = uploads.store.put

        def put_slowly(key, file):
            uploads.collect(schema.loose_files.c.key == key)
            put(key, file)

        monkeypatch.setattr(uploads.store, "put", put_slowly)
        with pytest.raises(StoreUnavailable, match="too long"):
            place.add(uploads)
        assert (rows(database, schema.models), place.objects()) == ([], [])


def test_purging_never_takes_a_file_from_another_servers_upload(place):
    def churn(_):
        with place.opened() as (_, uploads):
            for _ in range(5):
                entry = place.add(uploads)
                assert content_of(uploads, entry) == b"model"
                uploads.purge(schema.models.c.id == entry.id)

    with ThreadPoolExecutor() as threads:
        list(threads.map(churn, range(3)))
    assert place.objects() == []


def test_uploading_a_lost_original_again_mends_its_models(place):
    with place.opened() as (_, uploads):
        first = place.add(uploads)
        uploads.store.remove(*place.objects())
        place.add(uploads)
        assert content_of(uploads, first) == b"model"


def test_a_replica_that_was_not_given_the_bucket_says_so(new_place, monkeypatch):
    place = new_place("hosted")
    place.enter(monkeypatch)
    with place.opened() as (_, uploads):
        assert not uploads.store_is_another()
        place.add(uploads)
        assert not uploads.store_is_another()
    with place.serving(variables={"OPSCOPE_STORAGE_URL": ""}) as client:
        wait_until(lambda: "not in this server's storage" in client.server.log())


def test_the_storage_limit_counts_the_trash_and_equal_uploads_in_full(place):
    with place.opened(most_bytes=10) as (database, uploads):
        first = place.add(uploads, b"12345")
        place.add(uploads, b"12345")
        with database.writing() as connection:
            catalogue.trash(connection, catalogue.Choice(first.id))
        for content in (b"12345", b"6"):
            with pytest.raises(StorageFull, match="10 bytes, the limit max_storage_bytes"):
                place.add(uploads, content)
        uploads.purge(schema.models.c.id == first.id)
        assert content_of(uploads, place.add(uploads, b"6")) == b"6"


def test_losing_the_catalogue_does_not_lose_the_originals(new_place):
    place = new_place("folder")
    with place.opened() as (_, uploads):
        place.add(uploads)
    (place.folder / "catalogue.sqlite").unlink()
    with place.opened() as (_, uploads):
        uploads.collect()
    assert len(place.copies_of(b"model")) == 1


def test_a_starting_server_leaves_a_running_ones_work_alone(tmp_path):
    async def scenario():
        async with running.folder() as work:
            Scratch(tmp_path).close()
            assert work.exists()

    running = Scratch(tmp_path)
    asyncio.run(scenario())
