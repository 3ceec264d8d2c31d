"""All that the first picture needs, in one answer."""

import numpy as np

from opscope.bundle.documents.graph_json import main_first
from opscope.bundle.page_types import NoiseName, Overview, Terminals
from opscope.bundle.query.boxes import box, link
from opscope.bundle.query.first_view import first_view
from opscope.bundle.query.hiding import SMALL_MODEL, SWITCHES
from opscope.bundle.query.places import locate, root_of
from opscope.bundle.query.scope_views import scope_view
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.columns import KINDS
from opscope.bundle.storage.frames import Frame, Place
from opscope.structure.tree import Noise

_MAX_TERMINALS = 50


def overview(visible: Visible, switches: tuple[NoiseName, ...]) -> Overview:
    tables = visible.tables
    header = tables.header
    graphs = [
        link(visible, root_of(visible, Frame(graph))) for graph in main_first(header.main, len(header.graphs))
    ]
    small = bool(visible.shown.sum() <= SMALL_MODEL)
    scopes, unframed = first_view(graphs[0]["id"], lambda id: scope_view(visible, locate(visible, id)), small)
    noisy = np.bincount(tables.columns.noise[~tables.folded], minlength=len(Noise))
    return {
        "format": header.format,
        "format_title": header.saved_as or tables.format.title,
        "has_documentation": tables.format.operators().has_documentation,
        "provenance": header.provenance,
        "provenance_reason": header.provenance_reason,
        "architecture": header.architecture,
        "ops": header.ops,
        "params": header.params,
        "unknown_weights": int(tables.columns.unknown_weights.sum()),
        "metadata": list(header.metadata.items()),
        "findings": header.findings,
        "graphs": graphs,
        "terminals": terminals(visible),
        "noise": [(name, noisy.item(noise)) for name, noise in SWITCHES.items()],
        "hide": list(switches),
        "open": [scope["id"] for scope in scopes[1:]],
        "unframed": unframed,
        "scopes": scopes,
    }


def terminals(visible: Visible) -> Terminals:
    tables = visible.tables
    columns, frame = tables.columns, Frame(tables.header.main)
    is_placeholder = np.array([meaning.role == "input" for meaning in tables.meanings], bool)
    drawn = (columns.graph == frame.graph) & visible.shown
    inputs = np.flatnonzero(drawn & ((columns.kind == KINDS.index("input")) | is_placeholder[columns.op]))
    outputs = np.flatnonzero(drawn & (columns.kind == KINDS.index("output")))
    first_inputs, first_outputs = (
        [box(visible, Place(frame, False, node)) for node in nodes[:_MAX_TERMINALS].tolist()]
        for nodes in (inputs, outputs)
    )
    return {
        "inputs": first_inputs,
        "outputs": first_outputs,
        "more_inputs": len(inputs) - len(first_inputs),
        "more_outputs": len(outputs) - len(first_outputs),
    }
