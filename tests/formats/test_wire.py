import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opscope.ir import ReadError
from opscope.parsing import wire
from opscope.parsing.schemas import message_class
from tests.support.protobuf import nested

MODEL = message_class("opscope.formats.onnx", "opscope.onnx.Model")
WEIGHTS = tuple(f"opscope.onnx.Tensor.{kind}_data" for kind in ("raw", "float"))
SEARCHED = ("opscope.onnx.Graph", "opscope.onnx.Tensor")
SIZES = st.sampled_from([0, 1, 127, 128, 639, 640, 641, 16_383, 16_384, 70_000]) | st.integers(0, 800)


def parse(data, **more):
    return wire.parse(MODEL, data, "model", WEIGHTS, **more)


@settings(max_examples=60)
@given(st.lists(SIZES, max_size=6), st.sampled_from([(), SEARCHED]))
def test_only_large_data_is_cut_and_every_offset_is_right(sizes, searched):
    whole = onnx.ModelProto(ir_version=10, doc_string="d" * 700)
    for seed, size in enumerate(sizes):
        raw = np.random.default_rng(seed).bytes(size)
        whole.graph.initializer.add(name=f"a long enough name {seed}", raw_data=raw)
    data = whole.SerializeToString()
    parsed = parse(data, searched=searched)
    assert parsed.doc_string == whole.doc_string
    for tensor, original in zip(parsed.graph.initializer, whole.graph.initializer, strict=True):
        is_large = len(original.raw_data) > wire.KEPT_BYTES
        assert (tensor.name, tensor.raw_data) == (original.name, b"" if is_large else original.raw_data)
        located = data[tensor.skipped_offset :][: tensor.skipped_length]
        assert located == (original.raw_data if is_large or searched else b"")


def test_data_in_pieces_has_no_offset():
    [tensor] = parse(nested(nested(bytes(800), 4) * 2, 7, 5)).graph.initializer
    assert (tensor.skipped_offset, tensor.float_data[:]) == (0, [])


def test_offsets_count_from_the_start_of_the_file():
    data = b"before" + nested(b"w" * 700, 7, 5, 9) + b"after"
    [tensor] = parse(data, start=6, end=len(data) - 5).graph.initializer
    assert tensor.skipped_offset == data.index(b"www")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (nested(bytes(700), 7, 5, 9)[:-1], "truncated"),
        (b"\x08\x80", "truncated"),
        (b"\x3a" + wire.encode_varint(2**63), "truncated"),
        (b"\x08\x01\x00", "damaged at byte 2"),
        (b"\x08\x01\x0b", "damaged at byte 2"),
        (b"\x3a" + b"\xff" * 11, "damaged"),
        (nested(nested(bytes(700), 5, 9)[:-1], 7) + b"\x08\x01", "damaged at byte 3"),
        (nested(b"\x0a\x05a", 7), "damaged"),
        (nested(bytes(700), 7, *(1, 5, 6) * 40, 5, 9), "nested deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(data, cause):
    with pytest.raises(ReadError, match=cause):
        parse(data)


def test_fields_stop_quietly_at_nonsense():
    assert list(wire.fields(b"\x08\x96\x01\x12\x01a\x1d1234\x07rest")) == [
        (1, wire.VARINT, 1, 3),
        (2, wire.BYTES, 5, 6),
        (3, wire.FIXED32, 7, 11),
    ]
