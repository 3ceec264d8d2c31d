"""Tells MindSpore's graphs from all other files. Any file may be asked about, so this imports little."""

import re
from itertools import islice

from opscope.parsing import event_records, jsontext, wire
from opscope.parsing.source import Source

GRAPH_FIELD = 4  # of both a model and an event
_VERSION = re.compile(rb"MindSpore\.Event:", re.I)
_OWN_KEYS = "outputType|output_type|constVals|const_vals|fullName|full_name"


def is_json(source: Source) -> bool:
    text = source.text or ""
    if jsontext.is_object_with(text, _OWN_KEYS):
        return jsontext.is_object_with(text, "node|parameters|constVals|const_vals")
    # ONNX has `opType` too, but neither scopes nor kinds of edge.
    return jsontext.is_object_with(text, "opType|op_type") and (
        jsontext.is_object_with(text, "scope") or '"DATA_EDGE"' in text[:4096]
    )


def is_summary(source: Source) -> bool:
    return event_records.looks_like_records(source.data) and bool(_VERSION.search(source.data[:64]))


def wrapped_graph(data: wire.Data) -> tuple[int, int] | None:
    """Where a ModelProto's graph lies."""
    for field in islice(wire.fields(data), 4) if data[:1] == b"\x08" else ():
        if (field.number, field.kind) == (GRAPH_FIELD, wire.BYTES):
            return field.start, field.end
    return None


def is_binary(source: Source) -> bool:
    data = source.data
    start, end = wrapped_graph(data) or (0, len(data))
    return any(
        (field.number, field.kind) == (1, wire.BYTES) and _is_node(data, field)
        for field in islice(wire.fields(data, start, end), 4)
    )


def _is_node(data: wire.Data, node: wire.Field) -> bool:
    """An ANF node starts with an input record or a serial number, where TensorFlow's has a name."""
    first = next(wire.fields(data, node.start, node.end), None)
    if first is None or first.kind != wire.BYTES:
        return False
    if first.number == 2:
        return data[first.start : min(first.end, first.start + 20)].isdigit()
    inner = list(islice(wire.fields(data, first.start, first.end), 3))
    shape = [(field.number, field.kind) for field in inner]
    is_input = shape in ([(1, wire.BYTES)], [(1, wire.BYTES), (2, wire.VARINT)])
    return first.number == 1 and is_input and inner[-1].end == first.end
