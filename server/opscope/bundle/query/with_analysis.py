"""Adds what an overlay knows to boxes and details."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from opscope.bundle.overlay.reader import Overlay
from opscope.bundle.page_types import Box, FindingView, TreeName
from opscope.bundle.query.box_counts import BoxCounter, span_of
from opscope.bundle.query.resolutions import Resolutions
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.arrays import Grouped, Ints, Mask, ints
from opscope.bundle.storage.columns import OP
from opscope.bundle.storage.frames import Frame, Place
from opscope.ir import Severity

_MAX_FINDINGS = 20


class _FindingIndex(NamedTuple):
    # The numbers of findings:
    at_position: Grouped
    on_row: Grouped
    in_graph: Grouped
    # By the position of a box, its rows that have findings and the graphs that it calls:
    rows: Grouped
    called: Grouped


class Analysed:
    """One overlay, as one `Visible` shows it."""

    def __init__(self, visible: Visible, tree: TreeName, overlay: Overlay) -> None:
        self._visible = visible
        self._tree: TreeName = tree
        self.overlay = overlay
        self.resolutions = Resolutions(visible.tables, overlay)

    def add_to(self, box: Box, place: Place) -> None:
        overlay, (frame, is_scope, number) = self.overlay, place
        if is_scope:
            box["costs"] = overlay.scope_costs(frame, self._tree, number)
            nodes = self._working(place)
            dtype = overlay.dtype(nodes)
            if resolution := self.resolutions.of(frame, nodes):
                box["resolution"] = resolution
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
        if not self.overlay.findings:
            return []
        index, span = self._findings, span_of(self._visible, place)
        found = [index.at_position.between(*span)]
        found += [index.on_row.between(row, row + 1) for row in set(index.rows.between(*span).tolist())]
        if len(called := index.called.between(*span)):
            graphs = self._visible.frames.reachable(called.tolist(), place.frame)
            found += [index.in_graph.between(graph, graph + 1) for graph in graphs]
        first = np.unique(np.concatenate(found))[:_MAX_FINDINGS]
        return [self.overlay.findings[at][1] for at in first.tolist()]

    def with_findings(self) -> Mask:
        """The nodes that have findings of their own, or on their rows."""
        tables = self._visible.tables
        found = np.zeros(tables.size, np.bool_)
        found[ints(node for node, _ in self.overlay.findings)] = True
        found[tables.rows.target[np.isin(tables.rows.source, tables.row_of[found & tables.folded])]] = True
        return found

    def scope_codes(self, frame: Frame, scopes: Ints) -> list[int]:
        return self.overlay.scope_codes(frame, self._tree, scopes)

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
    def _findings(self) -> _FindingIndex:
        tables, position = self._visible.tables, self._visible.position
        columns, size = tables.columns, tables.size
        nodes = ints(node for node, _ in self.overlay.findings)
        folded = np.flatnonzero(tables.folded[nodes])
        found_rows = tables.row_of[nodes[folded]]
        rows = tables.rows.pick(np.isin(tables.rows.source, found_rows))
        return _FindingIndex(
            at_position=Grouped(position[nodes], size),
            on_row=Grouped(found_rows, size, folded),
            in_graph=Grouped(columns.graph[nodes], len(self._visible.tree.roots)),
            rows=Grouped(position[rows.target], size, rows.source),
            called=Grouped(position[columns.caller], size, columns.called),
        )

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
