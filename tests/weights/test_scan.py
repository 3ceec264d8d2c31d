"""What `check` learns from the stored values."""

import gzip
import json
import struct
import subprocess
import tracemalloc
import zipfile

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import opscope
from opscope.loading.opened import open_model
from tests.analysis.nets import parsed
from tests.formats import tflite_samples as lite
from tests.formats.tensorflow import samples as tensorflow
from tests.support.reading import saved
from tests.support.server import COMMAND, client_of, environment, running_server
from tests.support.uploads import stored

NAN = float("nan")


def holding(net, **arrays):
    proto = parsed(f"net {net}")
    proto.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in arrays.items())
    return proto


def with_nan(dtype=np.float32, size=20):
    kernel = np.ones((size, size), dtype)
    kernel[3, 7] = NAN
    name = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(kernel.dtype)).lower()
    return holding(
        f"({name}[1, {size}] x) => (y) {{ a = MatMul (x, w) y = Add (a, b) }}", w=kernel, b=kernel[0]
    )


def found(tmp_path, content):
    content = content.SerializeToString() if isinstance(content, onnx.ModelProto) else content
    return [
        f"{f['severity']} {f['code']}: {f['message']}"
        for f in opscope.load(saved(tmp_path, content)).check()["findings"]
    ]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, ml_dtypes.bfloat16])
def test_nan_in_a_weight_is_an_error(tmp_path, dtype):
    assert found(tmp_path, with_nan(dtype)) == [
        'error nan-weight: "w" has NaN in 1 of 400 values, first at [3, 7].'
    ]


@pytest.mark.parametrize(
    ("body", "values", "expected"),
    [
        ("y = Add (x, k)", [-np.inf, 0], []),
        ("y = Add (x, k)", [NAN], ["error nan-weight"]),
        ("y = Mul (x, k)", NAN, ["error nan-weight"]),
        ("t = Transpose (k) y = MatMul (x, t)", [[NAN, 1]], ["error nan-weight"]),
        ("y = Where (c, x, k)", NAN, []),
        ("s = Shape (x) f = Expand (k, s) y = Where (c, f, x)", NAN, []),
        ("f = Mul (x, k) y = Where (c, f, x)", NAN, []),
        ("y = Where (c, x, k)", [NAN, 1], ["warning nan-weight"]),
        ("a = MatMul (x, k) y = Where (c, a, x)", [[NAN, 1], [1, 1]], ["error nan-weight"]),
        ("y = Relu (x)", [NAN, 1], ["warning unused-weight"]),
    ],
)
def test_only_nan_that_is_computed_with_is_a_fault(tmp_path, body, values, expected):
    net = f"(float[2, 2] x) => (y, c) {{ c = Less (x, x) {body} }}"
    assert [
        line.partition(":")[0] for line in found(tmp_path, holding(net, k=np.float32(values)))
    ] == expected


