"""Uploads in parts, and graphs that go ahead of their weights."""

import base64
import contextlib
import hashlib
import io
import shutil
import socket
import zipfile
from datetime import UTC, datetime
from urllib.parse import urlsplit

import onnx
import pytest
from sqlalchemy import select

from opscope.library import schema
from tests.access.team import new_token, ok
from tests.library.places import MODELS, add, api, listed, page, send
from tests.support.resumable import (
    UPLOADS,
    address,
    begin,
    declared,
    layers,
    offset_of,
    patch,
    send_outline,
    send_pieces,
)
from tests.support.server import wait_until
from tests.support.uploads import detail

DATA = layers(width=128, nan=True).SerializeToString()
FILES = {"net.onnx": DATA}
HALF = len(DATA) // 2


def shown(client, files=FILES, **fields):
    """The upload and its model, of which the graph is there."""
    upload = ok(send_outline(client, files, **fields))["upload"]
    return upload, ok(client.get(f"{MODELS}/{upload['model']}"))


def contents(place, *models):
    with contextlib.closing(place.database()) as database, database.reading() as connection:
        content = select(schema.models.c.content)
        return [connection.scalar(content.where(schema.models.c.id == model["id"])) for model in models]


def codes(client, model):
    return [finding["code"] for finding in ok(client.get(api(model, "/check")))["findings"]]


def test_the_graph_is_there_first_and_the_model_ends_as_a_plain_upload_does(team, project, monkeypatch):
    client = team.root
    answer = send_outline(client, FILES, project=project, tags=["a"])
    upload = ok(answer)["upload"]
    model = ok(client.get(f"{MODELS}/{upload['model']}"))
    assert answer.sent < len(DATA) / 10
    assert (model["weights"], model["name"], model["size"], model["ops"]) == (
        "arriving",
        "net.onnx",
        len(DATA),
        12,
    )
    assert listed(client, project=project) == []
    assert listed(client, "weights", project=project, arriving=True) == ["arriving"]
    early = ok(client.get(api(model, "/graph")))
    comment = ok(client.post(page(model, "/comments"), json={"box": "o2", "text": "Early"}), 201)

    assert ok(client.get(page(model, "/arrival")))["received"] == 0
    assert patch(client, upload, 0, DATA[:HALF]).headers["upload-offset"] == str(HALF)
    assert ok(client.get(page(model, "/arrival")))["received"] == HALF
    assert patch(client, upload, HALF, DATA[HALF:]).headers["opscope-model"] == model["id"]

    arrival = ok(client.get(page(model, "/arrival")))
    assert (arrival["weights"], arrival["redrawn"]) == ("stored", False)
    assert ok(client.get(api(model))) == model | {"weights": "stored"}
    assert client.get(api(model, "/file")).content == DATA
    assert ok(client.get(api(model, "/graph")))["graphs"] == early["graphs"]
    assert ok(client.get(page(model, "/comments"))) == [comment]
    assert "nan-weight" in codes(client, model)
    team.place.enter(monkeypatch)
    assert (
        contents(team.place, model, add(client, DATA, project=project))
        == [hashlib.sha256(DATA).hexdigest()] * 2
    )
    assert upload["id"] not in str(team.place.objects("parts"))


@pytest.mark.parametrize(
    ("graph_only", "cause"), [(False, "still on their way"), (True, "kept on their owner's machine")]
)
def test_what_needs_values_says_why_there_are_none(team, project, graph_only, cause):
    client, whole = team.root, add(team.root, DATA, project=project)
    answer = ok(send_outline(client, FILES, project=project, graph_only=graph_only))
    model = answer["model"] or {"id": answer["upload"]["model"]}
    for path in ("/file", "/weights/w0", "/weights/w0/npy", "/cut?scope=matmul0"):
        assert cause in detail(client.get(api(model, path)), 409), path
    assert cause in client.get(api(model, "/check")).text
    difference = ok(client.get(api(whole, f"/diff/{model['id']}")))
    assert cause in str(difference["uncompared"])
    assert difference["different"] is None
    totals = [ok(client.get(api(each, "/summary")))["totals"] for each in (model, whole)]
    assert totals[0] == totals[1]


