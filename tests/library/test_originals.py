"""A damaged original is an error wherever it is read, and uploading it again mends it."""

import os
import secrets

import httpx
import numpy as np
import pytest
from onnx import numpy_helper

from opscope.library import originals
from tests.access.team import ok
from tests.library.places import add, api
from tests.support.uploads import chain, detail


def unique_model(rows=32):
    model = chain(name=secrets.token_hex(8))
    model.graph.initializer[0].CopyFrom(numpy_helper.from_array(np.ones((rows, 32), np.float32), "w"))
    return model.SerializeToString()


def overwrite(place, content, damaged, unseen=False):
    """With `unseen`, as a failing disk would, which changes no time."""
    (key,) = place.copies_of(content)
    if place.s3:
        place.s3.client().put_object(Bucket="opscope", Key=place.key("originals") + key, Body=damaged)
        return
    before = (path := place.folder / "originals" / key).stat()
    path.write_bytes(damaged)
    if unseen:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def flipped(content):
    return content[:2000] + b"\xff" + content[2001:]


@pytest.mark.parametrize("damage", [lambda content: content[:1000], flipped], ids=["cut", "flipped"])
def test_damage_is_noticed_and_mended(team, project, damage):
    client, content = team.root, unique_model()
    model = add(client, content, project=project)
    overwrite(team.place, content, damage(content))
    assert "damaged" in detail(client.get(api(model, "/file")), 404)
    assert "damaged" in client.get(api(model, "/weights/w0")).json()["detail"]
    for version in (add(client, content, project=project), model):
        assert client.get(api(version, "/file")).content == content
        assert ok(client.get(api(version, "/weights/w0")))["mean"] == 1


def test_a_large_file_with_unseen_damage_never_arrives_whole(team, project):
    client, content = team.root, unique_model(rows=30_000)
    model = add(client, content, project=project)
    overwrite(team.place, content, flipped(content), unseen=True)
    with pytest.raises(httpx.TransportError):
        client.get(api(model, "/file"))
    assert "damaged" in detail(client.get(api(model, "/file")), 404)
    add(client, content, project=project)
    assert client.get(api(model, "/file")).content == content


def test_uploading_mends_damage_that_nobody_has_noticed(place):
    with place.opened() as (_, uploads):
        first = place.add(uploads)
        overwrite(place, b"model", b"modal", unseen=True)
        place.add(uploads)
        assert b"".join(originals.read(uploads.store, *uploads.files(first.id), "net")) == b"model"


def test_a_copied_data_folder_is_read_through_once(new_place):
    place = new_place("folder")
    with place.opened() as (_, uploads):
        (file,) = uploads.files(place.add(uploads).id)
        assert not uploads.store.is_suspect(file.key)
        os.utime(uploads.store.local(file.key), (1, 1))
        assert uploads.store.is_suspect(file.key)
        originals.check(uploads.store, file, "net")
    assert not place.store().is_suspect(file.key)


def test_every_page_of_derived_files_is_removed(new_place, monkeypatch, tmp_path):
    place = new_place("hosted")
    place.enter(monkeypatch)
    bucket = place.store()
    bucket._client.meta.events.register(
        "provide-client-params.s3.ListObjectsV2", lambda params, **_: params.update(MaxKeys=2)
    )
    (tmp_path / "file").write_text("derived")
    for number in range(5):
        bucket.put_derived("content", f"{number}.sqlite", tmp_path / "file")
    bucket.remove_derived("content")
    assert place.objects("derived") == []
