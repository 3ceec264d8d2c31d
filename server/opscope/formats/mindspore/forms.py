"""Decodes each container of an ANF graph."""

from typing import Any

from google.protobuf import json_format

from opscope.formats.mindspore.graph import build
from opscope.formats.mindspore.recognition import GRAPH_FIELD, wrapped_graph
from opscope.ir import Model, ReadError
from opscope.parsing import census, event_records, jsontext, wire
from opscope.parsing.assembly import Assembly
from opscope.parsing.schemas import message_class
from opscope.parsing.source import Source

_WEIGHTS = ("opscope.mindspore.Tensor.tensor_content", "opscope.mindspore.Tensor.raw_data")
_SEARCHED = tuple(f"opscope.mindspore.{name}" for name in ("Graph", "NamedValue", "Value", "Tensor"))


def _message(name: str) -> Any:
    return message_class("opscope.formats.mindspore", f"opscope.mindspore.{name}")


def read_json(source: Source) -> Model:
    document = jsontext.parse(source.text or "", "MindSpore JSON")
    document = document.get("graph") or document.get("graphDef") or document
    nodes = document.pop("node", None) if isinstance(document, dict) else None
    if not isinstance(nodes, list):
        raise ReadError('the MindSpore JSON has no list called "node"')
    assembly = Assembly("mindspore", source)
    assembly.expect_operators(len(nodes))
    graph = _message("Graph")()
    if fault := _merge(document, graph):
        raise ReadError(f"the MindSpore JSON is not a graph: {fault}")
    faults = {}
    for position, node in enumerate(nodes):
        if _merge(node, graph.node.add()):
            faults[position] = _salvage(node, graph.node[position])
        if not position % 1024:
            source.progress(position / len(nodes))
    return build(assembly, graph, faults)


def _merge(document: Any, message: Any) -> str | None:
    """Returns what is wrong, if anything."""
    if not isinstance(document, dict):
        return "an object is expected"
    try:
        json_format.ParseDict(document, message, ignore_unknown_fields=True)
    except (json_format.ParseError, TypeError, ValueError, OverflowError, SystemError) as error:
        return str(error)[:200]
    return None


def _salvage(node: Any, message: Any) -> str:
    """Keep every field and attribute that can be read, and name the rest."""
    message.Clear()
    if not isinstance(node, dict):
        return "its whole record"
    lost = []
    for key, content in node.items():
        if key == "attribute" and isinstance(content, list):
            for attribute in content:
                if _merge(attribute, message.attribute.add()):
                    lost.append(f"attribute {message.attribute.pop().name}".strip())
        elif _merge({key: content}, message):
            lost.append(key)
    return ", ".join(lost)


def read_summary(source: Source) -> Model:
    """A log's first graph. The rest of the log may be large, or still being written."""
    for start, end in event_records.record_spans(source.data):
        if any(field.number == GRAPH_FIELD for field in wire.fields(source.data, start, end)):
            return _build(source, _parse(source, "Event", "summary", start, end).graph_def)
    raise ReadError("this MindSpore summary file holds no graph; record one with collect_graph=True")


def read_binary(source: Source) -> Model:
    if wrapped_graph(source.data):
        return _build(source, _parse(source, "Model", "model").graph)
    return _build(source, _parse(source, "Graph", "graph"))


def _parse(source: Source, name: str, what: str, start: int = 0, end: int | None = None) -> Any:
    census.check(_message(name), source, start, end)
    return wire.parse(
        _message(name), source.data, f"MindSpore {what}", _WEIGHTS, start, end, searched=_SEARCHED
    )


def _build(source: Source, graph: Any) -> Model:
    assembly = Assembly("mindspore", source)
    assembly.expect_operators(len(graph.node))
    return build(assembly, graph, {})
