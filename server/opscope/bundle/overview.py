"""All that the first picture needs, in one answer."""

import numpy as np

from opscope.bundle.boxes import link
from opscope.bundle.first_view import first_view
from opscope.bundle.frames import Frame
from opscope.bundle.graph_json import main_first
from opscope.bundle.hiding import SMALL_MODEL, SWITCHES
from opscope.bundle.places import locate, root_of
from opscope.bundle.scope_views import scope_view
from opscope.bundle.views import NoiseName, Overview
from opscope.bundle.visible import Visible
from opscope.structure.tree import Noise


def overview(visible: Visible, switches: tuple[NoiseName, ...]) -> Overview:
    tables = visible.tables
    header = tables.header
    graphs = [
        link(visible, root_of(visible, Frame(graph))) for graph in main_first(header.main, len(header.graphs))
    ]
    small = bool(visible.shown.sum() <= SMALL_MODEL)
    scopes = first_view(graphs[0]["id"], lambda id: scope_view(visible, locate(visible, id)), small)
    noisy = np.bincount(tables.columns.noise[~tables.folded], minlength=len(Noise))
    return {
        "format": header.format,
        "ops": header.ops,
        "params": header.params,
        "metadata": list(header.metadata.items()),
        "findings": header.findings,
        "graphs": graphs,
        "noise": [(name, noisy.item(noise)) for name, noise in SWITCHES.items()],
        "hide": list(switches),
        "open": [scope["id"] for scope in scopes[1:]],
        "scopes": scopes,
    }
