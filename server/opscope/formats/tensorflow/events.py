"""Event files, as TensorFlow and PyTorch write them for TensorBoard."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from opscope.formats.tensorflow import schema
from opscope.formats.tensorflow.models import build
from opscope.formats.tensorflow.recognition import Form
from opscope.ir import Finding, Model, ReadError
from opscope.parsing import event_records, text, wire
from opscope.parsing.source import Source

_Logged = tuple[Form | Literal["Keras"], wire.Field]

_GRAPH_DEF, _SUMMARY, _META_GRAPH_DEF = 4, 5, 9
_TRACE_PLUGINS = {b"graph_run_metadata", b"graph_run_metadata_graph"}
_KERAS_PLUGIN = b"graph_keras_model"


def read(source: Source) -> Model:
    data = source.data
    graphs: list[_Logged] = []
    damage = None
    try:
        for start, end in event_records.record_spans(data):
            graphs += _graphs(data, start, end)
    except ReadError as error:
        if not graphs:
            raise
        damage = error.cause
    if not graphs:
        raise ReadError("the event file holds no graph. Choose the log that the graph was written to")
    # Keras 2 logs its layers beside the graph of operators. Keras 3 logs only the layers.
    graphs = [graph for graph in graphs if graph[0] != "Keras"] or graphs
    form, last = graphs[-1]
    if form == "Keras":
        model = _keras_model(source, last)
    else:
        model = build(schema.parse_binary(form, source, last.start, last.end), "Event file", source)
    # A MetaGraphDef repeats the GraphDef before it.
    if len({field.end - field.start for kind, field in graphs if kind != "MetaGraphDef"}) > 1:
        model.findings.append(
            Finding("several-graphs", "info", "The log holds several graphs. This is its last.")
        )
    if damage:
        model.findings.append(Finding("damaged-log", "info", f"After this graph, {damage}."))
    return model


def _keras_model(source: Source, configuration: wire.Field) -> Model:
    from opscope.formats.keras.forms import read_json  # most logs do not need it

    data = source.data[configuration.start : configuration.end]
    model = read_json(replace(source, data=data, text=text.decode(data, source.limits)))
    model.metadata["Saved as"] = "Event file"
    return model


def _graphs(data: wire.Data, start: int, end: int) -> Iterator[_Logged]:
    for field in wire.fields(data, start, end):
        if field.kind != wire.BYTES or not field.start < field.end <= end:
            continue
        if field.number == _GRAPH_DEF:
            yield "GraphDef", field
        elif field.number == _META_GRAPH_DEF:
            yield "MetaGraphDef", field
        elif field.number == _SUMMARY:
            yield from (graph for graph in _summary_graphs(data, field) if graph[1].end <= field.end)


def _summary_graphs(data: wire.Data, summary: wire.Field) -> Iterator[_Logged]:
    """A string tensor holds Keras's JSON, or the RunMetadata of `tf.summary.trace_export`."""
    for value in wire.inside(data, summary, 1):
        names = wire.inside(data, value, 9, 1, 1)  # metadata.plugin_data.plugin_name
        plugins = {data[name.start : min(name.end, name.start + 64)] for name in names}
        if plugins & _TRACE_PLUGINS:
            # tensor.string_val.function_graphs.pre_optimization_graph
            yield from (("GraphDef", graph) for graph in wire.inside(data, value, 8, 8, 4, 2))
        elif _KERAS_PLUGIN in plugins:
            yield from (("Keras", string) for string in wire.inside(data, value, 8, 8))
