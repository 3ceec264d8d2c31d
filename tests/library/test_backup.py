import gzip
import io
import stat
import tarfile

import pytest
from sqlalchemy import select

from opscope.library import backup, restore, schema
from opscope.library.errors import DataFolderError
from tests.access.team import ok, open_link, sign_in
from tests.library.places import MODELS, add, api, page
from tests.support.uploads import upload, with_external_weights


def backed_up(place, tmp_path_factory, store=None):
    with place.opened() as (database, uploads):
        output = io.BytesIO()
        outcome = backup.write(database, store or uploads.store, tmp_path_factory.mktemp("work"), output)
    return output.getvalue(), outcome


def restored(place, content):
    """The names of the models that it then holds."""
    (work := place.folder / "work").mkdir(exist_ok=True)
    with place.opened() as (database, uploads):
        restore.read(database, uploads.store, io.BytesIO(content), "backup.tar", work)
        with database.reading() as connection:
            return sorted(connection.scalars(select(schema.models.c.name)))


def with_models(place, *names):
    with place.opened() as (_, uploads):
        return [place.add(uploads, f"bytes of {name}".encode(), name) for name in names]


def test_a_round_trip_to_the_other_back_end_keeps_everything(team, kind, new_place, project, tmp_path):
    client, viewer = team.root, team.person(project)
    trashed, model = (add(client, project=project, tag="v", description="模型\n") for _ in range(2))
    several = ok(upload(client, *with_external_weights(tmp_path).items()), 201)
    ok(client.delete(api(trashed)), 204)
    ok(client.post(page(model, "/comments"), json={"box": "o0", "text": "Kept"}), 201)
    ok(client.post(page(model, "/views"), json={"name": "Kept", "query": "node=o1"}), 201)
    link = ok(client.post(page(model, "/shares"), json={"days": 1}), 201)
    token = ok(client.post("/api/page/tokens", json={"label": "CI"}), 201)["secret"]
    addresses = [
        MODELS,
        f"{MODELS}?trashed=true",
        "/api/v1/projects",
        f"/api/page/projects/{project}/members",
    ]
    addresses += [page(model, "/comments"), page(model, "/views"), api(model, "/file"), api(several, "/file")]
    addresses += [api(model, "/graph"), api(several, "/graph")]

    made = team.place.run("backup", file := tmp_path / "library.tar")
    assert (made.returncode, stat.S_IMODE(file.stat().st_mode)) == (0, 0o600), made.stderr
    target = new_place({"folder": "hosted", "hosted": "folder"}[kind])
    assert target.run("restore", file).returncode == 0
    with target.serving("--auth") as copy:
        for address in addresses:
            answer = copy.get(address, headers={"Authorization": f"Bearer {token}"})
            assert (answer.status_code, answer.content) == (200, client.get(address).content)
        open_link(copy, link)
        ok(copy.get(api(model)))
        ok(sign_in(copy, viewer.name, headers={"X-Requested-With": "opscope"}))
        assert [item["role"] for item in ok(copy.get(MODELS))["items"]] == ["viewer"]


def test_a_bad_backup_restores_nothing_and_a_library_in_use_is_refused(new_place, place, tmp_path_factory):
    source = new_place("folder")
    with_models(source, "one", "two")
    content, _ = backed_up(source, tmp_path_factory)
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        last = archive.getmember(backup.END).offset
    for bad, cause in [
        (b"", "not a backup"),
        (b"Some text" * 1000, "not a backup"),
        (content[:last], "cut short"),
        (gzip.compress(content)[:-200], "cut short"),
        (content.replace(b"bytes of two", b"bytes of 2wo"), "does not match its checksum"),
        (content.replace(b'"name":"two"', b'"name":"2wo"'), "a table does not match"),
        (content.replace(f'"{schema.REVISION}"'.encode(), b'"9999"'), "newer Opscope"),
    ]:
        with pytest.raises(DataFolderError, match=f"backup.tar: .*{cause}"):
            restored(place, bad)
        assert place.objects() == []
    assert restored(place, gzip.compress(content)) == ["one", "two"]
    with pytest.raises(DataFolderError, match="already holds"):
        restored(place, content)
    assert len(place.objects()) == 2


def test_a_model_purged_during_a_backup_is_left_out(new_place, place, tmp_path_factory):
    _, going = with_models(place, "staying", "going")

    class Busy:
        def read(self, key):
            uploads.purge(schema.models.c.id == going.id)
            return uploads.store.read(key)

    with place.opened() as (_, uploads):
        content, outcome = backed_up(place, tmp_path_factory, Busy())
    assert outcome == backup.Outcome(1, [])
    assert restored(new_place("folder"), content) == ["staying"]


def test_a_backup_that_lacks_originals_says_so_and_replaces_no_other(new_place, tmp_path):
    place, file = new_place("folder"), tmp_path / "library.tar"
    with_models(place, "whole", "damaged", "missing")
    (place.folder / "originals" / place.copies_of(b"bytes of damaged")[0]).write_bytes(b"by")
    (place.folder / "originals" / place.copies_of(b"bytes of missing")[0]).unlink()
    file.write_bytes(b"yesterday's")
    made = place.run("backup", file)
    assert (made.returncode, file.read_bytes()) == (2, b"yesterday's")
    assert made.stderr.endswith(b"missing or damaged in the library's storage: damaged, missing\n")
    target = new_place("folder")
    assert restored(target, (tmp_path / "library.tar.incomplete").read_bytes()) == [
        "damaged",
        "missing",
        "whole",
    ]
    assert len(target.objects()) == len(target.copies_of(b"bytes of whole")) == 1


def test_a_wrong_data_folder_is_not_backed_up_as_an_empty_library(new_place, tmp_path):
    made = new_place("folder").run("backup", tmp_path / "library.tar")
    assert (made.returncode, list(tmp_path.iterdir())) == (2, [])
    assert b"no library here" in made.stderr
