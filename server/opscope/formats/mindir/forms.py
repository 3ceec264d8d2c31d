"""Parses the binary form."""

from opscope.formats.mindir.graphs import build
from opscope.formats.mindir.recognition import ENCRYPTED
from opscope.ir import Model, ReadError
from opscope.parsing import census, wire
from opscope.parsing.schemas import message_class
from opscope.parsing.source import Source

_WEIGHTS = ("opscope.mindir.Tensor.raw_data",)
_SEARCHED = ("opscope.mindir.Graph", "opscope.mindir.Tensor")


def read(source: Source) -> Model:
    if ENCRYPTED.match(source.data[:4]):
        raise ReadError("this MindSpore file is encrypted; export the model again without enc_key")
    schema = message_class("opscope.formats.mindir", "opscope.mindir.Model")
    census.check(schema, source)
    proto = wire.parse(schema, source.data, "MindIR model", _WEIGHTS, searched=_SEARCHED)
    if not proto.HasField("graph"):
        raise ReadError("the MindIR model holds no graph, so it may be truncated")
    return build(proto, source)
