"""What analysis found for one binding of the symbols: a second file, keyed as the bundle's tables are."""

from contextlib import closing
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from msgspec import Struct

from opscope.bundle.page_types import AnalysisView, Costs, FindingView, TreeName
from opscope.bundle.storage.arrays import Ints
from opscope.bundle.storage.columns import TypeColumns, type_columns
from opscope.bundle.storage.frames import Frame
from opscope.bundle.storage.store import open_store
from opscope.bundle.storage.tables import Tables
from opscope.ir import TensorType

_CACHED_CALLS = 4096


class Codes(Struct):
    """Indices into `Values`: what holds in every call of a graph, or for costs in its first."""

    type: Ints  # per tensor
    cost: Ints  # per node
    device: Ints  # per node; 0 is none
    scope_cost: dict[TreeName, Ints]


class CallCodes(Struct):
    """Where one call of a graph differs from `Codes`."""

    type: dict[int, int] = {}
    cost: dict[int, int] = {}
    scope_cost: dict[TreeName, dict[int, int]] = {}
    inner: dict[int, list[int]] = {}  # by caller, the `CallCodes` of each of its calls, or -1


class Values(Struct):
    types: list[tuple[TensorType, bool]]  # and whether it was inferred
    costs: list[Costs]
    devices: list[str]
    calls: list[CallCodes]  # the main graph's first
    findings: list[tuple[int, FindingView]]  # those that have a node, gravest first


_ANY_CALL = CallCodes()


class Overlay:
    """Thread-safe."""

    def __init__(self, tables: Tables, path: Path) -> None:
        self._tables = tables
        with closing(open_store(path)) as store:
            self.summary = store.json("summary", AnalysisView)
            self._codes = store.columns("codes", Codes)
            self._values = store.json("values", Values)
        self.findings = self._values.findings
        self._call = lru_cache(_CACHED_CALLS)(self._find_call)

    def type(self, frame: Frame, tensor: int) -> tuple[TensorType, bool]:
        return self._values.types[self._call(frame).type.get(tensor, self._codes.type.item(tensor))]

    def node_costs(self, frame: Frame, node: int) -> Costs:
        return self._values.costs[self._call(frame).cost.get(node, self._codes.cost.item(node))]

    def scope_costs(self, frame: Frame, tree: TreeName, scope: int) -> Costs:
        usual = self._codes.scope_cost[tree].item(scope)
        return self._values.costs[self._call(frame).scope_cost.get(tree, {}).get(scope, usual)]

    def type_codes(self, frame: Frame, tensors: Ints) -> list[int]:
        """These and the codes below are equal only where what they stand for is."""
        return _codes_in_call(self._codes.type, self._call(frame).type, tensors)

    def node_codes(self, frame: Frame, nodes: Ints) -> tuple[list[int], ...]:
        """Columns of all that is known about them: cost, device, and the first result's type."""
        results = self._first_results[nodes]
        return (
            _codes_in_call(self._codes.cost, self._call(frame).cost, nodes),
            self._codes.device[nodes].tolist(),
            (self._tables.port[results] >= 0).tolist(),
            self._codes.type[results].tolist(),
            self.type_codes(frame, results),
        )

    def scope_codes(self, frame: Frame, tree: TreeName, scopes: Ints) -> list[int]:
        own = self._call(frame).scope_cost.get(tree, {})
        return _codes_in_call(self._codes.scope_cost[tree], own, scopes)

    def device(self, nodes: Ints) -> str:
        """The most common among these nodes; empty if none has one."""
        return _most_common(self._codes.device[nodes], self._values.devices) if self.has_devices else ""

    def dtype(self, nodes: Ints) -> str:
        """The most common among the first results of these nodes."""
        names, of_node = self._dtypes
        return _most_common(of_node[nodes], names)

    @property
    def has_devices(self) -> bool:
        return len(self._values.devices) > 1

    @cached_property
    def types(self) -> TypeColumns:
        return type_columns(self._codes.type, [type for type, _ in self._values.types])

    @cached_property
    def _dtypes(self) -> tuple[list[str], Ints]:
        names = {"": 0}
        of_type = np.array([names.setdefault(type.dtype or "", len(names)) for type, _ in self._values.types])
        return list(names), of_type[self._codes.type[self._first_results]]

    @cached_property
    def _first_results(self) -> Ints:
        """A node without results has only its control tensor, whose type is unknown."""
        first = self._tables.columns.first_tensor
        return np.minimum(first[:-1] + 1, first[1:] - 1)

    def _find_call(self, frame: Frame) -> CallCodes:
        if frame.outer is None or frame.call is None:
            return self._values.calls[0] if frame.graph == self._tables.header.main else _ANY_CALL
        inner = self._call(frame.outer).inner.get(frame.caller)
        number = inner[self._tables.node(frame.caller).calls.index(frame.call)] if inner else -1
        return self._values.calls[number] if number >= 0 else _ANY_CALL


def _codes_in_call(usual: Ints, own: dict[int, int], keys: Ints) -> list[int]:
    codes: list[int] = usual[keys].tolist()
    return list(map(own.get, keys.tolist(), codes)) if own else codes


def _most_common(codes: Ints, names: list[str]) -> str:
    counts = np.bincount(codes, minlength=1)
    counts[0] = 0
    return names[counts.argmax()]
