import struct

import pytest

from opscope import loading
from opscope.ir import Weight
from opscope.parsing.wire import encode_varint
from tests.formats.tensorflow.samples import FLOAT, binary, const, content, meta_graph, op, saved_model, shape
from tests.support.protobuf import event_file, nested
from tests.support.reading import document, node, read, saved, stored


def weight(result):
    return node(result, "w").outputs[0].data


@pytest.mark.parametrize(
    ("dtype", "data", "preview"),
    [
        ("DT_FLOAT", "float_val: 0.1", "[0.1, 0.1, 0.1]"),
        ("DT_FLOAT", "", "[0.0, 0.0, 0.0]"),
        ("DT_INT32", "int_val: [1, -2]", "[1, -2, -2]"),
        ("DT_INT32", content(struct.pack("<3i", 1, -2, 3)), "[1, -2, 3]"),
        ("DT_BOOL", "bool_val: true", "[true, true, true]"),
        ("DT_STRING", 'string_val: ["a", "é"]', '["a", "é", "é"]'),
        ("DT_HALF", "half_val: 15360", "[1.0, 1.0, 1.0]"),
        ("DT_BFLOAT16", "half_val: [16256, 49152]", "[1.0, -2.0, -2.0]"),
        ("DT_BFLOAT16", content(struct.pack("<3H", 16256, 49152, 49152)), "[1.0, -2.0, -2.0]"),
        ("DT_FLOAT8_E4M3FN", 'float8_val: "8"', "[1.0, 1.0, 1.0]"),
        ("DT_FLOAT8_E4M3FN", 'tensor_content: "8@D"', "[1.0, 2.0, 3.0]"),
        ("DT_INT4", content([1, 14, 3]), "[1, -2, 3]"),
        ("DT_QUINT8", "int_val: 200", "[200, 200, 200]"),
        ("DT_COMPLEX64", "scomplex_val: [1, 2]", "[1.0+2.0j, 1.0+2.0j, 1.0+2.0j]"),
        ("DT_VARIANT", "", None),
        ("DT_FLOAT", content(bytes(5)), None),
    ],
)
def test_previews(tmp_path, dtype, data, preview):
    text = const("w", dtype, [3], data)
    assert weight(read(tmp_path, text)).preview == weight(read(tmp_path, binary(text))).preview == preview


WRAPPINGS = {
    "GraphDef": binary,
    "SavedModel": lambda text: binary(saved_model(meta_graph(text)), "SavedModel"),
    "event file": lambda text: event_file(nested(binary(text), 4)),
}


@pytest.mark.parametrize("form", WRAPPINGS)
@pytest.mark.parametrize("count", [7, 160, 161, 5000])
def test_offsets_lead_to_the_raw_bytes(tmp_path, form, count):
    raw = struct.pack(f"<{count}f", *range(count))
    for data in (content(raw), f"float_val: {list(range(count))}"):
        path = saved(tmp_path, WRAPPINGS[form](const("w", "DT_FLOAT", [count], data)))
        assert stored(path, weight(loading.read(path))) == raw


@pytest.mark.parametrize(
    ("dtype", "data"),
    [
        ("DT_FLOAT", f"float_val: {list(range(99))}"),
        ("DT_COMPLEX64", f"scomplex_val: {list(range(100))}"),
        ("DT_INT32", f"int_val: {[2**27] * 100}"),
        ("DT_STRING", content(bytes(400))),
    ],
    ids=["partly filled", "partly filled complex", "varints", "strings"],
)
def test_data_that_is_not_the_raw_tensor_has_no_offset(tmp_path, dtype, data):
    assert weight(read(tmp_path, binary(const("w", dtype, [100], data)))) == Weight()


def test_nothing_is_allocated_from_a_declared_size(tmp_path):
    text = op("x", "Placeholder") + const("w", "DT_FLOAT", [10**6, 10**6], "float_val: 1")
    assert document(tmp_path, text + op("y", "MatMul", "x w"))["totals"]["params"] == 10**12


def test_a_variable_is_a_weight_of_the_shape_it_holds(tmp_path):
    text = op("w", "VarHandleOp", dtype=FLOAT, shape=shape(4, 3)) + op("read", "ReadVariableOp", "w")
    result = document(tmp_path, text + op("x", "Placeholder") + op("y", "MatMul", "x read"))
    assert result["totals"]["params"] == 12


def test_a_file_over_2_gib_is_read_without_its_weights(tmp_path):
    size = 2**31 + 4
    described = b"\x08\x01" + nested(b"\x08" + encode_varint(size // 4), 2, 2)
    levels = [(4, described), (8, b""), (2, nested(b"value", 1)), (5, nested(b"w", 1) + nested(b"Const", 2))]
    head = b""
    for number, before in [*levels, (1, b"")]:
        head = before + encode_varint(number << 3 | 2) + encode_varint(len(head) + size) + head
    path = saved(tmp_path, head)
    with path.open("r+b") as file:
        file.seek(len(head) + size)  # a hole, which takes no disk
        file.write(binary(op("y", "Neg", "w")))
    try:
        result = loading.read(path)
    finally:
        path.unlink()
    assert weight(result) == Weight(None, len(head), size)
    assert node(result, "y").inputs == node(result, "w").outputs


@pytest.mark.parametrize(
    ("dtype", "count", "data", "expected"),
    [
        ("DT_INT64", 64, content(struct.pack("<64q", *[-(2**63)] * 64)), (-(2**63),) * 64),
        ("DT_INT32", 40, "int_val: [1, -1]", (1, *[-1] * 39)),
        ("DT_INT32", 0, "", ()),
        ("DT_INT32", 65, "int_val: 1", None),
        ("DT_BOOL", 2, "", (0, 0)),
        ("DT_FLOAT", 8, "float_val: -0.5", (-0.5,) * 8),
        ("DT_FLOAT", 8, "float_val: -inf", None),  # no size comes from it
        ("DT_STRING", 1, 'string_val: "1"', None),
    ],
    ids=range(8),
)
def test_small_constants_keep_their_exact_values(tmp_path, dtype, count, data, expected):
    text = const("w", dtype, [count], data)
    assert weight(read(tmp_path, text)).values == weight(read(tmp_path, binary(text))).values == expected
