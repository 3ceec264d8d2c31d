"""The questions that the page asks, for one tree and one setting of the switches."""

import copy
from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np

from opscope.analysis.own_data import Matched
from opscope.bundle.errors import UnknownId
from opscope.bundle.overlay.reader import Overlay
from opscope.bundle.page_types import (
    Details,
    Marks,
    NoiseName,
    Overview,
    OwnData,
    ScopeView,
    SearchResult,
    TensorDetails,
    TreeName,
)
from opscope.bundle.query.box_counts import BoxCounter, count_boxes
from opscope.bundle.query.details import details, node_near, tensor_details
from opscope.bundle.query.filters import NodeIndex
from opscope.bundle.query.overview import overview, terminals
from opscope.bundle.query.own_values import own_data
from opscope.bundle.query.places import id_of, locate, parents
from opscope.bundle.query.scope_views import scope_views
from opscope.bundle.query.search import Search
from opscope.bundle.query.sheets import Sheets
from opscope.bundle.query.trace import Direction, Tracer
from opscope.bundle.query.visible import Visible
from opscope.bundle.query.with_analysis import Analysed
from opscope.bundle.query.with_changes import visible_of
from opscope.bundle.storage.columns import OP
from opscope.bundle.storage.tables import Tables


class Projection:
    """Thread-safe. Methods raise `UnknownId` or `BadQuery`; callers must not change their answers."""

    def __init__(self, tables: Tables, index: NodeIndex, tree: TreeName, hide: tuple[NoiseName, ...]) -> None:
        self._tables = tables
        self._index = index
        self._tree: TreeName = tree
        self._hide = hide
        self._plain: Projection | None = None
        self.analysed = lru_cache(2)(self._analysed)

    def _analysed(self, overlay: Overlay) -> "Projection":
        """The same boxes and edges in the same order, with what the overlay knows about them."""
        projection = Projection(self._tables, self._index, self._tree, self._hide)
        projection._plain = self
        projection._visible = visible = copy.copy(self._visible)
        visible.analysed = Analysed(self._visible, self._tree, overlay)
        return projection

    def overview(self) -> Overview:
        if self._plain:
            plain = self._plain.overview()
            scopes = self.scopes(scope["id"] for scope in plain["scopes"])
            return {**plain, "terminals": terminals(self._visible), "scopes": scopes}
        if self._tree == "full" and self._hide == self._tables.header.default_hide:
            return self._tables.store.json("overview", Overview)
        return overview(self._visible, self._hide)

    def scopes(self, ids: Iterable[str], deep: bool = False) -> list[ScopeView]:
        """With `deep`, also every scope below these, but not what lies inside other calls."""
        return scope_views(self._visible, ids, deep)

    def details(self, id: str) -> Details:
        return details(self._visible, locate(self._visible, id))

    def first_named(self, name: str) -> str:
        """The id of the first operator of this name, or else of an input, output or weight."""
        columns, main = self._tables.columns, self._tables.header.main
        alike = np.flatnonzero(self._index.names.equal_to(name))  # whatever their letter case
        for node in alike[np.lexsort((columns.graph[alike] != main, columns.kind[alike] != OP))].tolist():
            if self._tables.node(node).name == name:
                return id_of(self._visible, node_near(self._visible, node))
        raise UnknownId(f"The model has no operator named {name!r}.")

    def tensor(self, key: str) -> TensorDetails:
        return tensor_details(self._visible, key)

    def search(self, query: str, regex: bool = False) -> SearchResult:
        return self._search.result(query, regex)

    def mark_search(self, query: str, regex: bool, scopes: Iterable[str]) -> Marks:
        found = self._search.find(query, regex)
        counts = count_boxes(self._visible, scopes, BoxCounter(self._visible, found.nodes, found.scopes))
        return {"total": found.total, "counts": counts}

    def mark_trace(self, id: str, direction: Direction, to: str | None, scopes: Iterable[str]) -> Marks:
        return self._tracer.marks(id, direction, to, scopes)

    def sides(self, id: str) -> tuple[list[int], list[int]]:
        """The nodes of a comparison's box, as each of its two models numbers them."""
        assert self._visible.compared
        return self._visible.compared.sides(locate(self._visible, id))

    def sheets(self) -> Sheets:
        """Of an analysed projection."""
        assert isinstance(self._visible.analysed, Analysed)
        return Sheets(self._visible, self._visible.analysed)

    def parents(self) -> list[tuple[str, str]]:
        return parents(self._visible)

    def own_data(self, matched: Matched) -> OwnData:
        return own_data(self._visible, matched)

    @cached_property
    def _visible(self) -> Visible:
        return visible_of(self._tables, self._tree, self._hide)

    @cached_property
    def _search(self) -> Search:
        return Search(self._visible, self._index)

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self._visible)
