"""A user's values by node, summed for the scopes and callers above them."""

import numpy as np
from numpy.typing import NDArray

from opscope.analysis.own_data import Matched
from opscope.bundle.page_types import DataColumn, OwnData
from opscope.bundle.query.places import id_of
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.frames import Frame, Place
from opscope.ir.topology import post_order

_MAX_UNMATCHED = 500
_MAX_NAME_LENGTH = 300

_Floats = NDArray[np.float64]


def own_data(visible: Visible, matched: Matched) -> OwnData:
    columns: list[DataColumn] = [
        {
            "name": title.name[:_MAX_NAME_LENGTH],
            "unit": title.unit,
            "total": sum(values.values(), 0.0),
            "left_out": left_out,
            "values": _by_id(visible, values),
        }
        for title, values, left_out in zip(matched.titles, matched.values, matched.left_out, strict=True)
    ]
    return {
        "columns": columns,
        "rows": matched.rows,
        "matched": matched.rows - len(matched.unmatched),
        "unmatched": [name[:_MAX_NAME_LENGTH] for name in dict.fromkeys(matched.unmatched)][:_MAX_UNMATCHED],
    }


def _by_id(visible: Visible, values: dict[int, float]) -> list[tuple[str, float]]:
    tables, tree = visible.tables, visible.tree
    of_node, has_value = np.zeros(tables.size), np.zeros(tables.size)
    of_node[list(values)], has_value[list(values)] = list(values.values()), 1
    of_scope, scope_has_value = _sum_upwards(visible, of_node), _sum_upwards(visible, has_value)
    found = [(tables.id(node), of_node.item(node)) for node in np.flatnonzero(has_value).tolist()]
    for scope in np.flatnonzero(scope_has_value).tolist():
        graph = tables.columns.graph.item(tree.node.item(tree.start.item(scope)))
        found.append((id_of(visible, Place(Frame(graph), True, scope)), of_scope.item(scope)))
    return found


def _sum_upwards(visible: Visible, of_node: _Floats) -> _Floats:
    """Adds to each caller its share of what it calls, and returns each scope's sum.

    A name inside a function stands for all its calls, so the callers share the sum equally.
    """
    tables, tree = visible.tables, visible.tree
    graph_of = tables.columns.graph
    of_graph = np.bincount(graph_of, of_node, len(tree.roots))
    seen: set[int] = set()
    summed: set[int] = set()
    for start in (tables.header.main, *range(len(tree.roots))):
        for graph in post_order(start, tables.callees.__getitem__, seen):
            summed.add(graph)  # which leaves out the calls that re-enter it
            callers = [node for node in tables.callers[graph] if graph_of.item(node) not in summed]
            for caller in callers:
                of_node[caller] += of_graph[graph] / len(callers)
                of_graph[graph_of[caller]] += of_graph[graph] / len(callers)
    sums = np.bincount(tree.owner, of_node[tree.node], len(tree.names)).tolist()
    for scope, parent in reversed(list(enumerate(tree.parent.tolist()))):
        if parent >= 0:
            sums[parent] += sums[scope]
    return np.array(sums, np.float64)
