"""The parts that only the bundle of a comparison has."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from opscope.bundle.page_types import Change, Difference
from opscope.bundle.storage.arrays import Ints
from opscope.bundle.storage.draft import Draft
from opscope.bundle.storage.edges import IMPLICIT, Edges
from opscope.bundle.storage.store import Store

CHANGES: tuple[Change | None, ...] = (None, "added", "removed", "changed")
UNCHANGED, ADDED, REMOVED, CHANGED = range(len(CHANGES))

Drifts = dict[int, tuple[float, float, int, int]]  # by node, the fields of a `BoxDrift`


class ChangeColumns(Struct):
    node: Ints  # an index into CHANGES
    # A node's index in each model, or -1:
    in_a: Ints
    in_b: Ints
    # The edges that a remaining node gained and lost, as its index and their slot:
    gained_reader: Ints
    gained_slot: Ints
    lost_reader: Ints
    lost_slot: Ints


class Differences(Struct):
    nodes: dict[int, list[Difference]]
    edits: list[tuple[list[int], list[int]]]  # of several nodes: those that went, and those that came
    drifts: Drifts


class Changes:
    def __init__(self, store: Store | Draft) -> None:
        self._store = store

    @cached_property
    def columns(self) -> ChangeColumns:
        return self._store.columns("changes", ChangeColumns)

    @cached_property
    def differences(self) -> Differences:
        return self._store.json("differences", Differences)

    @cached_property
    def edit_of(self) -> dict[int, tuple[list[int], list[int]]]:
        return {node: edit for edit in self.differences.edits for side in edit for node in side}

    def of_edges(self, edges: Edges) -> Ints:
        """UNCHANGED, ADDED or REMOVED for each."""
        columns = self.columns
        keys = edges.target * (IMPLICIT + 1) + edges.slot

        def are(change: int, readers: Ints, slots: Ints) -> np.ndarray:
            ends = (columns.node[edges.source] == change) | (columns.node[edges.target] == change)
            found: np.ndarray = ends | np.isin(keys, readers * (IMPLICIT + 1) + slots)
            return found

        removed = are(REMOVED, columns.lost_reader, columns.lost_slot)
        added = are(ADDED, columns.gained_reader, columns.gained_slot)
        return np.where(removed, REMOVED, added * ADDED)
