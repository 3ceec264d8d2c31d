"""MindIR, the form that `mindspore.export` writes."""

import re

from opscope.formats.mindir.graphs import build
from opscope.ir import Model, ReadError
from opscope.parsing import census, wire
from opscope.parsing.schemas import message_class
from opscope.parsing.source import Reader, Source

_WEIGHTS = ("opscope.mindir.Tensor.raw_data",)
_SEARCHED = ("opscope.mindir.Graph", "opscope.mindir.Tensor")
# A version as text, then the producer. ONNX has a number there, even when MindSpore wrote it.
_START = re.compile(rb"\n[\x01-\x10][0-9][0-9.]*\x12|\n\0\x12\tMindSpore")
_ENCRYPTED = re.compile(rb"[\xd8-\xda]\x5e\x3a\x7f")  # one for each cipher


def _recognises(source: Source) -> bool:
    head = source.data[:32]
    return bool(_START.match(head) or _ENCRYPTED.match(head))


def _read(source: Source) -> Model:
    if _ENCRYPTED.match(source.data[:4]):
        raise ReadError("this MindSpore file is encrypted; export the model again without enc_key")
    schema = message_class("mindir", "opscope.mindir.Model")
    census.check(schema, source)
    proto = wire.parse(schema, source.data, "MindIR model", _WEIGHTS, searched=_SEARCHED)
    if not proto.HasField("graph"):
        raise ReadError("the MindIR model holds no graph, so it may be truncated")
    return build(proto, source)


READERS = (Reader("MindIR", _recognises, _read),)
