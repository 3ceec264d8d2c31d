"""One tree under one setting of the switches: its boxes, and their edges ordered by position."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from opscope.bundle.overlay.reader import Overlay
from opscope.bundle.page_types import Box, Details, Difference, FindingView, NoiseName, TreeName
from opscope.bundle.query.hiding import hide
from opscope.bundle.storage.arrays import Grouped, Ints, running_total
from opscope.bundle.storage.columns import OP
from opscope.bundle.storage.edges import IMPLICIT
from opscope.bundle.storage.frames import Frame, Frames, Place
from opscope.bundle.storage.tables import Tables


class Analysed(Protocol):
    """What an overlay adds to boxes."""

    overlay: Overlay

    def add_to(self, box: Box, place: Place) -> None: ...

    def findings(self, place: Place) -> list[FindingView]: ...


class Compared(Protocol):
    """What a comparison adds to boxes."""

    def add_to(self, box: Box, place: Place) -> None: ...

    def differences(self, place: Place) -> list[Difference]: ...

    def sides(self, place: Place) -> tuple[list[int], list[int]]: ...

    def name_lost_edges(self, place: Place, details: Details) -> None: ...


class Child(NamedTuple):
    start: int
    is_scope: bool
    number: int  # of a scope or a node


class Wiring(NamedTuple):
    """How a call is connected: pairs of one of the caller's edges and an inner input or output."""

    entering: list[tuple[int, int]]
    leaving: list[tuple[int, int]]


class Visible:
    analysed: Analysed | None = None  # set on a copy, which shares all the rest
    compared: Compared | None = None

    def __init__(self, tables: Tables, tree: TreeName, switches: Collection[NoiseName]) -> None:
        self.tables = tables
        self.tree = tables.tree(tree)
        self.shown, edges = hide(tables, switches)
        self.frames = Frames(tables, self.shown)

        order = self.tree.node
        self.position: Ints = np.empty_like(order)
        self.position[order] = np.arange(len(order))
        self.shown_at = self.shown[order]
        is_op = tables.columns.kind[order] == OP
        self.boxes_before = running_total(self.shown_at)
        self.ops_before = running_total(is_op)
        self.hidden_before = running_total(is_op & ~self.shown_at & ~tables.folded[order])
        scopes = np.flatnonzero((self.per_scope(self.boxes_before) > 0) & (self.tree.parent >= 0))
        self.subscopes = Grouped(self.tree.parent[scopes], len(self.tree.parent), scopes)

        by_operand = self.position[edges.target] * (IMPLICIT + 1) + edges.slot
        self.edges = edges = edges.pick(np.argsort(by_operand, kind="stable"))
        # What an edge is drawn as part of: its label, plus in a comparison its change times `tensors`.
        self.tensors = len(tables.producer)
        self.strand = edges.label
        if tables.changes:
            self.strand = edges.label + tables.changes.of_edges(edges) * self.tensors
        self.source_at = self.position[edges.source]
        self.target_at = self.position[edges.target]
        self.into = Grouped(self.target_at, tables.size)
        # A captured value goes to the calling operator; the inner reader is not its concern.
        graph = tables.columns.graph
        local = np.flatnonzero(graph[edges.source] == graph[edges.target])
        self.out_of = Grouped(self.source_at[local], tables.size, local)

    def per_scope(self, before: Ints) -> Ints:
        """Each scope's part of a running total over positions."""
        return before[self.tree.end] - before[self.tree.start]

    def span(self, scope: int) -> tuple[int, int]:
        return self.tree.start.item(scope), self.tree.end.item(scope)

    def owner(self, node: int) -> int:
        return self.tree.owner.item(self.position.item(node))

    def children(self, scope: int) -> list[Child]:
        tree = self.tree
        start, end = self.span(scope)
        own = ((tree.owner[start:end] == scope) & self.shown_at[start:end]).nonzero()[0]
        children = [Child(start + at, False, tree.node.item(start + at)) for at in own.tolist()]
        children += [Child(tree.start.item(inner), True, inner) for inner in self.subscopes[scope]]
        return sorted(children)

    @cached_property
    def graph_ops(self) -> Ints:
        return self.per_scope(self.ops_before)[self.tree.roots]

    def wiring(self, frame: Frame) -> Wiring:
        wiring = Wiring([], [])
        if frame.call is None:
            return wiring
        tables, edges = self.tables, self.edges
        at = self.position.item(frame.caller)

        def connect(pairs: list[tuple[int, int]], edge: int, boxes: Ints, number: int) -> None:
            is_data = tables.port.item(edges.tensor.item(edge)) >= 0
            if is_data and 0 <= number < len(boxes) and self.shown[boxes[number]]:
                pairs.append((edge, boxes.item(number)))

        if (first := frame.call.first_operand) is not None:
            inputs = tables.of_kind(frame.graph, "input")
            for edge in self.into[at]:
                connect(wiring.entering, edge, inputs, edges.slot.item(edge) - first)
        if (first := frame.call.first_result) is not None:
            outputs = tables.of_kind(frame.graph, "output")
            for edge in self.out_of[at]:
                connect(wiring.leaving, edge, outputs, first + tables.port.item(edges.tensor.item(edge)))
        return wiring
