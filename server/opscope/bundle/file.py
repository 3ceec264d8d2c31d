"""Writing a bundle, and opening one."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import get_args

import msgspec

from opscope import analysis
from opscope.bundle.errors import BadQuery, UnknownId
from opscope.bundle.overlay.finding_views import finding_view
from opscope.bundle.overlay.reader import Overlay
from opscope.bundle.overlay.writer import write_overlay
from opscope.bundle.page_types import Comparison, NoiseName, OperatorDoc, Overview, TreeName
from opscope.bundle.query.filters import NodeIndex
from opscope.bundle.query.hiding import SWITCHES, default_switches
from opscope.bundle.query.overview import overview
from opscope.bundle.query.projection import Projection
from opscope.bundle.query.visible import Visible
from opscope.bundle.query.with_changes import visible_of
from opscope.bundle.storage.columns import OP, Columns, build_columns, build_names
from opscope.bundle.storage.draft import Draft
from opscope.bundle.storage.landmarks import Landmarks
from opscope.bundle.storage.store import open_store
from opscope.bundle.storage.tables import Header, Tables
from opscope.bundle.storage.trees import build_tree, scopes_of
from opscope.ir import Model
from opscope.structure import wording
from opscope.structure.tree import Stored, Structure

_CACHED_PROJECTIONS = 4
_CACHED_OVERLAYS = 2
_ScopeTypes = list[tuple[tuple[str, ...], str]]  # pairs, because JSON keys are only strings


def write(
    model: Model, structure: Structure, target: Path, on_first_view: Callable[[Overview], None] | None = None
) -> None:
    """`target` appears whole or not at all. The first view is known well before that."""
    draft = Draft(model.nodes)
    fill_first_view(draft, model, structure)
    if on_first_view:
        on_first_view(draft.json("overview", Overview))
    fill_rest(draft, model, structure)
    draft.save(target)


def in_memory(model: Model, structure: Structure) -> "Bundle":
    """A bundle with no file, for one who holds the model anyway."""
    draft = Draft(model.nodes)
    fill_first_view(draft, model, structure)
    fill_rest(draft, model, structure)
    return Bundle(draft)


def fill_first_view(draft: Draft, model: Model, structure: Structure, is_comparison: bool = False) -> Visible:
    """The first view, and the parts that it is made from. Returns the default view."""
    columns = build_columns(model, structure)
    header = Header(
        format=model.format,
        main=model.main,
        graphs=[(graph.id, graph.name) for graph in model.graphs],
        ops=int((columns.kind == OP).sum()),
        params=sum(structure.params),
        metadata=model.metadata,
        opsets=model.opsets,
        findings=[finding_view(model, finding) for finding in model.findings],
        default_hide=default_switches(columns, model.main),
        is_comparison=is_comparison,
        provenance=model.provenance,
        provenance_reason=model.provenance_reason,
        saved_as=model.saved_as,
        architecture=wording.summed_up(model, structure),
    )
    draft.put_json("header", header)
    draft.put_columns("columns", columns)
    draft.put_columns("full", build_tree(structure.full, structure.params, columns, model.format))
    visible = visible_of(Tables(draft), "full", header.default_hide)
    draft.put_json("overview", overview(visible, header.default_hide))
    return visible


def fill_rest(draft: Draft, model: Model, structure: Structure) -> None:
    columns = draft.columns("columns", Columns)
    draft.put_columns("names", build_names(model))
    draft.put_columns("declared", build_tree(structure.declared, structure.params, columns, model.format))
    bare = msgspec.structs.replace(model, nodes=[], scope_types={}, stored_bytes=None)
    draft.put_json("model", (bare, list(model.scope_types.items()), structure.stored))


class Bundle:
    """An open bundle. Thread-safe, and cheap until something other than the overview is asked."""

    def __init__(self, source: Path | Draft) -> None:
        self._store = open_store(source) if isinstance(source, Path) else source
        self._tables = Tables(self._store)
        self._projection = lru_cache(_CACHED_PROJECTIONS)(
            partial(Projection, self._tables, NodeIndex(self._tables))
        )
        self.landmarks = Landmarks(self._tables)
        self._overlay = lru_cache(_CACHED_OVERLAYS)(partial(Overlay, self._tables))

    @property
    def default_hide(self) -> tuple[NoiseName, ...]:
        return self._tables.header.default_hide

    def projection(self, tree: TreeName = "full", hide: Iterable[NoiseName] | None = None) -> Projection:
        """`hide` names the switches that are on; None stands for `default_hide`."""
        chosen = set(self.default_hide if hide is None else hide)
        if tree not in get_args(TreeName):
            raise BadQuery(f"There is no tree {tree!r}. There are: {', '.join(get_args(TreeName))}.")
        if unknown := chosen - SWITCHES.keys():
            raise BadQuery(f"There is no switch {min(unknown)!r}. There are: {', '.join(SWITCHES)}.")
        return self._projection(tree, tuple(name for name in SWITCHES if name in chosen))

    def model_and_structure(self) -> tuple[Model, Structure]:
        """A new copy of what was written."""
        bare, scope_types, stored = self._store.json("model", tuple[Model, _ScopeTypes, Stored])
        model = msgspec.structs.replace(bare, nodes=self._store.all_nodes(), scope_types=dict(scope_types))
        columns = self._tables.columns
        folded, noise = (bytearray(column.tolist()) for column in (columns.folded, columns.noise))
        full, declared = scopes_of(self._tables.tree("full")), scopes_of(self._tables.tree("declared"))
        return model, Structure(folded, noise, stored, full, declared)

    def analyse(
        self, dims: Mapping[str, int], target: Path, scan: analysis.Scan | None = None
    ) -> analysis.Analysis:
        """Write the overlay for these sizes of the symbols."""
        model, structure = self.model_and_structure()
        found = analysis.run(model, structure, dims)
        found = analysis.with_values(found, scan) if scan else found
        self.write_overlay(found, target)
        return found

    def write_overlay(self, found: analysis.Analysis, target: Path) -> None:
        write_overlay(self._tables, found.flow.model, found, target)

    def overlay(self, path: Path) -> Overlay:
        """Opens what `analyse` wrote, for `Projection.analysed`."""
        return self._overlay(path)

    def comparison(self, names: tuple[str, str]) -> Comparison:
        """Of a bundle that `write_comparison` wrote."""
        return {**self._store.json("comparison", Comparison), "names": names}

    def documentation(self, id: str) -> OperatorDoc:
        """Of the operator with this box id, as of the operator set that the model imports."""
        index = self._tables.find(id.rpartition("/")[2])
        if index is None:
            raise UnknownId(f"The model has no operator with the id {id!r}.")
        node, opsets = self._tables.node(index), self._tables.header.opsets
        operators = self._tables.format.operators(node.domain)
        found = operators.documentation(node.op, node.domain, opsets.get(node.domain))
        if found is None:
            raise UnknownId(f"There is no documentation for {node.op or node.name!r}.")
        return found

    def close(self) -> None:
        self._store.close()
