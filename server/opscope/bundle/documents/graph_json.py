"""A whole model as the graph JSON. `graph_schema` has its types."""

import logging
from collections.abc import Iterator, Mapping
from typing import cast

import msgspec

from opscope import analysis, formats
from opscope.analysis import Analysis, Cost, costs
from opscope.analysis.shapes import Size
from opscope.bundle.documents.graph_schema import (
    GraphDifference,
    GraphDocument,
    GraphFinding,
    GraphInput,
    GraphNode,
    GraphOutput,
    GraphRoot,
    GraphScope,
    GraphTotals,
    GraphVariety,
)
from opscope.bundle.ids import scope_id
from opscope.ir import UNKNOWN, Finding, Model, Value, node_id
from opscope.ir.numbers import MAX_EXACT, exact, exact_shape
from opscope.structure.tree import Departure, Scope, Structure

_log = logging.getLogger(__name__)
_MAX_MESSAGE = 300

# A scope being written: its remaining children, the costs of those done, and the operators before it.
_Open = tuple[GraphRoot | GraphScope, Iterator[Scope | int], list[Cost], int]


def to_dict(model: Model, structure: Structure, dims: Mapping[str, int] | None = None) -> GraphDocument:
    """Analyses the model with sizes for the symbols in `dims`. If that fails, a finding says so."""
    try:
        return document(model, structure, analysis.run(model, structure, dims))
    except Exception as error:  # whatever went wrong, the graph itself is still of use
        _log.debug("analysis failed", exc_info=True)
        plain = document(model, structure, None)
        message = f"Shapes, costs and checks are missing, because analysis failed: {error!r}"
        failure = Finding("analysis-failed", "warning", message[:_MAX_MESSAGE])
        plain["findings"] += findings(model, [failure])
        return plain


def document(model: Model, structure: Structure, analysed: Analysis | None) -> GraphDocument:
    """The result shares nothing mutable with the model."""
    writer = _Writer(model, structure, analysed)
    written: GraphDocument = {
        "schema_version": 1,
        "format": model.format,
        "provenance": model.provenance,
        "symbols": list(analysed.symbols) if analysed else [],
        "totals": model_totals(model, analysed.costs) if analysed else writer.totals(),
        "findings": findings(model, analysed.findings if analysed else None),
        "graphs": [writer.graph(index) for index in main_first(model.main, len(model.graphs))],
    }
    if model.provenance_reason:
        written["provenance_reason"] = model.provenance_reason
    return written


def main_first(main: int, graphs: int) -> list[int]:
    return sorted(range(graphs), key=lambda index: index != main)


def findings(model: Model, found: list[Finding] | None = None) -> list[GraphFinding]:
    """By default the reader's."""
    return [
        {
            "code": finding.code,
            "severity": finding.severity,
            "message": finding.message,
            "node": None if finding.node is None else node_id(model.nodes[finding.node]),
        }
        for finding in (model.findings if found is None else found)
    ]


def model_totals(model: Model, counted: costs.Costs) -> GraphTotals:
    written = totals(sum(node.kind == "op" for node in model.nodes), counted.totals)
    if counted.active_params is not None:
        written["active_params"] = exact(counted.active_params)
    return written


def totals(ops: int, cost: Cost) -> GraphTotals:
    """Where every operator was left out of a sum, it is null and not 0."""
    written: GraphTotals = {
        "ops": ops,
        "params": exact(cost.params),
        "weight_bytes": known_sum(cost.weight_bytes, cost.params + cost.unknown_weights),
        "macs": known_sum(cost.macs, cost.uncounted),
        "activation_bytes": known_sum(cost.activation_bytes, cost.unsized),
        "uncounted": min(cost.uncounted, MAX_EXACT),
        "unsized": min(cost.unsized, MAX_EXACT),
        "unknown_weights": cost.unknown_weights,
        "constant_bytes": exact(cost.constant_bytes),
    }
    if formula := costs.formula(cost.macs):
        written["macs_formula"] = formula
    if formula := costs.formula(cost.activation_bytes):
        written["activation_formula"] = formula
    return written


def known_sum(size: Size, left_out: int) -> int | str | None:
    return exact(size) if isinstance(size, int) and (size or not left_out) else None


def output(value: Value, analysed: Analysis | None) -> GraphOutput:
    type, inferred = analysed.shapes.of(value)[:2] if analysed else (value.type, value.inferred)
    written: GraphOutput = {
        "tensor": value.name,
        "dtype": type.dtype,
        "shape": exact_shape(type.shape),
        "origin": None if type == UNKNOWN else "inferred" if inferred else "declared",
    }
    if type.container:
        written["container"] = type.container
    return written


