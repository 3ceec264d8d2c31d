import hashlib
import http.client
import io
import random
import zipfile
from email.message import EmailMessage

import jsonschema
import pytest

import opscope
from tests.support.server import wait_until
from tests.support.uploads import (
    MULTIPART,
    begin_upload,
    chain,
    chain_bytes,
    detail,
    files_in,
    multipart,
    stored,
    upload,
    with_external_weights,
)


@pytest.fixture
def unchanged(client, data_dir):
    before = client.get("/api/v1/models").json(), files_in(data_dir)
    yield
    assert (client.get("/api/v1/models").json(), files_in(data_dir)) == before


def test_an_upload_is_listed_parsed_and_given_back(client, tmp_path):
    (tmp_path / "net.onnx").write_bytes(content := chain_bytes(3))
    response = client.post(
        "/api/v1/models", files={"file": ("listed.onnx", content)}, data={"note": "ignored"}
    )
    assert response.status_code == 201
    item, address = response.json(), response.headers["location"]
    assert item | {"id": "", "created": ""} == {
        "id": "",
        "name": "listed.onnx",
        "format": "onnx",
        "size": len(content),
        "ops": 3,
        "created": "",
        "deletable": True,
        "project": "default",
        "project_name": "Default",
        "description": "",
        "tags": [],
        "version": 1,
        "versions": 1,
        "previous": None,
        "owner": None,
        "origin": None,
        "weights": "stored",
        "trashed": None,
        "trashed_versions": 0,
        "role": "admin",
    }
    assert client.get(address).json() == item == client.get("/api/v1/models").json()["items"][0]
    assert client.get(f"{address}/file").content == content
    graph = client.get(f"{address}/graph").json()
    assert graph == opscope.load(tmp_path / "net.onnx").to_dict()
    jsonschema.validate(graph, client.get("/api/v1/schemas/graph").json())


def test_a_file_of_many_batches_arrives_whole(client, data_dir):
    model = chain()
    model.graph.initializer[0].raw_data = random.Random(0).randbytes(9_000_000)
    content = model.SerializeToString()
    assert client.get(stored(client, ("big.onnx", content)) + "/file").content == content
    assert list((data_dir / "originals").glob(f"{hashlib.sha256(content).hexdigest()}.*"))


def test_the_same_bytes_are_stored_once_and_leave_with_their_last_user(client, data_dir, unchanged):
    content = chain_bytes(17)
    first = stored(client, ("first.onnx", content))
    on_disk = files_in(data_dir)
    second = stored(client, ("second.onnx", content))
    assert files_in(data_dir) == on_disk
    assert client.delete(f"{first}?purge=true").status_code == 204
    assert "no such model" in detail(client.get(f"{first}/file"), 404)
    assert client.get(f"{second}/file").content == content
    assert "first.onnx" not in client.get(f"{second}/graph").text
    assert client.delete(f"{second}?purge=true").status_code == 204
    detail(client.delete(second), 404)


@pytest.mark.parametrize(("folder", "name"), [("", "net.onnx"), ("run 7/导出/", "run 7/导出")])
def test_several_files_are_one_model_and_come_back_as_a_zip(client, data_dir, tmp_path, folder, name):
    files = {folder + key: value for key, value in with_external_weights(tmp_path, "parts/w.bin").items()}
    address = stored(client, *files.items())
    assert client.get(address).json()["name"] == name
    for bundle in (data_dir / "bundles").iterdir():
        bundle.unlink()
    assert client.get(f"{address}/graph").json()["findings"] == []
    with zipfile.ZipFile(io.BytesIO(client.get(f"{address}/file").content)) as archive:
        assert {member: archive.read(member) for member in archive.namelist()} == files


@pytest.mark.parametrize("folder", ["", "run/"])
def test_the_broken_one_of_several_files_is_named(client, unchanged, folder):
    files = (f"{folder}net.onnx", chain_bytes()[:-2000]), (f"{folder}notes.txt", b"Not a model.")
    assert detail(upload(client, *files), 422).startswith(f"{folder}net.onnx: ")


