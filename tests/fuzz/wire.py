"""The wire skipper, against protobuf's own parser."""

from google.protobuf.message import DecodeError

from opscope.ir import ReadError
from opscope.parsing import wire
from opscope.parsing.schemas import message_class
from tests.formats.onnx.samples import rich
from tests.support.protobuf import nested

_MODEL = message_class("opscope.formats.onnx", "opscope.onnx.Model")
_WEIGHTS = ("opscope.onnx.Tensor.raw_data",)
_SEARCHED = ("opscope.onnx.Graph", "opscope.onnx.Tensor")


def seeds():
    return [rich().SerializeToString(), nested(bytes(700), 7, 5, 9), nested(bytes(700), 7, 1, 5, 6, 5, 9)]


def run(data):
    list(wire.fields(data))
    try:
        whole = _MODEL.FromString(data)
    except DecodeError:
        whole = None
    try:
        cut = wire.parse(_MODEL, data, "model", _WEIGHTS, searched=_SEARCHED)
    except ReadError:
        return
    if whole is None:
        return
    assert [node.name for node in cut.graph.node] == [node.name for node in whole.graph.node]
    for tensor, original in zip(cut.graph.initializer, whole.graph.initializer, strict=True):
        if tensor.skipped_offset:
            assert data[tensor.skipped_offset :][: tensor.skipped_length] == original.raw_data
