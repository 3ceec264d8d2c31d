"""How many search hits or findings each box is, holds or has as rows."""

from collections.abc import Callable, Iterable

import numpy as np

from opscope.bundle.query.places import id_of, locate
from opscope.bundle.query.scope_views import boxes_in
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.arrays import Grouped, Ints, Mask, running_total
from opscope.bundle.storage.frames import Place


def count_boxes(
    visible: Visible, scopes: Iterable[str], count: Callable[[Place], int]
) -> list[tuple[str, int]]:
    """The boxes of these open scopes whose count is not zero."""
    inside = (box for id in dict.fromkeys(scopes) for box in boxes_in(visible, locate(visible, id)))
    return [(id_of(visible, box), marked) for box in inside if (marked := count(box))]


def span_of(visible: Visible, place: Place) -> tuple[int, int]:
    if place.is_scope:
        return visible.span(place.number)
    at = visible.position.item(place.number)
    return at, at + 1


class BoxCounter:
    """A folded hit counts where its rows are, and a called graph's hits at each of its callers."""

    def __init__(self, visible: Visible, of_node: Ints | Mask, of_scope: Mask | None = None) -> None:
        self._visible = visible
        tables, tree = visible.tables, visible.tree
        self._nodes_before = running_total((of_node * ~tables.folded)[tree.node])
        self._scopes_before = running_total(np.zeros_like(tree.start) if of_scope is None else of_scope)
        self._hits_of_row = np.bincount(tables.row_of, of_node * tables.folded, tables.size).astype(np.int64)
        rows = tables.rows.pick(self._hits_of_row[tables.rows.source] > 0)
        self._rows = Grouped(visible.position[rows.target], tables.size, rows.source)
        self._called = Grouped(visible.position[tables.columns.caller], tables.size, tables.columns.called)

    def contents(self, place: Place) -> tuple[list[tuple[int, int]], list[int], set[int]]:
        """Its spans of positions, their scopes, and its rows that have hits."""
        visible = self._visible
        tree = visible.tree
        if place.is_scope and place.frame.reenters:
            return [], [], set()
        spans = [span_of(visible, place)]
        scopes = [place.number] if place.is_scope else []
        if len(called := self._called.between(*spans[0])):
            roots = [tree.roots[graph] for graph in visible.frames.reachable(called.tolist(), place.frame)]
            spans += map(visible.span, roots)
            scopes += roots
        return spans, scopes, {row for span in spans for row in self._rows.between(*span).tolist()}

    def __call__(self, place: Place) -> int:
        tree = self._visible.tree
        spans, scopes, rows = self.contents(place)
        count = sum(self._nodes_before.item(end) - self._nodes_before.item(start) for start, end in spans)
        count += sum(
            self._scopes_before.item(tree.after.item(s)) - self._scopes_before.item(s) for s in scopes
        )
        return count + sum(map(self._hits_of_row.item, rows))