def test_a_graph_alone_is_listed_as_such_and_a_form_that_cannot_be_split_is_refused(team, project):
    model = ok(send_outline(team.root, FILES, project=project, graph_only=True))["model"]
    assert listed(team.root, "weights", project=project) == ["withheld"]
    assert model["size"] < len(DATA) / 10
    text = {"net.onnxtxt": onnx.printer.to_text(layers(2, 64)).encode()}
    refused = send_outline(team.root, text, project=project, graph_only=True)
    assert "cannot be sent without its weights" in detail(refused, 422)
    assert refused.sent == 8192
    whole = ok(send_outline(team.root, text, project=project))["upload"]
    assert whole["model"] is None
    ok(patch(team.root, whole, 0, text["net.onnxtxt"]), 204)
    assert listed(team.root, project=project) == ["net.onnxtxt", "net.onnx"]


def test_several_files_are_one_stream_and_get_the_name_of_a_plain_upload(team, project, tmp_path):
    onnx.save(layers(width=128), tmp_path / "net.onnx", save_as_external_data=True, location="w.bin")
    files = {"empty": b"", **{name: (tmp_path / name).read_bytes() for name in ("w.bin", "net.onnx")}}
    upload, model = shown(team.root, files, project=project)
    ok(patch(team.root, upload, 0, b"".join(files.values())), 204)
    plain = ok(
        team.root.post(MODELS, params={"project": project}, files=[("file", f) for f in files.items()]), 201
    )
    assert (model["name"], plain["previous"]) == ("net.onnx", model["id"])
    with zipfile.ZipFile(io.BytesIO(team.root.get(api(model, "/file")).content)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files


def test_bytes_that_differ_from_the_graphs_are_not_stored(team, project):
    upload, model = shown(team.root, project=project, key="k")
    other = DATA.replace(b"matmul3", b"matmul9")
    assert "changed while it was being sent" in detail(patch(team.root, upload, 0, other), 422)
    assert team.root.head(address(upload)).status_code == 410
    arrival = ok(team.root.get(page(model, "/arrival")))
    assert (arrival["weights"], "changed" in arrival["failure"]) == ("arriving", True)
    assert shown(team.root, project=project, key="k")[1]["id"] != model["id"]


def test_a_broken_connection_keeps_its_bytes_and_a_dead_one_gives_way(team, project):
    token = new_token(team.root)["secret"]
    upload, host = begin(team.root, FILES, project=project, key="k"), urlsplit(team.url)

    def start(offset, count):
        connection = socket.create_connection((host.hostname, host.port))
        head = (
            f"PATCH {address(upload)} HTTP/1.1\r\nHost: {host.netloc}\r\nAuthorization: Bearer {token}\r\n"
            f"Upload-Offset: {offset}\r\nContent-Type: application/offset+octet-stream\r\n"
            f"Content-Length: {len(DATA) - offset}\r\nExpect: 100-continue\r\n\r\n"
        )
        connection.sendall(head.encode())
        assert b" 100 " in connection.recv(100)
        connection.sendall(DATA[offset : offset + count])
        return connection

    start(0, HALF).close()
    reached = wait_until(lambda: offset_of(team.root, upload))
    assert begin(team.root, FILES, project=project, key="k")["offset"] == reached
    assert begin(team.root, FILES, project=project, key="other")["offset"] == 0
    with start(reached, 1000):
        while (answer := patch(team.root, upload, reached, DATA[reached:])).status_code == 409:
            reached = offset_of(team.root, upload)
    assert team.root.get(f"{MODELS}/{answer.headers['opscope-model']}/file").content == DATA


def test_it_speaks_tus(team, project):
    client, metadata = team.root, {"filename": "模型.onnx", "project": project, "tags": "a,b"}
    assert team.browser().options(UPLOADS).headers["tus-extension"] == "creation,expiration,termination"
    header = ",".join(f"{key} {base64.b64encode(text.encode()).decode()}" for key, text in metadata.items())
    headers = {"Tus-Resumable": "1.0.0", "Upload-Length": str(len(DATA)), "Upload-Metadata": header}
    assert client.post(UPLOADS, headers=headers | {"Tus-Resumable": "0.2.2"}).status_code == 412
    assert client.post(UPLOADS, headers=headers | {"Upload-Length": "-1"}).status_code == 400
    assert client.post(UPLOADS, headers=headers | {"Upload-Length": str(2**49)}).status_code == 413
    created = client.post(UPLOADS, headers=headers)
    upload, head = ok(created, 201), client.head(created.headers["location"]).headers
    assert (head["upload-offset"], head["upload-metadata"], head["cache-control"]) == (
        "0",
        header,
        "no-store",
    )
    assert "GMT" in created.headers["upload-expires"]
    refusals = [
        client.patch(address(upload), content=b"x", headers={"Upload-Offset": "0"}),
        patch(client, upload, 1, b"x"),
        patch(client, upload, 0, DATA + b"x"),
        patch(client, upload, 0, iter([DATA, b"x"])),
    ]
    assert [answer.status_code for answer in refusals] == [415, 409, 413, 413]
    assert {answer.headers["tus-resumable"] for answer in refusals} == {"1.0.0"}
    ok(patch(client, upload, 0, DATA), 204)
    assert offset_of(client, upload) == len(DATA)
    ok(client.delete(address(upload)), 204)
    (model,) = ok(client.get(MODELS, params={"project": project}))["items"]
    assert (model["name"], model["tags"]) == ("模型.onnx", ["a", "b"])


def test_what_is_no_model_is_refused_with_its_last_byte(team, project):
    upload = begin(team.root, {"notes.bin": bytes(99)}, project=project)
    cause = detail(patch(team.root, upload, 0, bytes(99)), 422)
    assert cause == detail(send(team.root, bytes(99), "notes.bin", project=project), 422)
    assert ok(team.root.get(address(upload)))["failure"] == cause


def test_an_upload_is_its_senders_alone(team, project):
    sender, other = team.person(project, "editor"), team.person(project, "admin")
    upload, model = shown(sender, project=project, key="k")
    for client in (other, team.root):
        answers = [
            client.get(address(upload)),
            patch(client, upload, 0, DATA),
            client.delete(address(upload)),
        ]
        assert [answer.status_code for answer in answers] == [404] * 3
        assert not ok(client.get(page(model, "/arrival")))["is_own"]
        assert client.post(UPLOADS, json=declared(FILES, key="k", resumes=model["id"])).status_code == 409
    assert begin(sender, FILES, key="k", resumes=model["id"])["id"] == upload["id"]
    first = ok(send_pieces(sender, FILES, [(0, 0, 8192)], project=project))["wanted"]
    assert send_pieces(other, FILES, [], project=project, after=first["token"]).status_code == 409
    team.give(sender, project, "viewer")
    assert patch(sender, upload, 0, DATA).status_code == 403
    assert sender.delete(address(upload)).status_code == 403
    assert ok(other.get(page(model, "/overview")))["ops"] == 12


def test_the_outline_of_a_stored_file_gives_nothing_of_it(team, project, new_project):
    add(team.root, DATA, project=project)
    upload, model = shown(team.root, project=new_project())
    assert (upload["offset"], codes(team.root, model)) == (0, ["unread-weights"])
    clean = layers(width=128).SerializeToString()  # with the same outline
    ok(patch(team.root, upload, 0, clean), 204)
    assert (team.root.get(api(model, "/file")).content, codes(team.root, model)) == (clean, [])


@pytest.mark.parametrize("pieces", [[(1, 0, 1)], [(0, len(DATA), 1)], [(0, -1, 1)]])
def test_pieces_outside_the_files_are_refused(team, project, pieces):
    line = str(declared(FILES, project=project, pieces=list(map(list, pieces)))).replace("'", '"')
    assert team.root.post("/api/v1/outlines", content=f"{line}\nx").status_code == 422


def test_it_goes_on_after_a_restart_and_on_another_replica(place, tmp_path):
    with place.serving() as client:
        upload, model = shown(client)
        ok(patch(client, upload, 0, DATA[:HALF]), 204)
        client.server.process.kill()
    with place.serving(folder=tmp_path if place.s3 else None) as client:
        assert ok(client.get(page(model, "/overview")))["ops"] == 12
        ok(patch(client, upload, offset_of(client, upload), DATA[HALF:]), 204)
        assert client.get(api(model, "/file")).content == DATA
        assert not ok(client.get(page(model, "/arrival")))["redrawn"]
        assert (len(place.objects()), place.objects("parts")) == (1, [])


def test_parts_count_from_the_start_are_in_no_backup_and_go_when_abandoned(place, new_place):
    limit = "--max-storage-bytes", str(len(DATA) * 5 // 2)
    with place.serving(*limit) as client:
        alone = ok(send_outline(client, FILES, graph_only=True, name="alone"))["model"]
        uploads = [shown(client)[0], begin(client, FILES)]
        for refused in (
            client.post(UPLOADS, json=declared(FILES)),
            send(client, DATA),
            send_outline(client, FILES),
        ):
            assert "unfinished uploads" in detail(refused, 507)
        ok(client.delete(address(uploads.pop(0))), 204)
        assert listed(client, arriving=True) == ["alone"]
        uploads += [shown(client)[0], begin(client, {"small": b"ab"})]
        ok(patch(client, uploads.pop(0), 0, DATA), 204)  # its room was kept for it
        for upload in uploads:
            ok(patch(client, upload, 0, b"a"), 204)
        backup = place.run("backup", "-").stdout
    assert len(place.objects("parts")) == 2
    with contextlib.closing(place.database()) as database, database.writing() as connection:
        connection.execute(schema.transfers.update().values(expires=datetime.now(UTC)))
    with place.serving() as client:
        wait_until(lambda: not place.objects("parts") and len(place.objects()) == 2)
        assert listed(client, "weights", arriving=True) == ["stored", "withheld"]
        assert client.head(address(uploads[0])).status_code == 404
    restored = new_place("folder")
    assert restored.run("restore", "-", stdin=backup).stderr == b"Restored 2 models.\n"
    with restored.serving() as client:
        assert listed(client, "weights", arriving=True) == ["stored", "withheld"]
        assert ok(client.get(api(alone, "/graph")))["totals"]["ops"] == 12
        assert "owner's machine" in detail(client.post(api(alone, "/run")), 409)


def test_a_bucket_takes_only_so_many_small_parts(new_place):
    place = new_place("hosted")
    with place.serving() as client:
        upload = begin(client, {"large.bin": bytes(2**21)})
        with contextlib.closing(place.database()) as database, database.writing() as connection:
            connection.execute(schema.transfers.update().values(parts=" ".join(["part"] * 9_999)))
        ok(patch(client, upload, 0, b"a"), 204)
        assert "at least 1 MiB" in detail(patch(client, upload, 1, bytes(2**20 - 1)), 400)
        ok(patch(client, upload, 1, bytes(2**20)), 204)
        assert (offset_of(client, upload), len(place.objects("parts"))) == (2**20 + 1, 2)


def test_a_graph_that_was_not_the_whole_files_is_replaced_and_told_of(new_place):
    place = new_place("folder")
    with place.serving() as client:
        other = add(client)
        upload, model = shown(client)
        wrong, early = (
            next(place.folder.glob(f"bundles/{each}.*")) for each in contents(place, other, model)
        )
        shutil.copyfile(wrong, early)
        assert ok(client.get(page(model, "/overview")))["ops"] == other["ops"] != 12
        ok(patch(client, upload, 0, DATA), 204)
        assert ok(client.get(page(model, "/arrival")))["redrawn"]
        assert ok(client.get(page(model, "/overview")))["ops"] == 12
