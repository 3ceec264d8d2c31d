"""What a killed server and a full disk leave behind, and what a restart tidies."""

import contextlib
import os
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from opscope.library import schema
from tests.access.team import ok, sign_in, team_server
from tests.library.places import Place, add, api, listed, page, send
from tests.support.server import wait_until
from tests.support.uploads import begin_upload, chain, chain_bytes, detail, files_in, multipart


def padded(size):
    model = chain()
    model.graph.initializer[0].raw_data = os.urandom(size)
    return model.SerializeToString()


def scratch_files(place):
    return [name for name in files_in(place.folder) if name.startswith("scratch")]


def test_what_was_answered_survives_a_kill_and_the_restart_tidies_up(place):
    with place.serving() as client:
        old, recent = (add(client, chain_bytes(size), name) for size, name in ((3, "old"), (4, "recent")))
        for model in (old, recent):
            ok(client.delete(api(model)), 204)
        with begin_upload(client.server.url, multipart(("half", bytes(9_000_000)))[:5_000_000], 9_000_100):
            wait_until(lambda: scratch_files(place))
            answered = add(client, content := padded(100_000))
            client.server.process.kill()
    with place.opened() as (database, _), database.writing() as connection:
        long_ago = datetime.now(UTC) - timedelta(days=2, minutes=1)
        connection.execute(
            update(schema.models).where(schema.models.c.id == old["id"]).values(trashed=long_ago)
        )
    with place.serving("--trash-days", "2", "--max-storage-bytes", "200kB") as client:
        assert listed(client, "id") == [answered["id"]]
        assert client.get(api(answered, "/file")).content == content
        assert scratch_files(place) == []
        wait_until(lambda: len(place.objects()) == 2)
        assert listed(client, trashed=True) == ["recent"]
        assert "max_storage_bytes" in detail(send(client, content), 507)
        with begin_upload(client.server.url, b"", declared_length=10**9) as connection:
            assert connection.recv(12) == b"HTTP/1.1 507"


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", tmp_path], capture_output=True
    ).returncode:
        pytest.skip("mounting a small file system needs root")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill_up(filler):
    with filler.open("ab", buffering=0) as file, contextlib.suppress(OSError):
        while True:
            file.write(bytes(4096))


def test_a_full_disk_is_named_wherever_it_strikes_and_loses_nothing(small_disk):
    place, filler = Place(small_disk, {}, None), small_disk / "filler"
    with place.serving() as client:
        kept = add(client, content := padded(1000))
        before = files_in(small_disk)
        assert "disk is full" in detail(send(client, padded(5_000_000)), 507)
        assert files_in(small_disk) == before
        for path in (small_disk / "bundles").iterdir():  # so that the cache has nothing to give
            path.unlink()
        before = files_in(small_disk)
        fill_up(filler)
        note = {"box": "o0", "text": "No room"}
        assert "disk is full" in detail(client.post(page(kept, "/comments"), json=note), 507)
        # With each block that is freed, the upload comes a step further.
        while (answer := send(client, chain_bytes(30))).status_code != 201:
            assert "disk is full" in detail(answer, 507)
            assert listed(client, "id") == [kept["id"]]
            assert files_in(small_disk) - {"filler"} == before
            os.truncate(filler, filler.stat().st_size - 8192)
        assert client.get(api(kept, "/file")).content == content
        assert client.get(api(answer.json(), "/file")).content == chain_bytes(30)


def test_deleting_is_a_way_out_of_a_full_disk(small_disk):
    with Place(small_disk, {}, None).serving() as client:
        for size, steps in ((2_000_000, ["?purge=true"]), (1_000_000, ["", "?purge=true"])):
            model = add(client, padded(size))
            ok(client.get(page(model, "/overview")))
            fill_up(small_disk / "filler")
            for step in steps:
                ok(client.delete(api(model, step)), 204)
        assert add(client, padded(500_000))["version"] == 1


def test_the_cache_gives_way_to_signing_in_and_to_uploads(small_disk):
    def cached(size):
        (path := small_disk / "bundles" / "unused.sqlite").write_bytes(bytes(size))
        return path

    with team_server(small_disk) as team:
        bundle = cached(1_200_000)
        assert "disk is full" in detail(send(team.root, padded(5_000_000)), 507)
        assert bundle.exists(), "it could not have made enough room"
        model = add(team.root, content := padded(1_900_000))
        assert team.root.get(api(model, "/file")).content == content
        cached(300_000)
        fill_up(small_disk / "filler")
        ok(sign_in(team.browser(), "root"))
