"""Recognises each form of ONNX and parses it into one message."""

import re
from collections import Counter
from itertools import islice
from typing import Any

from google.protobuf import json_format

from opscope.formats.onnx.graphs import build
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
_GRAPH, _PRODUCER = 7, 2
_NUMBER_FIELDS = {1, 5}  # of a model; all others are strings or messages
_OPENING_CHARACTERS = 2**16
_OPERATOR_TYPE = re.compile(rb"(?![CGT]PU)[A-Z]\w*")

# MindSpore's JSON has a graph too, but there an operand is an object and a type is a `DT_` name.
_JSON_GRAPH = re.compile(r'"graph"\s*:\s*\{|"op_?[tT]ype"\s*:')
_JSON_MARKS = re.compile(
    r'"(?:in|out)put"\s*:\s*\[\s*"|"(?:opset_?import|initializer)"\s*:|"elem_?type"\s*:\s*"?(?!DT_)\w',
    re.IGNORECASE,
)
_SYNTAX_HEADER = re.compile(r"\s*<[^<>]*\b(?:ir_version|opset_import)\s*:")
_SYNTAX_GRAPH = re.compile(r'\s*+(?:[\w.]++|"[^"\n]*+")\s*+\([^=]*\)\s*=>\s*\(')
_HASH_COMMENTS = re.compile(r"^[ \t]*+#.*", re.MULTILINE)
_SYNTAX_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|#.*|[(){}]')
_SYNTAX_CALLS = re.compile(r'"(?:[^"\\]|\\.)*+"?|#.*|(=\s*+[\w.:]++\s*+[(<])|(=>)')


def _message(name: str = "Model") -> Any:
    return message_class("onnx", f"opscope.onnx.{name}")


def is_bare_graph(data: wire.Data) -> bool:
    """A graph saved without its model. Where its nodes have an operator type, TensorFlow's have a device."""
    first = wire.inside(data, wire.Field(0, wire.BYTES, 0, len(data)), 1, among=1)
    texts = {
        field.number: data[field.start : min(field.end, field.start + 64)]
        for node in first
        for field in islice(wire.fields(data, node.start, node.end), 64)
    }
    # A MetaGraphDef has a tag there, after a list of operators where a node has its output's name.
    return texts.get(2, b"")[:1] > b" " and bool(_OPERATOR_TYPE.fullmatch(texts.get(4, b"")))


def is_binary(source: Source) -> bool:
    """Parsing proves nothing, since most protobuf parses as most schemas: look for the graph."""
    data = source.data
    if is_bare_graph(data):
        return True
    versioned = data[:1] == b"\x08"
    has_producer = False
    for field in islice(wire.fields(data), 64):
        if field.kind != (wire.VARINT if field.number in _NUMBER_FIELDS else wire.BYTES):
            return False
        if field.number == _GRAPH:
            # Without the version first, text that starts with a colon would look like a graph.
            return versioned or (source.text is None and data[field.start : field.start + 1] == b"\n")
        if field.number == _PRODUCER:
            has_producer = data[field.start : field.start + 2].isalpha()
    return versioned and has_producer


def read_binary(source: Source) -> Model:
    is_graph = is_bare_graph(source.data)
    schema = _message("Graph" if is_graph else "Model")
    census.check(schema, source)
    proto = wire.parse(schema, source.data, "ONNX model", _WEIGHTS, searched=_SEARCHED)
    return build(_message()(graph=proto) if is_graph else proto, source)


def is_text_proto(source: Source) -> bool:
    names = textproto.opening_fields(source.text or "")
    if not names or _opening(source).lstrip().startswith(("<", "{")):
        return False
    if names[0] in ("ir_version", "opset_import", "producer_name"):
        return True
    # MindSpore's nodes have an op_type too, but no list of outputs.
    return (
        names[0] in ("graph", "node") and {"op_type", "output"} <= set(names) and "output_type" not in names
    )


def read_text_proto(source: Source) -> Model:
    text = source.text or ""
    is_graph = textproto.opening_fields(text)[:1] == ["node"]  # what `print(model.graph)` gives
    schema = _message("Graph" if is_graph else "Model")
    proto = textproto.parse(schema, text, "ONNX text proto", source, "raw_data")
    model = build(_message()(graph=proto) if is_graph else proto, source)
    model.findings += textproto.unknown_fields(schema, text, _UNREAD_FIELDS)
    return model


def _without_comments(text: str) -> str:
    return _HASH_COMMENTS.sub("", textproto.without_slash_comments(text))


def _opening(source: Source) -> str:
    return _without_comments((source.text or "")[:_OPENING_CHARACTERS])


def is_json(source: Source) -> bool:
    opening = _opening(source)
    return opening.lstrip()[:1] == "{" and bool(_JSON_GRAPH.search(opening) and _JSON_MARKS.search(opening))


def read_json(source: Source) -> Model:
    document = jsontext.parse(_without_comments(source.text or ""), "ONNX JSON")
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


def is_syntax(source: Source) -> bool:
    opening = _opening(source)
    return bool(_SYNTAX_HEADER.match(opening) or _SYNTAX_GRAPH.match(opening))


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
