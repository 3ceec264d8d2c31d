import io
import json
import subprocess

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import opscope
from tests.support.server import COMMAND, client_of, environment, running_server
from tests.support.uploads import detail, stored

KERNEL = np.arange(6, dtype=np.float32).reshape(2, 3)
NAME = 'dense/"ker\nnel"'


def dense():
    ends = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy"]
    node = helper.make_node("MatMul", ["x", NAME], ["y"], "dense")
    graph = helper.make_graph([node], "g", ends[:1], ends[1:], [numpy_helper.from_array(KERNEL, NAME)])
    return helper.make_model(graph).SerializeToString()


@pytest.fixture
def run(tmp_path):
    (tmp_path / "net.onnx").write_bytes(dense())
    return lambda *args: subprocess.run(
        [*COMMAND, "weights", "net.onnx", *args],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=environment(),
    )


def test_the_command_lists_summarises_and_saves(run, tmp_path):
    (listed,) = json.loads(run("--json").stdout)["weights"]
    assert (listed["name"], listed["shape"]) == (NAME, [2, 3])
    assert ["Mean", "2.5"] in [line.split() for line in run(listed["id"]).stdout.splitlines()]
    assert run(NAME, "-o", "kernel.npy").returncode == 0
    assert np.array_equal(np.load(tmp_path / "kernel.npy"), KERNEL)


def test_the_command_suggests_names_and_never_writes_over_the_model(run, tmp_path):
    missed = run("KER")
    assert (missed.returncode, "these names contain it" in missed.stderr) == (2, True)
    assert run(NAME, "-o", "net.onnx").returncode == 2
    assert (tmp_path / "net.onnx").read_bytes() == dense()


def test_the_routes(run, tmp_path):
    (listed,) = json.loads(run("--json").stdout)["weights"]
    with running_server(tmp_path / "data", "--workers", "1") as url, client_of(url) as client:
        model = stored(client, ("net.onnx", dense()))
        assert client.get(f"{model}/weights/{listed['id']}").json()["maximum"] == 5
        saved = client.get(f"{model}/weights/{listed['id']}/npy")
        assert np.array_equal(np.load(io.BytesIO(saved.content)), KERNEL)
        assert saved.headers["content-disposition"] == 'attachment; filename="dense_ker_nel.npy"'
        assert "no weight" in detail(client.get(f"{model}/weights/nothing"), 404)


def test_python_gives_what_the_command_does(run, tmp_path):
    model = opscope.load(tmp_path / "net.onnx")
    assert model.weight(NAME) == json.loads(run(NAME, "--json").stdout)
    assert model.weight(NAME)["mean"] == 2.5
    with pytest.raises(opscope.ReadError, match="no weight has the name"):
        model.weight("bias")
