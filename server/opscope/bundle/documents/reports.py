"""What `opscope summary --json` and `opscope check --json` write. Public, so only ever added to."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from opscope import formats
from opscope.analysis import Analysis, Cost, costs
from opscope.bundle.documents import graph_json, memory_views
from opscope.bundle.documents.graph_schema import GraphFinding, GraphOutput, GraphTotals, GraphVariety
from opscope.bundle.documents.memory_schema import SummaryMemory
from opscope.bundle.ids import scope_id
from opscope.ir import Model, Provenance, node_id
from opscope.structure import wording
from opscope.structure.tree import Origin, Scope, Structure


class SummaryScope(GraphVariety):
    """`id` is that of the graph JSON. `parent` is null for a scope at the top of the main graph."""

    id: str
    name: str
    parent: str | None
    origin: Origin
    totals: GraphTotals


class SummaryOperatorType(TypedDict):
    op: str
    totals: GraphTotals


class SummaryDocument(TypedDict):
    """`scopes` are the main graph's, each before those inside it. `architecture` is lines for people."""

    schema_version: Literal[1]
    format: str
    provenance: Provenance
    provenance_reason: NotRequired[str]
    saved_as: NotRequired[str]
    architecture: list[str]
    symbols: list[str]
    inputs: list[GraphOutput]
    outputs: list[GraphOutput]
    totals: GraphTotals
    memory: SummaryMemory
    scopes: list[SummaryScope]
    op_types: list[SummaryOperatorType]


class CheckDocument(TypedDict):
    """`errors` and `warnings` count the entries of `findings`."""

    schema_version: Literal[1]
    format: str
    errors: int
    warnings: int
    findings: list[GraphFinding]


def check(model: Model, analysed: Analysis) -> CheckDocument:
    counts = Counter(finding.severity for finding in analysed.findings)
    return {
        "schema_version": 1,
        "format": model.format,
        "errors": counts["error"],
        "warnings": counts["warning"],
        "findings": graph_json.findings(model, analysed.findings),
    }


def summary(model: Model, structure: Structure, analysed: Analysis) -> SummaryDocument:
    inputs, outputs = ends(model, structure, analysed)
    written: SummaryDocument = {
        "schema_version": 1,
        "format": model.format,
        "provenance": model.provenance,
        "architecture": wording.summed_up(model, structure),
        "symbols": list(analysed.symbols),
        "inputs": inputs,
        "outputs": outputs,
        "totals": graph_json.model_totals(model, analysed.costs),
        "memory": memory_views.for_summary(model, analysed),
        "scopes": _scopes(model, structure.full[model.main], analysed) if model.graphs else [],
        "op_types": [
            {"op": type.op, "totals": graph_json.totals(type.uses, type.cost)}
            for type in analysed.costs.by_type
        ],
    }
    if model.provenance_reason:
        written["provenance_reason"] = model.provenance_reason
    if model.saved_as:
        written["saved_as"] = model.saved_as
    return written


def ends(
    model: Model, structure: Structure, analysed: Analysis
) -> tuple[list[GraphOutput], list[GraphOutput]]:
    """The main graph's inputs and outputs. If it names no outputs, those that nothing reads."""
    indices = model.graphs[model.main].nodes if model.graphs else []
    nodes = [model.nodes[index] for index in indices]
    meanings = list(map(formats.named(model.format).meaning, nodes))
    inputs = [
        value
        for node, meant in zip(nodes, meanings, strict=True)
        if node.kind == "input"
        or (meant.role == "input" and not any(v and v.producer >= 0 for v in node.inputs))
        for value in node.outputs
        if not value.data
    ]
    weights = set(structure.stored.weights)  # some exporters let every weight be fed
    defaults = (value for node in nodes if node.kind == "weight" for value in node.outputs)
    inputs += [
        value for value in defaults if value.data and value.data.feedable and value.producer not in weights
    ]
    outputs = [value for node in nodes if node.kind == "output" for value in node.inputs if value]
    if not outputs:
        read = {value.producer for node in model.nodes for value in node.inputs if value}
        read.update(before for node in nodes for before in node.controls)
        outputs = [
            node.outputs[0]
            for index, node, meant in zip(indices, nodes, meanings, strict=True)
            if index not in read and node.inputs and node.outputs and not meant.trains
        ]
    return (
        [graph_json.output(value, analysed) for value in inputs],
        [graph_json.output(value, analysed) for value in outputs],
    )


def _scopes(model: Model, root: Scope, analysed: Analysis) -> list[SummaryScope]:
    listed: list[SummaryScope] = []
    ops = 0  # so far
    stack: list[tuple[SummaryScope | None, Iterator[Scope | int], list[Cost], int]]
    stack = [(None, iter(root.children), [], 0)]
    while stack:
        written, children, parts, ops_before = stack[-1]
        for child in children:
            if not isinstance(child, int):
                inner: SummaryScope = {
                    "id": scope_id(len(stack), node_id(model.nodes[graph_json.first_node(child)])),
                    "name": child.name,
                    "parent": written["id"] if written else None,
                    "origin": child.origin,
                    "totals": graph_json.totals(0, costs.FREE),
                }
                graph_json.add_variety(inner, model, child)
                listed.append(inner)
                stack.append((inner, iter(child.children), [], ops))
                break
            ops += model.nodes[child].kind == "op"
            parts.append(analysed.costs.of(child))
        else:
            stack.pop()
            if written:
                stack[-1][2].append(cost := costs.total(parts))
                written["totals"] = graph_json.totals(ops - ops_before, cost)
    return listed