def test_a_large_external_weight_is_searched_in_a_fraction_of_its_size(tmp_path):
    onnx.save(with_nan(size=4096), tmp_path / "net.onnx", save_as_external_data=True, location="net.data")
    model = opscope.load(tmp_path / "net.onnx")
    model.summary()
    tracemalloc.start()
    errors = model.check()["errors"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert errors == 1 and peak < 4096 * 4096


def test_a_compressed_model_is_searched_as_it_unpacks(tmp_path):
    assert found(tmp_path, gzip.compress(with_nan().SerializeToString())) == found(tmp_path, with_nan()) != []


def test_a_file_that_changed_after_loading_is_not_passed_as_clean(tmp_path):
    path = saved(tmp_path, with_nan().SerializeToString())
    model = opscope.load(path)
    path.write_bytes(with_nan(size=9).SerializeToString())
    assert [(f["severity"], f["code"]) for f in model.check()["findings"]] == [("warning", "unread-weights")]


@pytest.mark.parametrize(("last", "errors"), [(99, 0), (100, 1)])
def test_a_long_stored_list_of_indices(tmp_path, last, errors):
    proto = holding("(float[100, 4] x) => (y) { y = Gather (x, k) }", k=np.int64([*range(80), last]))
    assert (
        found(tmp_path, proto)
        == ["error index-out-of-range: Index 100 lies outside axis 0 of [100, 4]."] * errors
    )


def lite_model(code, operand, buffer, result=(3,)):
    tensors = [lite.tensor("x", 3), operand, lite.tensor("y", *result)]
    graph = lite.subgraph(tensors, [0], [2], [lite.operator(0, [0, 1], [2])])
    return lite.model([lite.code(code)], [graph], [{0: buffer}])


def test_tflite(tmp_path):
    gather, int32 = 36, 2
    nan = lite_model(lite.ADD, lite.tensor("k", 3, buffer=1), struct.pack("3f", 1, NAN, 1))
    assert found(tmp_path, nan) == ['error nan-weight: "k" has NaN in 1 of 3 values, first at [1].']
    index = lite_model(gather, lite.tensor("k", 3, type=int32, buffer=1), struct.pack("3i", 0, 1, 3))
    assert found(tmp_path, index) == ["error index-out-of-range: Index 3 lies outside axis 0 of [3]."]
    for axis, expected in (
        (0, []),
        (1, ['error quantization-mismatch: "k" has 2 scales, but its axis 1 has 3 channels.']),
    ):
        kernel = lite.tensor("k", 2, 3, type=lite.INT8, buffer=1, more=lite.quantized([1, 2], [0, 0], axis))
        assert found(tmp_path, lite_model(lite.ADD, kernel, bytes(6), (2, 3))) == expected


def test_tensorflow(tmp_path):
    x = tensorflow.op("x", "Placeholder", dtype="type: DT_FLOAT", shape=tensorflow.shape(3))
    nan = tensorflow.const("k", "DT_FLOAT", [3], "float_val: 1 float_val: nan") + tensorflow.op(
        "y", "Mul", "x k"
    )
    assert found(tmp_path, (x + nan).encode()) == [
        'error nan-weight: "k" has NaN in 2 of 3 values, first at [1].'
    ]
    index = tensorflow.const("k", "DT_INT32", [], "int_val: -1") + tensorflow.op("y", "Gather", "x k")
    assert found(tmp_path, (x + index).encode()) == [
        "error index-out-of-range: Index -1 lies outside axis 0 of [3]."
    ]


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("name", ["keras/siamese_nested.keras", "pt2/gpt4_dynamic.pt2"])
def test_archives(corpus, tmp_path, name, compression):
    with open_model(corpus / name) as opened:
        weights = [opened.tensor(node.outputs[0]) for node in opened.model.nodes if node.kind == "weight"]
        victim = next(each for each in weights if each.dtype == "float32" and len(each.shape) > 1)
        start = next(victim.chunks())[:4].tobytes()
    with (
        zipfile.ZipFile(corpus / name) as source,
        zipfile.ZipFile(tmp_path / "m", "w", compression) as target,
    ):
        for member in source.namelist():
            target.writestr(member, source.read(member).replace(start, struct.pack("f", NAN) + start[4:]))
    findings = opscope.load(tmp_path / "m").check()["findings"]
    assert [f["code"] for f in findings if victim.name in f["message"]] == ["nan-weight"]


def test_the_command_the_api_and_python_agree(tmp_path):
    path = saved(tmp_path, with_nan().SerializeToString())
    ran = subprocess.run([*COMMAND, "check", path, "--json"], capture_output=True, env=environment())
    expected = opscope.load(path).check()
    assert (ran.returncode, json.loads(ran.stdout), expected["errors"]) == (1, expected, 1)
    with running_server(tmp_path / "data", "--workers", "1") as url, client_of(url) as client:
        model = stored(client, ("net.onnx", path.read_bytes()))
        page = model.replace("/v1/", "/page/")
        assert client.get(f"{page}/analysis").json()["errors"] == 0
        assert client.get(f"{page}/scan").json() is True
        assert client.get(f"{page}/analysis").json()["errors"] == 1
        assert client.get(f"{model}/check").json() == expected
