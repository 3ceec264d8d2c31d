import io
import json
import zipfile
from contextlib import suppress

import numpy as np
import onnx
import psutil
import pytest

from tests.run import nets
from tests.support.accounts import new_account
from tests.support.server import client_of, running_server, server_process, wait_until
from tests.support.uploads import detail, upload


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with server_process(tmp_path_factory.mktemp("data"), "--workers=1") as server:
        yield server


@pytest.fixture(scope="module")
def client(server):
    with client_of(server.url) as client:
        yield client


def model_of(client, path):
    return upload(client, (path.name, path.read_bytes())).raise_for_status().json()["id"]


def runs_of(server):
    found = []
    for child in psutil.Process(server.process.pid).children():
        with suppress(psutil.NoSuchProcess):  # it ended after it was listed
            found += [child] * ("opscope.pipeline.runs.child" in child.cmdline())
    return found


def test_a_part_is_cut_and_saved_with_the_inputs_that_were_sent(client, encoder):
    path = f"/api/v1/models/{model_of(client, encoder)}"
    part = onnx.load_from_string(client.get(f"{path}/cut", params={"from": "z0", "to": "sq0"}).content)
    assert [node.op_type for node in part.graph.node] == ["Sub", "Pow"]
    assert "no scope" in detail(client.get(f"{path}/cut", params={"scope": "absent"}), 422)
    np.savez(body := io.BytesIO(), ids=[[7, 8, 9]])
    answer = client.post(f"{path}/run/case", params={"scope": "o0"}, content=body.getvalue())
    with zipfile.ZipFile(io.BytesIO(answer.content)) as case:
        sent = onnx.load_tensor_from_string(case.read("test_data_set_0/input_0.pb"))
    assert onnx.numpy_helper.to_array(sent).tolist() == [[7, 8, 9]]


def test_inputs_can_come_in_several_files(client, encoder):
    files = []
    for name, values in (("mask", [[1, 0]]), ("ids", [[7, 8]])):
        np.save(content := io.BytesIO(), values)
        files.append(("file", (f"{name}.npy", content.getvalue())))
    answer = client.post(f"/api/v1/models/{model_of(client, encoder)}/run", files=files).raise_for_status()
    assert [(each["source"], each["maximum"]) for each in answer.json()["inputs"]] == [
        ("given", 8),
        ("given", 1),
    ]


def test_a_crash_fails_that_run_alone_and_hanging_up_ends_one(server, client, tmp_path):
    path = f"/api/page/models/{model_of(client, nets.endless(tmp_path))}/run"
    for crashes in (True, False):
        with client.stream("POST", path) as answer:
            lines = answer.iter_lines()
            assert "done" in json.loads(next(lines))
            wait_until(lambda: runs_of(server))
            if crashes:
                runs_of(server)[0].kill()
                assert "was killed" in json.loads([*lines][-1])["error"]
        wait_until(lambda: not runs_of(server))
    a, b = (
        model_of(
            client, nets.write(tmp_path / f"{op}.onnx", f"g (float[9] x) => (float[9] y) {{ y = {op}(x) }}")
        )
        for op in ("Abs", "Relu")
    )
    assert client.post(f"/api/v1/models/{a}/run/diff/{b}").json()["culprits"][0]["op"] == "Relu"


def test_with_sign_in_nothing_runs_until_the_operator_allows_it(tmp_path, encoder):
    token = new_account(tmp_path, "ada", "--admin")
    with running_server(tmp_path, "--auth", "--workers=1") as url, client_of(url) as client:
        client.headers["Authorization"] = f"Bearer {token}"
        project = client.post("/api/v1/projects", json={"name": "p"}).json()["id"]
        files = {"file": ("m.onnx", encoder.read_bytes())}
        id = client.post("/api/v1/models", params={"project": project}, files=files).json()["id"]
        for path in (f"v1/models/{id}/run", f"v1/models/{id}/run/case", f"page/models/{id}/run"):
            assert "--allow-run" in detail(client.post(f"/api/{path}"), 403)
        assert client.post(f"/api/v1/models/{id}/run/diff/{id}").status_code == 403
