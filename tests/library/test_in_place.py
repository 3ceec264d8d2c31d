import io
import os
import zipfile

import pytest

from tests.pipeline import misbehaving
from tests.support.server import client_of, running_server, wait_until
from tests.support.uploads import chain_bytes, detail, files_in, stored

SAVED_MODEL = 'saved_model_schema_version: 1\nmeta_graphs { graph_def { node { name: "a" op: "NoOp" } } }'


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("private")


@pytest.fixture(scope="module")
def logs(root):
    (root / "logs").mkdir()
    (root / "logs" / "notes.txt").write_text("Not a model.")
    return root / "logs"


@pytest.fixture(scope="module")
def client(root, logs):
    (root / "broken.onnx").write_bytes(chain_bytes()[:-2000])
    arguments = [logs, root / "broken.onnx", "--workers", "1"]
    with (
        running_server(root / "data", *arguments, env=misbehaving.install(root)) as url,
        client_of(url) as client,
    ):
        yield client


def listed(client):
    return {item["name"]: item for item in client.get("/api/v1/models").json()["items"]}


def id_of(client, name):
    return wait_until(lambda: listed(client).get(name))["id"]


def test_a_named_file_is_read_when_first_asked_for_and_keeps_its_id(tmp_path):
    (path := tmp_path / "net.onnx").write_bytes(chain_bytes())
    with running_server(tmp_path / "data", path, "--workers", "1") as url, client_of(url) as client:
        item = listed(client)["net.onnx"]
        assert (item["format"], item["ops"], item["deletable"]) == (None, None, False)
        assert not files_in(tmp_path / "data")
        assert client.get("/?node=o1").headers["location"] == f"/models/{item['id']}?node=o1"
        wait_until(lambda: list((tmp_path / "data" / "bundles").iterdir()))
        assert not client.get("/models").is_redirect
        assert "read in place" in detail(client.delete(f"/api/v1/models/{item['id']}"), 403)
    with running_server(tmp_path / "data", tmp_path, "--workers", "1") as url, client_of(url) as client:
        assert client.get(f"/api/v1/models/{item['id']}/file").content == chain_bytes()


def test_new_changed_and_removed_files_are_noticed(client, logs):
    (logs / "run").mkdir()
    (path := logs / "run" / "net.onnx").write_bytes(chain_bytes(2))
    model = f"/api/page/models/{id_of(client, 'run/net.onnx')}"
    assert "notes.txt" not in listed(client)
    assert client.get(f"{model}/overview").json()["ops"] == 2
    assert listed(client)["run/net.onnx"]["ops"] == 2

    path.write_bytes(chain_bytes(4)[:50])
    assert client.get(f"{model}/details?id=o1").status_code == 200, "an open page outlives a rewrite"
    path.write_bytes(chain_bytes(4))
    assert listed(client)["run/net.onnx"]["ops"] is None
    assert client.get(f"{model}/overview").json()["ops"] == 4

    path.unlink()
    assert "run/net.onnx" not in listed(client)
    detail(client.get(f"{model}/overview"), 404)


def test_a_file_that_changes_while_it_is_read_is_not_cached(client, root, logs):
    marker = root / "pid"
    (path := logs / "slow.txt").write_text(f"{misbehaving.MARK} wait {marker}")
    model_id = id_of(client, "slow.txt")
    client.get(f"/models/{model_id}")
    try:
        wait_until(marker.exists)
        wait_until(lambda: client.get(f"/api/page/progress/{model_id}").json()["stage"] == "reading")
        before = set((root / "data" / "bundles").iterdir())
        os.utime(path, (1, 1))
    finally:
        marker.unlink(missing_ok=True)  # frees the only worker, which the other tests need
    wait_until(lambda: not any(name.startswith("scratch") for name in files_in(root / "data")))
    assert set((root / "data" / "bundles").iterdir()) == before


def test_a_saved_model_folder_is_one_model_and_links_out_of_it_are_not_followed(client, root, logs):
    (logs / "saved" / "variables").mkdir(parents=True)
    (logs / "saved" / "variables" / "index").write_text("variables")
    (logs / "saved" / "link").symlink_to(root / "broken.onnx")
    (logs / "saved" / "saved_model.pbtxt").write_text(SAVED_MODEL)
    address = f"/api/v1/models/{id_of(client, 'saved')}"
    assert client.get(f"{address}/graph").json()["format"] == "tensorflow"
    with zipfile.ZipFile(io.BytesIO(client.get(f"{address}/file").content)) as archive:
        assert archive.namelist() == ["saved/saved_model.pbtxt", "saved/variables/index"]


def test_a_name_that_is_not_unicode_opens(client, logs):
    (logs / os.fsdecode(b"caf\xe9.onnx")).write_bytes(chain_bytes())
    address = "/api/v1/models/" + id_of(client, "caf\ufffd.onnx")
    assert client.get(f"{address}/graph").json()["totals"]["ops"] == 2
    assert client.get(f"{address}/file").content == chain_bytes()


def test_no_answer_holds_a_local_path(client, root, logs):
    (logs / "fine.onnx").write_bytes(chain_bytes())
    assert detail(client.get(f"/api/v1/models/{id_of(client, 'broken.onnx')}/graph"), 422).startswith(
        "broken.onnx:"
    )
    for model_id in (id_of(client, "fine.onnx"), id_of(client, "broken.onnx")):
        for path in (
            "/models/{}",
            "/api/v1/models",
            "/api/v1/models/{}/graph",
            "/api/page/models/{}/overview",
        ):
            assert root.name not in client.get(path.format(model_id)).text


def test_pages_of_uploads_and_files_together_miss_and_repeat_nothing(client, logs):
    for number in range(4):
        (logs / f"{number}.onnx").write_bytes(chain_bytes())
        stored(client, (f"upload{number}.onnx", chain_bytes()))
    id_of(client, "3.onnx")
    whole = client.get("/api/v1/models").json()
    assert whole["total"] == len(whole["items"])
    assert [item["name"] for item in whole["items"][:3]] == ["upload3.onnx", "3.onnx", "upload2.onnx"]
    for offset in range(whole["total"] + 1):
        page = client.get("/api/v1/models", params={"limit": 3, "offset": offset}).json()
        assert page == {"items": whole["items"][offset : offset + 3], "total": whole["total"]}
