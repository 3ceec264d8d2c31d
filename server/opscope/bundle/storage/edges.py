"""Edges as columns, and the reads that a calling operator makes on behalf of its graphs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opscope.bundle.storage.arrays import Grouped, Ints, Mask
from opscope.bundle.storage.columns import Columns

IMPLICIT = 2**30  # the slot of a captured value, after every operand and control input

EdgeRow = tuple[int, int, int, int, int, int]  # as the fields of Edges


@dataclass(frozen=True)
class Edges:
    """One row for each time that a node reads a tensor."""

    tensor: Ints
    label: Ints  # the tensor to show: `tensor`, or a hidden copy of it whose shape is known
    source: Ints
    target: Ints
    slot: Ints
    joined: Ints  # 1 if it passes through hidden nodes

    def _columns(self) -> tuple[Ints, ...]:
        return self.tensor, self.label, self.source, self.target, self.slot, self.joined

    def pick(self, rows: Ints | Mask) -> "Edges":
        if rows.dtype == np.bool_:
            rows = np.flatnonzero(rows)
        return Edges(*(column[rows] for column in self._columns()))

    def plus(self, rows: Sequence[EdgeRow]) -> "Edges":
        if not rows:
            return self
        return Edges(*map(np.concatenate, zip(self._columns(), np.array(rows, np.int64).T, strict=True)))


def with_captures(edges: Edges, columns: Columns, callers: Grouped) -> Edges:
    """Add an edge from each value that a graph captures to the operators that call the graph."""
    graph = columns.graph
    crossing = edges.pick(graph[edges.source] != graph[edges.target])
    needs = (graph[crossing.target], crossing.tensor, crossing.label, crossing.source)
    todo = list(dict.fromkeys(zip(*(column.tolist() for column in needs), strict=True)))
    seen = set(todo)
    added: dict[EdgeRow, None] = {}
    for inner, tensor, label, source in todo:
        for caller in callers[inner]:
            added[tensor, label, source, caller, IMPLICIT, 0] = None
            need = (graph.item(caller), tensor, label, source)
            if need[0] != graph.item(source) and need not in seen:
                seen.add(need)
                todo.append(need)
    return edges.plus(list(added))