class _Writer:
    def __init__(self, model: Model, structure: Structure, analysed: Analysis | None) -> None:
        self.model = model
        self.structure = structure
        self.analysed = analysed
        self.ids = [node_id(node) for node in model.nodes]

    def totals(self) -> GraphTotals:
        ops = sum(node.kind == "op" for node in self.model.nodes)
        if self.analysed:
            return self._totals(ops, self.analysed.costs.totals)
        return self._totals(ops, costs.total(map(self._cost, range(len(self.model.nodes)))))

    def _cost(self, node: int) -> Cost:
        if self.analysed:
            return self.analysed.costs.of(node)
        return Cost(self.structure.params[node], unknown_weights=self.structure.unknown_weights[node])

    def _totals(self, ops: int, cost: Cost) -> GraphTotals:
        written = totals(ops, cost)
        if not self.analysed:
            written["weight_bytes"] = written["macs"] = written["activation_bytes"] = None
            written["uncounted"] = written["unsized"] = written["constant_bytes"] = None
        return written

    def graph(self, index: int) -> GraphRoot:
        graph = self.model.graphs[index]
        root: GraphRoot = {"id": graph.id, "name": graph.name, "children": []}
        ops = 0  # so far
        stack: list[_Open] = [(root, iter(self.structure.full[index].children), [], 0)]
        while stack:
            written, children, parts, ops_before = stack[-1]
            for child in children:
                if not isinstance(child, int):
                    written["children"].append(inner := self.scope(child, len(stack)))
                    stack.append((inner, iter(child.children), [], ops))
                    break
                written["children"].append(self.node(child))
                ops += self.model.nodes[child].kind == "op"
                parts.append(self._cost(child))
            else:
                stack.pop()
                if stack:
                    stack[-1][2].append(cost := costs.total(parts))
                    cast("GraphScope", written)["totals"] = self._totals(ops - ops_before, cost)
        return root

    def scope(self, scope: Scope, depth: int) -> GraphScope:
        """Without its children and their totals."""
        written: GraphScope = {
            "kind": "scope",
            "id": scope_id(depth, self.ids[first_node(scope)]),
            "name": scope.name,
            "origin": scope.origin,
            "totals": totals(0, costs.FREE),
            "children": [],
        }
        if scope.block:
            written["block"], written["facts"] = scope.block, dict(scope.facts)
        add_variety(written, self.model, scope)
        return written

    def node(self, index: int) -> GraphNode:
        node = self.model.nodes[index]
        inputs = [self.operand(value) for value in node.inputs]
        for before in node.controls:
            name = self.model.nodes[before].name
            inputs.append({"tensor": name, "from": self.ids[before], "port": 0, "control": True})
        outputs = [output(value, self.analysed) for value in node.outputs]
        own_id = self.ids[index]
        if node.kind != "op":
            return {"kind": node.kind, "id": own_id, "name": node.name, "inputs": inputs, "outputs": outputs}
        return {
            "kind": "op",
            "id": own_id,
            "name": node.name,
            "op": node.op,
            "role": formats.named(self.model.format).meaning(node).role,
            "path": list(node.path),
            "attributes": msgspec.to_builtins(node.attributes),
            "calls": [{"role": call.role, "graph": self.model.graphs[call.graph].id} for call in node.calls],
            "inputs": inputs,
            "outputs": outputs,
        }

    def operand(self, value: Value | None) -> GraphInput:
        if value is None:
            return {"tensor": "", "from": None, "port": 0, "control": False}
        producer = self.ids[value.producer] if value.producer >= 0 else None
        return {"tensor": value.name, "from": producer, "port": value.port, "control": False}


def add_variety(written: GraphVariety, model: Model, scope: Scope) -> None:
    def difference(departure: Departure) -> GraphDifference:
        return {
            "kind": departure.kind,
            "what": departure.what,
            "where": departure.where,
            "value": departure.value,
            "usual": departure.usual,
            "nodes": [node_id(model.nodes[index]) for index in departure.nodes],
        }

    if scope.variety and scope.variety.variants:
        written["variants"] = [
            {
                "label": each.label,
                "members": each.members[:],
                "differences": [*map(difference, each.departures)],
            }
            for each in scope.variety.variants
        ]
    if scope.variety and scope.variety.indices:
        written["indices"] = list(map(difference, scope.variety.indices))
    if scope.variety and scope.variety.uncompared:
        written["uncompared"] = scope.variety.uncompared[:]


def first_node(scope: Scope) -> int:
    first: Scope | int = scope
    while not isinstance(first, int):
        first = first.children[0]
    return first
