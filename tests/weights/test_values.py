"""Stored values come back as they were saved, from every way that a format has of storing them."""

import gzip
import io
import json
import tracemalloc

import ml_dtypes
import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from onnx import TensorProto, helper, numpy_helper

from opscope import ReadError
from opscope.ir.stored import NoValues
from opscope.loading.opened import open_model
from opscope.pipeline import weights
from tests.formats import tflite_samples, tosa_samples
from tests.support.reading import saved


def holding(*tensors, nodes=(), sparse=()):
    nodes = nodes or [helper.make_node("Identity", ["w"], ["y"])]
    outputs = [helper.make_empty_tensor_value_info("y")]
    return helper.make_model(helper.make_graph(nodes, "g", [], outputs, tensors, sparse_initializer=sparse))


def values_of(path, name="w"):
    with open_model(path) as opened:
        return weights.array(opened.tensor(weights.named(opened.model, name, path.name)))


def summary_of(path, name="w"):
    with open_model(path) as opened:
        return weights.summary(opened, weights.named(opened.model, name, path.name))


def summary_of_array(tmp_path, array):
    return summary_of(saved(tmp_path, holding(numpy_helper.from_array(array, "w")).SerializeToString()))


NUMPY_TYPES = [
    "float32",
    "float64",
    "float16",
    "int8",
    "uint16",
    "int32",
    "int64",
    "uint64",
    "bool",
    "complex64",
]
NARROW_TYPES = ["bfloat16", "float8_e4m3fn", "float8_e5m2", "int4", "uint4", "float4_e2m1fn"]


@pytest.mark.parametrize("count", [5, 3001])
@pytest.mark.parametrize("storage", ["raw", "typed", "text"])
@pytest.mark.parametrize("dtype", NUMPY_TYPES + NARROW_TYPES)
def test_onnx_values_of_each_type_and_storage(tmp_path, dtype, storage, count):
    is_signed = not dtype.startswith(("u", "bool"))
    array = (np.arange(count) % 5 - 2 * is_signed).astype(getattr(ml_dtypes, dtype, dtype))
    tensor = numpy_helper.from_array(array, "w")
    if storage != "raw":
        tensor = helper.make_tensor("w", tensor.data_type, array.shape, array)
    model = holding(tensor)
    data = text_format.MessageToString(model).encode() if storage == "text" else model.SerializeToString()
    found = values_of(saved(tmp_path, data))
    assert found.tolist() == array.astype(found.dtype).tolist()
    assert dtype in NARROW_TYPES or found.dtype == array.dtype


def test_sparse_constant_and_gzipped_values(tmp_path):
    listed = numpy_helper.from_array(np.float32([5, 7]), "w")
    sparse = helper.make_sparse_tensor(listed, numpy_helper.from_array(np.int64([[0, 1], [1, 2]])), [2, 3])
    data = holding(sparse=[sparse]).SerializeToString()
    assert values_of(saved(tmp_path, data)).tolist() == [[0, 5, 0], [0, 0, 7]]

    constant = helper.make_node("Constant", [], ["y"], value_ints=[4, -1])
    assert values_of(saved(tmp_path, holding(nodes=[constant]).SerializeToString()), "y").tolist() == [4, -1]

    large = np.arange(5000, dtype=np.float32)
    data = gzip.compress(holding(numpy_helper.from_array(large, "w")).SerializeToString())
    assert np.array_equal(values_of(saved(tmp_path, data)), large)


def test_external_values_and_their_absence(tmp_path):
    array = np.arange(2000, dtype=np.float32)
    path = tmp_path / "net.onnx"
    onnx.save(
        holding(numpy_helper.from_array(array, "w")), path, save_as_external_data=True, location="w.bin"
    )
    assert np.array_equal(values_of(path), array)
    (tmp_path / "w.bin").unlink()
    with pytest.raises(NoValues, match=r"w\.bin.* not with the model"):
        values_of(path)


def test_external_data_never_leads_out_of_the_folder(tmp_path):
    (tmp_path / "secret").write_bytes(bytes(16))
    (tmp_path / "model").mkdir()
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[4], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="../secret")
    with pytest.raises(NoValues, match="not with the model"):
        values_of(saved(tmp_path / "model", holding(tensor).SerializeToString()))


def test_too_few_bytes_for_the_shape_is_an_error(tmp_path):
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[4], raw_data=bytes(8))
    with pytest.raises(ReadError, match="w"):
        values_of(saved(tmp_path, holding(tensor).SerializeToString()))


