import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import opscope
from opscope import loading
from opscope.ir import TensorType, Weight
from opscope.parsing.wire import encode_varint
from tests.formats.onnx.samples import TEXT_FORMS, external, model, op
from tests.support.reading import codes, document, node, read, saved, stored

NARROW = "bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float4_e2m1fn int4 uint4"
WIDE = "float16 float32 float64 int8 uint8 int16 uint16 int32 uint32 int64 uint64"
DTYPES = f"{NARROW} {WIDE}".split()


def array(values, dtype):
    return np.array(values).astype(getattr(ml_dtypes, dtype, dtype))


def weight(result, name="w"):
    return node(result, name).outputs[0].data


@pytest.mark.parametrize("dtype", DTYPES)
def test_typed_and_raw_data_decode_alike(tmp_path, dtype):
    values = [1, 2, 3] if dtype.startswith("u") else [1, -2, 3]
    raw = numpy_helper.from_array(array(values, dtype), "raw")
    typed = helper.make_tensor("typed", raw.data_type, [3], values)
    assert raw.raw_data and not typed.raw_data
    result = read(tmp_path, model(weights=[raw, typed]))
    expected = str(values if "int" in dtype else [float(value) for value in values])
    assert weight(result, "raw").preview == weight(result, "typed").preview == expected
    assert node(result, "raw").outputs[0].type == TensorType(dtype, (3,))


@pytest.mark.parametrize("dtype", [*DTYPES, "bool", "complex64"])
def test_offsets_lead_to_the_raw_bytes(tmp_path, dtype):
    counts = (7, 160, 161, 641, 20_001)
    tensors = [numpy_helper.from_array(array((np.arange(n) + n) % 5, dtype), f"weight{n}") for n in counts]
    path = saved(tmp_path, model(weights=tensors))
    result = loading.read(path)
    assert [stored(path, weight(result, tensor.name)) for tensor in tensors] == [t.raw_data for t in tensors]
    assert not result.findings


def test_offsets_in_subgraphs_constants_and_float_lists(tmp_path):
    values = np.arange(300, dtype=np.float32)
    branch = helper.make_graph([], "branch", [], [], [numpy_helper.from_array(values + 1, "inner")])
    nodes = [
        op("If", "x", "y", then_branch=branch),
        op("Constant", "", "c", "constant", value=numpy_helper.from_array(values + 2)),
    ]
    lists = [
        helper.make_tensor("floats", TensorProto.FLOAT, [300], values),
        helper.make_tensor("varints", TensorProto.INT64, [300], range(300)),
    ]
    path = saved(tmp_path, model(nodes, weights=lists))
    result = loading.read(path)
    for step, name in enumerate(["floats", "inner", "constant"]):
        assert stored(path, weight(result, name)) == (values + step).tobytes()
    assert weight(result, "varints") == Weight()


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_has_no_offsets(tmp_path, form):
    proto = model(weights=[numpy_helper.from_array(np.ones(1000, np.float32), "w")])
    assert weight(read(tmp_path, TEXT_FORMS[form](proto))) == Weight()


def test_data_of_the_wrong_size_has_no_offset(tmp_path):
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[100], raw_data=bytes(396))
    result = read(tmp_path, model(weights=[tensor]))
    assert (weight(result), codes(result)) == (Weight(), ["weight-size"])


def test_complex_and_unknown_types_open(tmp_path):
    newer = TensorProto(name="newer", data_type=99, dims=[2], raw_data=b"ab")
    result = read(tmp_path, model(weights=[numpy_helper.from_array(np.complex64([1 - 2j]), "w"), newer]))
    assert weight(result).preview == "[1.0-2.0j]"
    assert node(result, "newer").outputs[0].type == TensorType(None, (2,))
    assert weight(result, "newer").preview is None


def test_a_sparse_initializer_has_its_dense_shape(tmp_path):
    values, indices = numpy_helper.from_array(np.float32([5]), "w"), numpy_helper.from_array(np.int64([3]))
    proto = model(sparse_initializer=[helper.make_sparse_tensor(values, indices, [4, 6])])
    assert node(read(tmp_path, proto), "w").outputs[0].type == TensorType("float32", (4, 6))


@pytest.mark.parametrize(
    ("attribute", "type", "preview"),
    [
        ({"value_float": 0.1}, TensorType("float32", ()), "0.1"),
        ({"value_ints": [1, -1]}, TensorType("int64", (2,)), "[1, -1]"),
        ({"value_string": "é"}, TensorType("string", ()), '"é"'),
    ],
)
def test_constants_given_as_plain_values(tmp_path, attribute, type, preview):
    [value] = node(read(tmp_path, model([op("Constant", "", "c", "c", **attribute)])), "c").outputs
    assert (value.type, value.data.preview) == (type, preview)


def test_nothing_is_allocated_from_a_declared_size(tmp_path):
    huge = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[10**6, 10**6])
    assert document(tmp_path, model([op("MatMul", "x w", "y")], weights=[huge]))["totals"]["params"] == 10**12


