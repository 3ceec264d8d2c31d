"""What lies upstream or downstream of a box, or between two, along the edges on show.

A call is taken to connect all its operands to all its results, except that a trace which starts
inside one leaves it by its real wiring. So what is marked outside never depends on what is open.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal

import numpy as np

from opscope.bundle.errors import BadQuery
from opscope.bundle.page_types import Marks
from opscope.bundle.query.box_counts import count_boxes, span_of
from opscope.bundle.query.places import locate
from opscope.bundle.query.scope_views import boxes_in
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.arrays import Grouped, Mask, running_total
from opscope.bundle.storage.frames import Frame, Place

Direction = Literal["up", "down", "between"]
_MAX_CELLS = 2**25  # open calls times nodes, since each call has a mark per node
_Marked = dict[Frame, Mask]
_At = tuple[Frame, int]


class Tracer:
    def __init__(self, visible: Visible) -> None:
        self._visible = visible

    def marks(self, id: str, direction: Direction, to: str | None, scopes: Iterable[str]) -> Marks:
        visible = self._visible
        scopes = list(scopes)
        if direction == "between" and to is None:
            raise BadQuery("A trace between two nodes needs the second one.")
        ends = [
            locate(visible, end) for end in ([id, to] if to is not None and direction == "between" else [id])
        ]
        around = {frame for end in ends for frame in end.frame.outwards()}
        inside = {box.frame for scope in scopes for box in boxes_in(visible, locate(visible, scope))}
        frames = around | {outer for frame in inside for outer in frame.outwards()}
        if (len(frames) - 1) * visible.tables.size > _MAX_CELLS:
            raise BadQuery("Too many calls are open to trace through them all. Close some of them.")
        if direction == "between":
            (a_down, a_up), (b_down, b_up) = (
                [self._reach(end, down, frames) for down in (True, False)] for end in ends
            )
            marked = {f: a_down[f] & b_up[f] | b_down[f] & a_up[f] for f in frames}
        else:
            marked = self._reach(ends[0], direction == "down", frames)

        before = {frame: running_total(mask[visible.tree.node]) for frame, mask in marked.items()}
        totals = {frame: before[frame].item(-1) for frame in around}

        def count(place: Place) -> int:
            start, end = span_of(visible, place)
            found = before[place.frame].item(end) - before[place.frame].item(start)
            for frame in around:  # a box also holds the calls that the trace starts in
                for step in frame.outwards():
                    if step.outer == place.frame and start <= visible.position[step.caller] < end:
                        found += totals[frame]
            return found

        return {"total": sum(totals.values()), "counts": count_boxes(visible, scopes, count)}

    def _reach(self, start: Place, down: bool, frames: set[Frame]) -> _Marked:
        """Walk from `start`. Only the calls in `frames` are entered."""
        neighbours, offsets = self._downstream if down else self._upstream
        bridges: dict[Frame, dict[int, list[_At]]] = {frame: {} for frame in frames}
        for source, target in (bridge for frame in frames for bridge in self._bridges(frame)):
            (frame, node), far = (source, target) if down else (target, source)
            if frame in frames and far[0] in frames:
                bridges[frame].setdefault(node, []).append(far)

        marked = {frame: bytearray(self._visible.tables.size) for frame in frames}
        todo = self._starts(start, down, frames)
        while todo:
            frame, nodes = todo.popitem()
            seen, exits = marked[frame], bridges[frame]
            while nodes:
                if not seen[node := nodes.pop()]:
                    seen[node] = 1
                    nodes += neighbours[offsets[node] : offsets[node + 1]]
                    for other, far_node in exits.get(node, ()):
                        todo.setdefault(other, []).append(far_node)
        return {frame: np.frombuffer(seen, np.bool_) for frame, seen in marked.items()}

    def _starts(self, start: Place, down: bool, frames: set[Frame]) -> dict[Frame, list[int]]:
        """The boxes that `start` is or holds, or for one that is not drawn the nearest that are."""
        visible = self._visible
        first, end = span_of(visible, start)
        nodes = visible.tree.node[first:end]
        own = nodes[visible.shown[nodes]].tolist() or self._nearest_boxes(nodes.tolist(), down)
        starts = {start.frame: own}
        for frame in frames:
            if any(
                s.outer == start.frame and first <= visible.position[s.caller] < end for s in frame.outwards()
            ):
                nodes = visible.tree.node[slice(*visible.span(visible.tree.roots[frame.graph]))]
                starts[frame] = nodes[visible.shown[nodes]].tolist()
        return starts

    def _nearest_boxes(self, nodes: list[int], down: bool) -> list[int]:
        tables, shown = self._visible.tables, self._visible.shown
        graph = tables.columns.graph
        edges = tables.edges.pick(graph[tables.edges.source] == graph[tables.edges.target])
        near, far = (edges.source, edges.target) if down else (edges.target, edges.source)
        neighbours = Grouped(near, tables.size, far)
        seen = set(nodes)
        for node in nodes:
            if not shown[node]:
                fresh = set(neighbours[node]) - seen
                seen |= fresh
                nodes += fresh
        return [node for node in nodes if shown[node]]

    def _bridges(self, frame: Frame) -> list[tuple[_At, _At]]:
        """The edges between a called graph and the frames around it."""
        visible = self._visible
        if frame.outer is None or frame.reenters:
            return []
        edges, graph = visible.edges, visible.tables.columns.graph

        def source(edge: int) -> _At:
            node = edges.source.item(edge)
            return frame.holding(graph.item(node)), node

        wiring = visible.wiring(frame)
        rows = visible.into.between(*visible.span(visible.tree.roots[frame.graph]))
        captures = rows[graph[edges.source[rows]] != frame.graph].tolist()
        return [
            *((source(edge), (frame, inner)) for edge, inner in wiring.entering),
            *((source(edge), (frame, edges.target.item(edge))) for edge in captures),
            *(((frame, inner), (frame.outer, edges.target.item(edge))) for edge, inner in wiring.leaving),
        ]

    @cached_property
    def _downstream(self) -> tuple[list[int], list[int]]:
        return self._adjacency(down=True)

    @cached_property
    def _upstream(self) -> tuple[list[int], list[int]]:
        return self._adjacency(down=False)

    def _adjacency(self, down: bool) -> tuple[list[int], list[int]]:
        edges = self._visible.edges.pick(self._visible.out_of.rows)
        near, far = (edges.source, edges.target) if down else (edges.target, edges.source)
        grouped = Grouped(near, self._visible.tables.size, far)
        return grouped.rows.tolist(), grouped.starts.tolist()