def test_tensorflow_fills_a_short_list_with_its_last_value(tmp_path):
    text = """node { name: "w" op: "Const" attr { key: "value" value { tensor {
        dtype: DT_FLOAT tensor_shape { dim { size: 4 } } float_val: 1 float_val: 2.5 } } } }
        node { name: "y" op: "Identity" input: "w" }"""
    assert values_of(saved(tmp_path, text.encode())).tolist() == [1, 2.5, 2.5, 2.5]


@pytest.mark.parametrize("form", [tosa_samples.binary, tosa_samples.text])
def test_tosa_values(tmp_path, form):
    data = form(tosa_samples.new_network())
    found = values_of(saved(tmp_path, data if isinstance(data, bytes) else data.encode()))
    assert (found.shape, found.tobytes()) == ((8, 2, 2, 4), tosa_samples.WEIGHT)


def test_statistics_leave_out_what_is_not_finite(tmp_path):
    found = summary_of_array(tmp_path, np.float32([0, 0, 1, 3, np.nan, np.inf, -np.inf]))
    assert found["first"] == [0, 0, 1, 3, "NaN", "Infinity", "-Infinity"]
    assert [found[key] for key in ("minimum", "maximum", "mean", "zeros", "nans", "infinities")] == [
        0,
        3,
        1,
        2,
        1,
        2,
    ]
    assert found["deviation"] == pytest.approx(np.std([0, 0, 1, 3]))
    assert sum(found["histogram"]) == 4


@pytest.mark.parametrize(
    "array", [np.float64([-1e308, 1e308]), np.zeros(0), np.float32([np.nan]), np.int64([2**63 - 1])]
)
def test_extreme_values_give_strict_json(tmp_path, array):
    found = summary_of_array(tmp_path, array)
    assert json.loads(json.dumps(found, allow_nan=False))["count"] == array.size


def test_a_large_weight_is_measured_in_a_fraction_of_its_size(tmp_path):
    array = np.random.default_rng(0).normal(3, 2, 2**24).astype(np.float32)
    path = saved(tmp_path, holding(numpy_helper.from_array(array, "w")).SerializeToString())
    tracemalloc.start()
    found = summary_of(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.nbytes / 2
    assert (found["mean"], found["deviation"]) == pytest.approx(
        (array.mean(dtype=float), array.std(dtype=float))
    )
    assert found["histogram"] == np.histogram(array.astype(float), len(found["histogram"]))[0].tolist()


def test_quantized_values_come_with_their_real_ones(tmp_path):
    stored = {"w": np.int8([[1, 2], [3, -4]]), "scale": np.float32([0.5, 2]), "zero": np.int8([1, 0])}
    node = helper.make_node("DequantizeLinear", list(stored), ["y"], axis=0)
    model = holding(*(numpy_helper.from_array(array, name) for name, array in stored.items()), nodes=[node])
    found = summary_of(saved(tmp_path, model.SerializeToString()))["quantization"]
    assert (found["scales"], found["zero_points"], found["axis"]) == ([0.5, 2], [1, 0], 0)
    assert (found["real_first"], found["real_minimum"], found["real_maximum"]) == ([0, 0.5, 6, -8], -8, 6)

    found = summary_of(saved(tmp_path, tflite_samples.convolution()), "net/conv/kernel")["quantization"]
    assert (found["real_first"][:2], found["real_maximum"]) == ([0, 0.1], 53 * 0.25)


def test_strings_are_saved_without_pickling(tmp_path):
    tensor = helper.make_tensor("w", TensorProto.STRING, [2], [b"a", b"long"])
    file = io.BytesIO()
    with open_model(saved(tmp_path, holding(tensor).SerializeToString())) as opened:
        weights.write_npy(opened.tensor(weights.named(opened.model, "w", "")), file, 2**20)
    file.seek(0)
    assert np.load(file, allow_pickle=False).tolist() == [b"a", b"long"]


def test_corpus_weights_agree_with_onnx(corpus):
    path = corpus / "onnx" / "dynamo_gpt2_external.onnx"
    expected = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
    assert len(expected) > 10
    with open_model(path) as opened:
        for name, array in expected.items():
            assert np.array_equal(weights.array(opened.tensor(weights.named(opened.model, name, ""))), array)


@pytest.mark.parametrize(
    "name", ["keras/resnet18.keras", "keras/siamese_nested.keras", "pt2/gpt4_dynamic.pt2"]
)
def test_every_weight_in_a_corpus_archive_has_values_of_its_shape(corpus, name):
    with open_model(corpus / name) as opened:
        stored = [node.outputs[0] for node in opened.model.nodes if node.kind == "weight"]
        assert stored
        for value in stored:
            array = weights.array(opened.tensor(value))
            assert array.shape == value.type.shape
            assert not value.name.endswith("moving_variance") or (array > 0).all()