def test_a_file_over_4_gib_is_read_without_its_weights(tmp_path):
    def opening(number, size):
        return encode_varint(number << 3 | 2) + encode_varint(size)

    size = 2**32 + 4
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[size // 4]).SerializeToString()
    tensor += opening(9, size)
    head = opening(5, len(tensor) + size) + tensor
    bias = numpy_helper.from_array(np.arange(100, dtype=np.float32), "bias")
    tail = model([op("Gemm", "x w bias", "y")], weights=[bias]).graph.SerializeToString()
    path = tmp_path / "large.onnx"
    with path.open("wb") as file:
        file.write(b"\x08\x0a" + opening(7, len(head) + size + len(tail)) + head)
        start = file.tell()
        file.seek(start + size)  # a hole, which takes no disk
        file.write(tail)
    try:
        result = loading.read(path)
        assert weight(result) == Weight(None, start, size)
        assert stored(path, weight(result, "bias")) == bias.raw_data
        assert opscope.load(path).to_dict()["totals"]["params"] == size // 4 + 100
    finally:
        path.unlink()


@pytest.mark.parametrize("one_file", [True, False])
def test_external_offsets_lead_to_the_bytes(tmp_path, one_file):
    arrays = {name: np.arange(start, 500, dtype=np.float32) for start, name in enumerate("abc")}
    proto = model(weights=[numpy_helper.from_array(values, name) for name, values in arrays.items()])
    path = tmp_path / "model.onnx"
    onnx.save(proto, path, save_as_external_data=True, all_tensors_to_one_file=one_file, location="w.bin")
    result = loading.read(path)
    assert all(stored(path, weight(result, name)) == values.tobytes() for name, values in arrays.items())
    assert not result.findings


def test_external_data_without_a_length_has_its_types_size(tmp_path):
    saved(tmp_path, bytes(100), "w.bin")
    result = read(tmp_path, model(weights=[external("w", 4, location="w.bin", offset=8)]))
    assert weight(result) == Weight(None, 8, 16, "w.bin")


@pytest.mark.parametrize(
    "place", [{"offset": 90}, {"length": 101}, {"length": 8}, {"offset": -4}, {"length": "all"}], ids=str
)
def test_external_data_out_of_range_is_a_finding(tmp_path, place):
    saved(tmp_path, bytes(100), "w.bin")
    result = read(tmp_path, model(weights=[external("w", 4, location="w.bin", **place)]))
    assert (weight(result), codes(result)) == (Weight(), ["external-data-out-of-range"])


def test_one_finding_lists_the_absent_of_600_files(tmp_path):
    absent = range(0, 600, 50)
    for at in set(range(600)) - set(absent):
        saved(tmp_path, bytes(4), f"w{at}.bin")
    result = read(
        tmp_path, model(weights=[external(f"w{at}", 1, location=f"w{at}.bin") for at in range(600)])
    )
    assert codes(result) == ["missing-external-data"]
    assert result.findings[0].message.split('"')[1::2] == [f"w{at}.bin" for at in absent]


@pytest.mark.parametrize(
    "location",
    ["../other.bin", "..\\other.bin", "a/../../other.bin", "ABSOLUTE", "C:\\w", "link", "up/other.bin"],
)
def test_external_data_outside_the_folder_is_never_used(tmp_path, location):
    other = saved(tmp_path, bytes(4), "other.bin")
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "link").symlink_to(other)
    (folder / "up").symlink_to(tmp_path)
    result = read(
        folder, model(weights=[external("w", 1, location=location.replace("ABSOLUTE", str(other)))])
    )
    assert (weight(result), codes(result)) == (Weight(), ["external-data-outside-folder"])


@pytest.mark.parametrize("location", ["", "a\0b", "x" * 5000, "loop"], ids=["empty", "NUL", "long", "loop"])
def test_an_impossible_location_counts_as_absent(tmp_path, location):
    (tmp_path / "loop").symlink_to("loop")
    result = read(tmp_path, model(weights=[external("w", 1, location=location)]))
    assert codes(result) == ["missing-external-data"]


def test_a_file_that_came_alone_does_not_see_its_neighbours(tmp_path):
    saved(tmp_path, bytes(4), "w.bin")
    path = saved(tmp_path, model(weights=[external("w", 1, location="w.bin")]))
    assert codes(loading.read(path, alone=True)) == ["missing-external-data"]


@pytest.mark.parametrize("form", [onnx.ModelProto.SerializeToString, *TEXT_FORMS.values()])
def test_small_constants_keep_their_exact_values(tmp_path, form):
    integers = [-(2**63), 2**63 - 1, *range(-62, 0)]
    weights = [
        numpy_helper.from_array(np.int64(integers).reshape(8, 8), "raw"),
        helper.make_tensor("typed", TensorProto.INT64, [64], integers),
        numpy_helper.from_array(np.array([True, False]), "flags"),
        numpy_helper.from_array(np.float32([0.6] * 8), "scales"),
        numpy_helper.from_array(np.int64([]), "empty"),
        numpy_helper.from_array(np.zeros(65, np.int8), "many"),
        numpy_helper.from_array(np.zeros(9, np.float32), "bias"),
    ]
    nodes = [
        op("Constant", "", "a", "tensor", value=weights[0]),
        op("Constant", "", "b", "listed", value_ints=integers),
        op("Constant", "", "c", "scalar", value_float=0.5),
    ]
    result = read(tmp_path, form(model(nodes, weights=weights)))
    assert {item.name: item.outputs[0].data.values for item in result.nodes[1:]} == {
        **dict.fromkeys(["raw", "typed", "tensor", "listed"], tuple(integers)),
        "flags": (1, 0),
        "scales": (float(np.float32(0.6)),) * 8,
        "empty": (),
        "many": None,
        "bias": None,
        "scalar": (0.5,),
    }


def test_a_filled_tensor_has_the_type_of_its_value(tmp_path):
    fill = op("ConstantOfShape", "x", "y", "fill", value=numpy_helper.from_array(np.int32([1])))
    assert node(read(tmp_path, model([fill])), "fill").outputs[0].type == TensorType("int32")
