"""Event files, as TensorFlow and PyTorch write them for TensorBoard."""

from collections.abc import Iterator

from opscope.ir import Finding, Model, ReadError
from opscope.readers import records, wire
from opscope.readers.source import Source
from opscope.readers.tensorflow import schema
from opscope.readers.tensorflow.models import build
from opscope.readers.tensorflow.schema import Form

_GRAPH_DEF, _SUMMARY, _META_GRAPH_DEF = 4, 5, 9
_TRACE_PLUGINS = (b"graph_run_metadata", b"graph_run_metadata_graph")


def is_event_file(source: Source) -> bool:
    head = source.data[:96]
    # An event starts with its time, which a record of training data does not.
    is_event = b"brain.Event:" in head or (head[12:13] == b"\x09" and b".Event:" not in head)
    return is_event and records.looks_like_records(head)


def read(source: Source) -> Model:
    data = source.data
    graphs: list[tuple[Form, wire.Field]] = []
    damage = None
    try:
        for start, end in records.record_spans(data):
            graphs += _graphs(data, start, end)
    except ReadError as error:
        if not graphs:
            raise
        damage = error.cause
    if not graphs:
        raise ReadError("the event file holds no graph. Choose the log that the graph was written to")
    form, last = graphs[-1]
    model = build(schema.parse_binary(form, data, last.start, last.end), "Event file", source)
    # A MetaGraphDef repeats the GraphDef before it.
    if len({field.end - field.start for kind, field in graphs if kind == "GraphDef"}) > 1:
        model.findings.append(
            Finding("several-graphs", "info", "The log holds several graphs. This is its last.")
        )
    if damage:
        model.findings.append(Finding("damaged-log", "info", f"After this graph, {damage}."))
    return model


def _graphs(data: wire.Data, start: int, end: int) -> Iterator[tuple[Form, wire.Field]]:
    for field in wire.fields(data, start, end):
        if field.kind != wire.BYTES or not field.start < field.end <= end:
            continue
        if field.number == _GRAPH_DEF:
            yield "GraphDef", field
        elif field.number == _META_GRAPH_DEF:
            yield "MetaGraphDef", field
        elif field.number == _SUMMARY:
            yield from (("GraphDef", graph) for graph in _traced_graphs(data, field))


def _traced_graphs(data: wire.Data, summary: wire.Field) -> Iterator[wire.Field]:
    """`tf.summary.trace_export` puts a RunMetadata in a summary's string tensor."""
    for value in wire.inside(data, summary, 1):
        plugins = wire.inside(data, value, 9, 1, 1)  # metadata.plugin_data.plugin_name
        if any(data[name.start : name.end] in _TRACE_PLUGINS for name in plugins):
            # tensor.string_val.function_graphs.pre_optimization_graph
            yield from (graph for graph in wire.inside(data, value, 8, 8, 4, 2) if graph.end <= value.end)