def test_a_zip_is_one_model_and_comes_back_as_it_was_sent(client, tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in with_external_weights(tmp_path).items():
            archive.writestr(f"export/{name}", content)
    address = stored(client, ("export.zip", packed.getvalue()))
    graph = client.get(f"{address}/graph").json()
    assert (graph["totals"]["ops"], graph["findings"]) == (2, [])
    assert client.get(f"{address}/file").content == packed.getvalue()


def test_a_lone_upload_cannot_reach_other_originals(client, data_dir, tmp_path):
    neighbour = chain_bytes(5)
    stored(client, ("neighbour.onnx", neighbour))
    (original,) = (data_dir / "originals").glob(f"{hashlib.sha256(neighbour).hexdigest()}.*")
    files = with_external_weights(tmp_path, original.name)
    address = stored(client, ("net.onnx", files["net.onnx"]))
    assert client.get(f"{address}/graph").json()["findings"]


@pytest.mark.parametrize(
    ("given", "shown", "saved_as"),
    [
        ('a"; filename="b.exe', 'a"; filename="b.exe', 'a"; filename="b.exe'),
        ("模型 100%.onnx", "模型 100%.onnx", "模型 100%.onnx"),
        ("../../up.onnx", "up.onnx", "up.onnx"),
        ("/absolute/path.onnx", "path.onnx", "path.onnx"),
        ("run/saved.onnx", "run/saved.onnx", "saved.onnx"),
        ("bell\x07\u2028.onnx", "bell\ufffd\ufffd.onnx", "bell\ufffd\ufffd.onnx"),
        ("", "model", "model"),
    ],
)
def test_a_lone_file_may_have_any_name(client, given, shown, saved_as):
    address = stored(client, (given, chain_bytes()))
    assert client.get(address).json()["name"] == shown
    message = EmailMessage()
    message["Content-Disposition"] = client.get(f"{address}/file").headers["content-disposition"]
    assert (message.get_content_disposition(), message.get_filename()) == ("attachment", saved_as)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../w.bin", "outside"),
        ("a/../../w.bin", "outside"),
        ("..\\w.bin", "outside"),
        ("/w.bin", "outside"),
        ("C:/w.bin", "outside"),
        ("./net.onnx", "two files"),
        ("net.onnx/w.bin", "two files"),
        ("w" * 300, "too long"),
        ("", "needs a name"),
    ],
)
def test_names_that_do_not_fit_in_one_folder_are_refused(client, unchanged, name, cause):
    assert cause in detail(upload(client, ("net.onnx", chain_bytes()), (name, b"weights")), 422)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (chain_bytes()[:-2000], "bad.onnx"),
        (b"<!doctype html><title>Sign in</title>", "web page"),
        (b'ir_version: 8\ngraph {\n  node { op_type: "Relu" }\n  node ] \n}', "line 4"),
        (chain_bytes(1001), "max_operators"),
    ],
    ids=["empty", "truncated", "page", "syntax", "operators"],
)
def test_bad_input_names_the_file_and_the_cause(client, data_dir, unchanged, content, cause):
    message = detail(upload(client, ("bad.onnx", content)), 422)
    assert message.startswith("bad.onnx")
    assert cause in message
    assert str(data_dir) not in message


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"content": b"raw bytes"}, "multipart"),
        ({"files": {"model": ("net.onnx", b"x")}}, "named `file`"),
        ({"content": multipart(("net.onnx", chain_bytes()))[:-10], "headers": MULTIPART}, "cut short"),
        ({"content": b"--a-boundary-7d1f\r\nno colon\r\n\r\n", "headers": MULTIPART}, "well-formed"),
    ],
)
def test_a_malformed_request_is_explained(client, unchanged, request_, cause):
    assert cause in detail(client.post("/api/v1/models", **request_), 422)


def test_a_declared_size_past_the_limit_is_refused_before_the_body(url, unchanged):
    with begin_upload(url, b"", declared_length=10**12) as connection:
        response = http.client.HTTPResponse(connection)
        response.begin()
        assert response.status == 413
        assert b"10,000,000 bytes, the limit max_file_bytes" in response.read()


@pytest.mark.parametrize("sizes", [[10_000_001], [6_000_000, 6_000_000]])
def test_an_undeclared_size_past_the_limit_is_refused(client, unchanged, sizes):
    body = multipart(*((f"{i}.bin", bytes(size)) for i, size in enumerate(sizes)))
    response = client.post("/api/v1/models", content=iter([body]), headers=MULTIPART)
    assert "max_file_bytes" in detail(response, 413)


def test_too_many_files_are_refused(client, unchanged):
    assert "max_archive_members" in detail(upload(client, *((f"{i}.bin", b"x") for i in range(21))), 413)


def test_a_connection_that_breaks_midway_leaves_nothing(client, url, data_dir, unchanged):
    before = files_in(data_dir)
    with begin_upload(url, multipart(("half.onnx", bytes(9_000_000)))[:5_000_000], 9_000_100, "half"):
        wait_until(lambda: files_in(data_dir) != before)
        assert client.get("/api/page/progress/half").json()["stage"] == "receiving"
    wait_until(lambda: client.get("/api/page/progress/half").json()["stage"] == "idle")


@pytest.mark.parametrize("damage", [b"", b"not a database" * 1000], ids=["emptied", "overwritten"])
def test_a_damaged_bundle_is_built_again(client, data_dir, damage):
    content = chain_bytes(20 + bool(damage))
    address = stored(client, ("net.onnx", content))
    (bundle,) = (data_dir / "bundles").glob(f"{hashlib.sha256(content).hexdigest()}.*")
    bundle.write_bytes(damage)
    assert client.get(f"{address}/graph").json()["totals"]["ops"] == 20 + bool(damage)
