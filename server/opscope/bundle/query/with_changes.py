"""Adds a comparison's changes to boxes and details."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from opscope.bundle.page_types import Box, Details, Difference, NoiseName, TreeName
from opscope.bundle.query.box_counts import BoxCounter, span_of
from opscope.bundle.query.box_drifts import BoxDrifts
from opscope.bundle.query.boxes import link
from opscope.bundle.query.details import node_near
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.arrays import running_total
from opscope.bundle.storage.changes import ADDED, CHANGES, REMOVED, Changes
from opscope.bundle.storage.frames import Place
from opscope.bundle.storage.tables import Tables

_MAX_DIFFERENCES = 200
_MAX_LINKS = 50


def visible_of(tables: Tables, tree: TreeName, switches: Collection[NoiseName]) -> Visible:
    """With its changes, if the bundle is a comparison's."""
    visible = Visible(tables, tree, switches)
    if tables.changes:
        visible.compared = Compared(visible, tables.changes)
    return visible


class Compared:
    """The changes, as one `Visible` shows them."""

    def __init__(self, visible: Visible, changes: Changes) -> None:
        self._visible = visible
        self._changes = changes
        self._of_node = changes.columns.node
        self._count = BoxCounter(visible, self._of_node > 0)
        drifts = changes.differences.drifts
        self._drift = BoxDrifts(visible, drifts) if drifts else None

    def add_to(self, box: Box, place: Place) -> None:
        count = self._count(place)
        if place.is_scope:
            start, end = self._visible.span(place.number)
            for change, before in self._others_before.items():
                if count and before[start] == before[end] and (name := CHANGES[change]):
                    box["change"] = name
        elif name := CHANGES[self._of_node.item(place.number)]:
            box["change"] = name
            count -= 1
        if count > 0:  # in an operator, they are among its rows
            box["changes"] = count
        if self._drift and (drift := self._drift(place)):
            box["drift"] = drift

    def differences(self, place: Place) -> list[Difference]:
        """A node's edit, its own differences, and those of the weights and constants that it has as rows."""
        known, tables = self._changes.differences, self._visible.tables
        if place.is_scope:
            return []
        found = [*self._edit(place.number, place), *known.nodes.get(place.number, ())]
        rows = tables.rows.source[tables.rows.target == place.number]
        for node in np.flatnonzero(tables.folded & np.isin(tables.row_of, rows)).tolist()[:_MAX_DIFFERENCES]:
            name = tables.node(node).name or tables.id(node)
            if change := CHANGES[self._of_node.item(node)]:
                found += self._row(node, change, place)
            found += [{**each, "what": f"{name} {each['what']}"} for each in known.nodes.get(node, ())]
        return found[:_MAX_DIFFERENCES]

    def _edit(self, node: int, place: Place) -> list[Difference]:
        edit = self._changes.edit_of.get(node)
        return [self._listing("edit", *edit, place)] if edit else []

    def _row(self, node: int, change: str, place: Place) -> list[Difference]:
        ends = {"added": ([], [node]), "removed": ([node], [])}.get(change)
        return [self._listing("operand", *ends, place)] if ends else []

    def _listing(self, what: str, went: list[int], came: list[int], place: Place) -> Difference:
        visible = self._visible
        before, after = (
            [link(visible, node_near(visible, node, place.frame)) for node in side[:_MAX_LINKS]]
            for side in (went, came)
        )
        more = [f"+{len(side) - _MAX_LINKS:,}" if len(side) > _MAX_LINKS else None for side in (went, came)]
        return {"what": what, "before": more[0], "after": more[1], "nodes": (before, after)}

    def sides(self, place: Place) -> tuple[list[int], list[int]]:
        nodes = self._visible.tree.node[slice(*span_of(self._visible, place))]
        before, after = self._changes.columns.in_a[nodes], self._changes.columns.in_b[nodes]
        return before[before >= 0].tolist(), after[after >= 0].tolist()

    def name_lost_edges(self, place: Place, details: Details) -> None:
        """The merged graph has them as control edges, which the models do not."""
        find, node = self._visible.tables.find, place.number
        for operands, enters in ((details["inputs"], True), (details["outputs"], False)):
            for operand in operands if not place.is_scope else ():
                ends = [find(end["id"].rpartition("/")[2]) for end in operand["ends"]]
                pairs = {(end, node) if enters else (node, end) for end in ends}
                if operand.get("control") and pairs <= self._lost:
                    operand["slot"] = "removed"

    @cached_property
    def _lost(self) -> set[tuple[int, int]]:
        """The source and target of each edge that only the first model has."""
        edges = self._visible.tables.edges
        lost = self._changes.of_edges(edges) == REMOVED
        return set(zip(edges.source[lost].tolist(), edges.target[lost].tolist(), strict=True))

    @cached_property
    def _others_before(self) -> dict[int, np.ndarray]:
        """By position, how many boxes came before that were not added, and not removed."""
        order = self._visible.tree.node
        is_box = ~self._visible.tables.folded[order]
        return {
            change: running_total(is_box & (self._of_node[order] != change)) for change in (ADDED, REMOVED)
        }
