"""A whole model as the graph JSON. `graph_schema` has its types."""

from collections.abc import Iterator, Mapping
from typing import cast

import msgspec

from opscope.bundle.graph_schema import (
    GraphDocument,
    GraphFinding,
    GraphInput,
    GraphNode,
    GraphOutput,
    GraphRoot,
    GraphScope,
    GraphTotals,
)
from opscope.bundle.ids import scope_id
from opscope.bundle.numbers import exact, exact_shape
from opscope.ir import UNKNOWN, Model, Value, node_id
from opscope.opsets import meaning
from opscope.structure.tree import Scope, Structure

# A scope being written: its remaining children, and the operators and parameters before it.
_Open = tuple[GraphRoot | GraphScope, Iterator[Scope | int], int, int]


def to_dict(model: Model, structure: Structure, dims: Mapping[str, int] | None = None) -> GraphDocument:
    """`dims` replaces symbols in shapes by sizes. The result shares nothing mutable with the model."""
    writer = _Writer(model, structure, dims or {})
    return {
        "schema_version": 1,
        "format": model.format,
        "totals": _totals(sum(node.kind == "op" for node in model.nodes), sum(structure.params)),
        "findings": findings(model),
        "graphs": [writer.graph(index) for index in main_first(model.main, len(model.graphs))],
    }


def main_first(main: int, graphs: int) -> list[int]:
    return sorted(range(graphs), key=lambda index: index != main)


def findings(model: Model) -> list[GraphFinding]:
    return [
        {
            "code": finding.code,
            "severity": finding.severity,
            "message": finding.message,
            "node": None if finding.node is None else node_id(model.nodes[finding.node]),
        }
        for finding in model.findings
    ]


def _totals(ops: int, params: int) -> GraphTotals:
    return {"ops": ops, "params": exact(params), "macs": None}


class _Writer:
    def __init__(self, model: Model, structure: Structure, dims: Mapping[str, int]) -> None:
        self.model = model
        self.structure = structure
        self.dims = dims
        self.ids = [node_id(node) for node in model.nodes]

    def graph(self, index: int) -> GraphRoot:
        graph = self.model.graphs[index]
        root: GraphRoot = {"id": graph.id, "name": graph.name, "children": []}
        ops = params = 0  # so far
        stack: list[_Open] = [(root, iter(self.structure.full[index].children), 0, 0)]
        while stack:
            written, children, ops_before, params_before = stack[-1]
            for child in children:
                if not isinstance(child, int):
                    written["children"].append(inner := self.scope(child, len(stack)))
                    stack.append((inner, iter(child.children), ops, params))
                    break
                written["children"].append(self.node(child))
                ops += self.model.nodes[child].kind == "op"
                params += self.structure.params[child]
            else:
                stack.pop()
                if stack:
                    cast("GraphScope", written)["totals"] = _totals(ops - ops_before, params - params_before)
        return root

    def scope(self, scope: Scope, depth: int) -> GraphScope:
        """Without its children and their totals."""
        return {
            "kind": "scope",
            "id": scope_id(depth, self.ids[_first_node(scope)]),
            "name": scope.name,
            "origin": scope.origin,
            "totals": _totals(0, 0),
            "children": [],
        }

    def node(self, index: int) -> GraphNode:
        node = self.model.nodes[index]
        inputs = [self.operand(value) for value in node.inputs]
        for before in node.controls:
            name = self.model.nodes[before].name
            inputs.append({"tensor": name, "from": self.ids[before], "port": 0, "control": True})
        outputs = [self.output(value) for value in node.outputs]
        own_id = self.ids[index]
        if node.kind != "op":
            return {"kind": node.kind, "id": own_id, "name": node.name, "inputs": inputs, "outputs": outputs}
        return {
            "kind": "op",
            "id": own_id,
            "name": node.name,
            "op": node.op,
            "role": meaning(self.model.format, node.op).role,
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

    def output(self, value: Value) -> GraphOutput:
        shape = value.type.shape
        if shape and self.dims:
            shape = tuple(self.dims.get(dim, dim) if isinstance(dim, str) else dim for dim in shape)
        output: GraphOutput = {
            "tensor": value.name,
            "dtype": value.type.dtype,
            "shape": exact_shape(shape),
            "origin": None if value.type == UNKNOWN else "inferred" if value.inferred else "declared",
        }
        if value.type.container:
            output["container"] = value.type.container
        return output


def _first_node(scope: Scope) -> int:
    first: Scope | int = scope
    while not isinstance(first, int):
        first = first.children[0]
    return first
