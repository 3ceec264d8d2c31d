"""Tells each form of ONNX from all other files. Any file may be asked about, so this imports little."""

import re
from itertools import islice

from opscope.parsing import textproto, wire
from opscope.parsing.source import Source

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


def without_comments(text: str) -> str:
    return _HASH_COMMENTS.sub("", textproto.without_slash_comments(text))


def _opening(source: Source) -> str:
    return without_comments((source.text or "")[:_OPENING_CHARACTERS])


def is_json(source: Source) -> bool:
    opening = _opening(source)
    return opening.lstrip()[:1] == "{" and bool(_JSON_GRAPH.search(opening) and _JSON_MARKS.search(opening))


def is_syntax(source: Source) -> bool:
    opening = _opening(source)
    return bool(_SYNTAX_HEADER.match(opening) or _SYNTAX_GRAPH.match(opening))
