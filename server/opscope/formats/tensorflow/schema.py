"""TensorFlow's three kinds of file, each parsed into a list of MetaGraphDefs."""

from typing import Any

from opscope.formats.tensorflow.recognition import Form
from opscope.parsing import census, wire
from opscope.parsing.schemas import message_class
from opscope.parsing.source import Source

_WEIGHTS = tuple(
    f"opscope.tensorflow.Tensor.{field}"
    for field in (
        "tensor_content",
        *(f"{kind}_val" for kind in ("float", "double", "half", "float8", "scomplex", "dcomplex")),
        *(f"{kind}_val" for kind in ("int", "int64", "uint32", "uint64", "bool", "string")),
    )
)
_SEARCHED = tuple(
    f"opscope.tensorflow.{name}"
    for name in (
        "MetaGraph",
        "Graph",
        "Graph.Library",
        "Function",
        "Node",
        "Attribute",
        "AttributeValue",
        "Tensor",
    )
)


def message(form: Form) -> Any:
    return message_class("opscope.formats.tensorflow", f"opscope.tensorflow.{form.removesuffix('Def')}")


def meta_graphs(form: Form, proto: Any) -> list[Any]:
    if form == "GraphDef":
        return [message("MetaGraphDef")(graph_def=proto)]
    return [proto] if form == "MetaGraphDef" else list(proto.meta_graphs)


def parse_binary(form: Form, source: Source, start: int = 0, end: int | None = None) -> list[Any]:
    census.check(message(form), source, start, end)
    proto = wire.parse(
        message(form), source.data, f"TensorFlow {form}", _WEIGHTS, start, end, searched=_SEARCHED
    )
    return meta_graphs(form, proto)
