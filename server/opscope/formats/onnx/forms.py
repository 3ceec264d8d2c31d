"""Parses each form of ONNX into one message."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from google.protobuf import json_format

from opscope.formats.onnx.graphs import build
from opscope.formats.onnx.recognition import is_bare_graph, without_comments
from opscope.formats.record import Live, Serialised
from opscope.ir import Limits, Model, ReadError
from opscope.parsing import census, jsontext, textproto, wire
from opscope.parsing.limits import enforce
from opscope.parsing.schemas import message_class
from opscope.parsing.source import Source

_WEIGHTS = tuple(
    f"opscope.onnx.Tensor.{kind}_data"
    for kind in ("raw", "float", "double", "int32", "int64", "uint64", "string")
)
# Not nodes: walking every one would slow each model, for the few bytes in small Constants.
_SEARCHED = ("opscope.onnx.Graph", "opscope.onnx.Tensor")
_UNREAD_FIELDS = """denotation segment begin end quantization_annotation tensor_name
    quant_parameter_tensor_names initialization_binding update_binding configuration num_devices device
    device_configurations configuration_id sharding_spec pipeline_stage index_to_device_group_map sharded_dim
    axis simple_sharding num_shards"""

_SYNTAX_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|#.*|[(){}]')
_SYNTAX_CALLS = re.compile(r'"(?:[^"\\]|\\.)*+"?|#.*|(=\s*+[\w.:]++\s*+[(<])|(=>)')


def _message(name: str = "Model") -> Any:
    return message_class("opscope.formats.onnx", f"opscope.onnx.{name}")


def read_binary(source: Source) -> Model:
    is_graph = is_bare_graph(source.data)
    schema = _message("Graph" if is_graph else "Model")
    census.check(schema, source)
    proto = wire.parse(schema, source.data, "ONNX model", _WEIGHTS, searched=_SEARCHED)
    return build(_message()(graph=proto) if is_graph else proto, source)


def read_text_proto(source: Source) -> Model:
    text = source.text or ""
    is_graph = textproto.opening_fields(text)[:1] == ["node"]  # what `print(model.graph)` gives
    schema = _message("Graph" if is_graph else "Model")
    proto = textproto.parse(schema, text, "ONNX text proto", source, "raw_data")
    model = build(_message()(graph=proto) if is_graph else proto, source)
    model.findings += textproto.unknown_fields(schema, text, _UNREAD_FIELDS)
    return model


def read_json(source: Source) -> Model:
    document = jsontext.parse(without_comments(source.text or ""), "ONNX JSON")
    if "graph" not in document and "node" in document:
        document = {"graph": document}
    try:
        proto = json_format.ParseDict(document, _message()(), ignore_unknown_fields=True)
    except RecursionError:
        raise ReadError("the ONNX JSON is nested deeper than the limit of 100 levels") from None
    except (json_format.ParseError, ValueError) as error:
        cause = re.sub(r"(Failed to parse \w+ field: )+", "", str(error))
        raise ReadError(f"the ONNX JSON does not fit ONNX's schema: {cause[:200].rstrip('.')}") from None
    return build(proto, source)


def read_syntax(source: Source) -> Model:
    import onnx.parser  # takes a second, and no other form needs it

    text = textproto.without_slash_comments(source.text or "")
    _check_operators(text, source.limits)
    _check_brackets(text, source.limits)
    try:
        proto = onnx.parser.parse_model(text)
    except Exception as error:  # the native parser's failures arrive as many types
        raise _syntax_error(error, text) from None
    return build(wire.parse(_message(), proto.SerializeToString(), "ONNX model"), source)


def _check_operators(text: str, limits: Limits) -> None:
    """Before they are built. `body = g (x) => (y)` looks like one, so arrows count against."""
    if text.count("=") > limits.max_operators:
        count = 0
        for token in _SYNTAX_CALLS.finditer(text):
            count += bool(token[1]) - bool(token[2])
            enforce(limits, "max_operators", count - 1)


def _check_brackets(text: str, limits: Limits) -> None:
    """The native parser recurses once for each bracket."""
    depth = 0
    for token in _SYNTAX_BRACKETS.finditer(text):
        depth = max(0, depth + (token[0] in "({") - (token[0] in ")}"))
        enforce(limits, "max_nesting", depth)


def _is_cut_short(text: str, failing_line: int) -> bool:
    """Whether parsing failed in the last line, with brackets still open."""
    if failing_line <= text.rstrip().count("\n"):
        return False
    tokens = Counter(_SYNTAX_BRACKETS.findall(text))
    return tokens["("] + tokens["{"] > tokens[")"] + tokens["}"]


def _syntax_error(error: Exception, text: str) -> ReadError:
    detail = error.args[0] if error.args else ""
    message = detail.decode(errors="replace") if isinstance(detail, bytes) else str(error)
    place = re.search(r"\(line: (\d+)", message)
    cause = message.strip().rpartition("\n")[2][:160].rstrip(".")
    if place and _is_cut_short(text, int(place[1])):
        cause = "it ends before its brackets close, so it may be truncated"
    return ReadError(f"the ONNX text cannot be parsed: {cause}", int(place[1]) if place else None)


def serialise(live: Live, folder: Path) -> Serialised | None:
    from google.protobuf.message import EncodeError
    from onnx import ModelProto

    if not isinstance(live.model, ModelProto):
        return None
    try:
        (path := folder / "model.onnx").write_bytes(live.model.SerializeToString())
        return Serialised(path)
    except (EncodeError, ValueError) as error:
        advice = "save it with external data, and show the path"
        raise ReadError(f"protobuf cannot write this model, as happens past 2 GiB; {advice}") from error
