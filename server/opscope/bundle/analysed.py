"""Adds what an overlay knows to boxes and details."""

from functools import cached_property

import numpy as np

from opscope.bundle.arrays import Ints, ints
from opscope.bundle.columns import OP
from opscope.bundle.marks import BoxCounter, span_of
from opscope.bundle.overlay import Overlay
from opscope.bundle.places import Place
from opscope.bundle.views import Box, FindingView, TreeName
from opscope.bundle.visible import Visible
from opscope.ir import Severity

_MAX_FINDINGS = 20


class Analysed:
    """One overlay, as one `Visible` shows it."""

    def __init__(self, visible: Visible, tree: TreeName, overlay: Overlay) -> None:
        self._visible = visible
        self._tree: TreeName = tree
        self.overlay = overlay

    def add_to(self, box: Box, place: Place) -> None:
        overlay, (frame, is_scope, number) = self.overlay, place
        if is_scope:
            box["costs"] = overlay.scope_costs(frame, self._tree, number)
            nodes = self._working(place)
            dtype = overlay.dtype(nodes)
        else:
            box["costs"] = overlay.node_costs(frame, number)
            nodes = np.array([number])
            dtype = self._dtype_of_node(box, place)
        if dtype:
            box["dtype"] = dtype
        if device := overlay.device(nodes):
            box["device"] = device
        if self._errors and (count := self._errors(place)):
            box["errors"] = count
        if self._warnings and (count := self._warnings(place)):
            box["warnings"] = count

    def findings(self, place: Place) -> list[FindingView]:
        """The first few of those on a box, in it, in what it calls, and on its rows."""
        visible = self._visible
        tables = visible.tables
        start, end = span_of(visible, place)
        inside = (visible.position >= start) & (visible.position < end)
        called = tables.columns.called[inside[tables.columns.caller]]
        rows = tables.rows.source[inside[tables.rows.target]]
        nodes = self._found_nodes
        concerns = inside[nodes] | (tables.folded[nodes] & np.isin(tables.row_of[nodes], rows))
        concerns |= np.isin(
            tables.columns.graph[nodes], visible.frames.reachable(called.tolist(), place.frame)
        )
        return [self.overlay.findings[at][1] for at in np.flatnonzero(concerns)[:_MAX_FINDINGS].tolist()]

    def _dtype_of_node(self, box: Box, place: Place) -> str:
        tables = self._visible.tables
        if "tensor" in box:
            return box["tensor"]["dtype"] or ""
        if not tables.node(place.number).outputs:
            return ""
        return self.overlay.type(place.frame, tables.tensor(place.number, 0))[0].dtype or ""

    def _working(self, place: Place) -> Ints:
        """A scope's operators, without constants and noise if it has others."""
        columns = self._visible.tables.columns
        nodes = self._visible.tree.node[slice(*span_of(self._visible, place))]
        working = nodes[(columns.kind[nodes] == OP) & (columns.folded[nodes] + columns.noise[nodes] == 0)]
        return working if len(working) else nodes

    @cached_property
    def _found_nodes(self) -> Ints:
        return ints(node for node, _ in self.overlay.findings)

    @cached_property
    def _errors(self) -> BoxCounter | None:
        return self._counter("error")

    @cached_property
    def _warnings(self) -> BoxCounter | None:
        return self._counter("warning")

    def _counter(self, severity: Severity) -> BoxCounter | None:
        nodes = [node for node, finding in self.overlay.findings if finding["severity"] == severity]
        return (
            BoxCounter(self._visible, np.bincount(nodes, minlength=self._visible.tables.size))
            if nodes
            else None
        )
