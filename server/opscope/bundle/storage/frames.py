"""Calls that are opened in place. A graph is stored once, and seen in a frame per call."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from opscope.bundle.storage.arrays import Mask
from opscope.bundle.storage.tables import Tables
from opscope.ir import Call

_MAX_SITE_DEPTH = 64  # a graph that lies deeper is shown by itself, which keeps ids short


@dataclass(frozen=True)
class Frame:
    """A graph by itself, or inside the operator `caller` of the frame `outer`."""

    graph: int
    prefix: str = ""  # of every id and tensor key in it
    outer: "Frame | None" = field(default=None, compare=False)
    caller: int = field(default=-1, compare=False)
    call: Call | None = field(default=None, compare=False)

    def outwards(self) -> Iterator["Frame"]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.outer

    def holding(self, graph: int) -> "Frame":
        """The frame whose values this one means when it reads those of `graph`."""
        if graph == self.graph:
            return self
        return next((frame for frame in self.outwards() if frame.graph == graph), Frame(graph))

    @property
    def reenters(self) -> bool:
        return self.outer is not None and any(frame.graph == self.graph for frame in self.outer.outwards())


class Frames:
    def __init__(self, tables: Tables, shown: Mask) -> None:
        self._tables = tables
        self._shown = shown

    def called_by(self, frame: Frame, caller: int) -> list[Frame]:
        """One frame for each of an operator's calls."""
        prefix = f"{frame.prefix}{self._tables.id(caller)}/"
        frames: list[Frame] = []
        graphs = set()
        for number, call in enumerate(self._tables.node(caller).calls):
            # Two branches can be one function, and still need ids of their own.
            own = f"{prefix}c{number}/" if call.graph in graphs else prefix
            frames.append(Frame(call.graph, own, frame, caller, call))
            graphs.add(call.graph)
        return frames

    def first_site(self, graph: int, near: Frame | None = None) -> Frame:
        """Where a graph is first called from the main one, or from `near` if that is on the way."""
        known = {frame.graph: frame for frame in near.outwards()} if near else {}
        steps = []
        while graph not in known and graph in self._first_callers:
            steps.append((self._first_callers[graph], graph))
            graph = self._tables.columns.graph.item(steps[-1][0])
        frame = known.get(graph, Frame(graph))
        for caller, called in reversed(steps):
            frame = next(inner for inner in self.called_by(frame, caller) if inner.graph == called)
        return frame

    def reachable(self, graphs: Iterable[int], frame: Frame) -> list[int]:
        """These graphs and all that they call, each once, without re-entering `frame`."""
        seen = {outer.graph for outer in frame.outwards()}
        found = []
        todo = list(graphs)
        for graph in todo:
            if graph not in seen:
                seen.add(graph)
                found.append(graph)
                todo += self._tables.callees[graph]
        return found

    @cached_property
    def _first_callers(self) -> dict[int, int]:
        """By graph. The shallowest call wins, and any visible one wins over a hidden one."""
        columns = self._tables.columns
        calls: dict[int, list[tuple[int, int]]] = {}
        for caller, called in zip(columns.caller.tolist(), columns.called.tolist(), strict=True):
            calls.setdefault(columns.graph.item(caller), []).append((caller, called))
        first: dict[int, int] = {}
        depths = {self._tables.header.main: 0}
        for hidden_too in (False, True):
            todo = list(depths)
            for graph in todo:
                for caller, called in calls.get(graph, ()) if depths[graph] < _MAX_SITE_DEPTH else ():
                    if called not in depths and (hidden_too or self._shown[caller]):
                        first[called] = caller
                        depths[called] = depths[graph] + 1
                        todo.append(called)
        return first


class Place(NamedTuple):
    frame: Frame
    is_scope: bool
    number: int  # of a scope or a node
