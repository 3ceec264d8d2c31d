"""Turns an analysis into an overlay."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from opscope import analysis
from opscope.analysis import Analysis, Cost, costs
from opscope.bundle.documents import memory_views
from opscope.bundle.overlay.finding_views import finding_view
from opscope.bundle.overlay.reader import CallCodes, Codes, Values
from opscope.bundle.page_types import AnalysisView, Costs, TreeName
from opscope.bundle.storage.arrays import Distinct, Ints, ints
from opscope.bundle.storage.store import new_store
from opscope.bundle.storage.tables import Tables
from opscope.ir import UNKNOWN, Model, TensorType

_MAX_FINDINGS = 500
_TREES: tuple[TreeName, ...] = get_args(TreeName)


def write_overlay(tables: Tables, model: Model, analysed: Analysis, target: Path) -> None:
    writer = _Writer(tables, model, analysed)
    calls = writer.calls()
    found = [finding_view(model, finding) for finding in analysed.findings]
    values = Values(
        types=writer.types.listed,
        costs=[costs_view(cost) for cost in writer.costs.listed],
        devices=writer.devices.listed,
        calls=calls,
        findings=[
            (f.node, view) for f, view in zip(analysed.findings, found, strict=True) if f.node is not None
        ],
    )
    severities = Counter(finding.severity for finding in analysed.findings)
    uses = Counter(writer.codes.type[tables.port >= 0].tolist())
    summary: AnalysisView = {
        "symbols": analysed.symbols,
        "sizes": [(symbol, analysed.dims[symbol]) for symbol in analysed.symbols if symbol in analysed.dims],
        "shapes": analysed.shapes.given.open_inputs(),
        "totals": costs_view(analysed.costs.totals),
        "memory": memory_views.for_page(tables, analysed.memory),
        "op_types": [
            {"op": type.op, "count": type.uses, "costs": costs_view(type.cost)}
            for type in analysed.costs.by_type
        ],
        "findings": found[:_MAX_FINDINGS],
        "errors": severities["error"],
        "warnings": severities["warning"],
        "tensors": uses.total(),
        "complete_tensors": sum(count for code, count in uses.items() if _is_complete(values.types[code][0])),
        "has_devices": len(values.devices) > 1,
    }
    if (active := analysed.costs.active_params) is not None:
        summary["active_params"] = active
    with new_store(target, []) as store:
        store.put_json("summary", summary)
        store.put_columns("codes", writer.codes)
        store.put_json("values", values)


def costs_view(cost: Cost) -> Costs:
    view: Costs = {
        "params": cost.params,
        "weight_bytes": cost.weight_bytes,
        "macs": costs.number(cost.macs),
        "activation_bytes": costs.number(cost.activation_bytes),
    }
    if formula := costs.formula(cost.macs):
        view["macs_formula"] = formula
    if formula := costs.formula(cost.activation_bytes):
        view["activation_formula"] = formula
    if cost.uncounted:
        view["uncounted"] = cost.uncounted
    if cost.unsized:
        view["unsized"] = cost.unsized
    if cost.unknown_weights:
        view["unknown_weights"] = cost.unknown_weights
    if cost.constant_bytes:
        view["constant_bytes"] = cost.constant_bytes
    return view


def _is_complete(type: TensorType) -> bool:
    return bool(type.container) or (type.shape is not None and None not in type.shape)


class _Writer:
    def __init__(self, tables: Tables, model: Model, analysed: Analysis) -> None:
        self._tables = tables
        self._model = model
        self._analysed = analysed
        self._sums: dict[tuple[int, ...], int] = {}  # models repeat themselves, and adding formulas is slow
        self.types = Distinct((UNKNOWN, False))
        self.costs = Distinct(costs.FREE)
        self.devices = Distinct("")

        types, known = self.types, analysed.shapes.of
        of_tensor: list[int] = []
        for node in model.nodes:
            of_tensor.append(0)
            of_tensor += [types[known(value)[:2]] for value in node.outputs]
        of_node = [self.costs[analysed.costs.of(node)] for node in range(len(model.nodes))]
        self.codes = Codes(
            type=ints(of_tensor),
            cost=ints(of_node),
            device=ints(self.devices[(node.metadata or {}).get("Device", "")] for node in model.nodes),
            scope_cost={
                name: ints(self._scope_sums(name, range(len(tables.tree(name).names)), of_node))
                for name in _TREES
            },
        )

    def calls(self) -> list[CallCodes]:
        if not self._model.graphs:
            return [CallCodes()]
        frames = Distinct(self._analysed.shapes.main)
        written: list[CallCodes] = []
        for frame in frames.listed:  # it grows on the way
            call = self._differences(frame) if written else CallCodes()
            for (caller, position), visit in frame.visits.items():
                inner = call.inner.setdefault(caller, [-1] * len(self._model.nodes[caller].calls))
                inner[position] = frames[visit.frame]
            written.append(call)
        return written

    def _differences(self, frame: analysis.Frame) -> CallCodes:
        tables, usual = self._tables, self.codes
        nodes = self._model.graphs[frame.graph].nodes
        of_tensor = (
            (tables.tensor(node, value.port), self.types[frame.of(value)[:2]])
            for node in nodes
            for value in self._model.nodes[node].outputs
        )
        of_node = {node: self.costs[self._analysed.costs.of(node, frame)] for node in nodes}
        call = CallCodes(_unusual(of_tensor, usual.type), _unusual(of_node.items(), usual.cost))
        for name in _TREES if call.cost else ():
            root = tables.tree(name).roots[frame.graph]
            scopes = range(root, tables.tree(name).after.item(root))
            sums = self._scope_sums(name, scopes, of_node)
            call.scope_cost[name] = _unusual(zip(scopes, sums, strict=True), usual.scope_cost[name])
        return call

    def _scope_sums(self, name: TreeName, scopes: range, of_node: list[int] | dict[int, int]) -> list[int]:
        """`scopes` are those of whole graphs."""
        if not scopes:
            return []
        tree, first = self._tables.tree(name), scopes.start
        span = slice(tree.start.item(first), int(tree.end[first : scopes.stop].max()))
        parts: list[list[int]] = [[] for _ in scopes]
        for node, owner in zip(tree.node[span].tolist(), tree.owner[span].tolist(), strict=True):
            if code := of_node[node]:
                parts[owner - first].append(code)
        sums = [0] * len(scopes)
        for at, parent in reversed(list(enumerate(tree.parent[first : scopes.stop].tolist()))):
            key = tuple(parts[at])
            if key not in self._sums:
                self._sums[key] = self.costs[costs.total(self.costs.listed[code] for code in key)]
            sums[at] = self._sums[key]
            if parent >= 0:
                parts[parent - first].append(sums[at])
        return sums


def _unusual(codes: Iterable[tuple[int, int]], usual: Ints) -> dict[int, int]:
    return {key: code for key, code in codes if code != usual.item(key)}
