"""What `opscope summary --json` and `opscope check --json` write. Public, so only ever added to."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NotRequired, final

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


@final
class SummaryScope(GraphVariety):
    """`id` is that of the graph JSON. `parent` is null for a scope at the top of the main graph."""

    id: str
    name: str
    parent: str | None
    origin: Origin
    totals: GraphTotals


@final
class SummaryOperator(TypedDict):
    """One with weights or MACs, beside scopes or at the top. It comes `after` that scope there."""

    id: str
    name: str
    op: str
    parent: str | None
    after: str | None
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
    lone_operators: list[SummaryOperator]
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
    scopes, lone = _scopes(model, structure.full[model.main], analysed) if model.graphs else ([], [])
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
        "scopes": scopes,
        "lone_operators": lone,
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


def _scopes(
    model: Model, root: Scope, analysed: Analysis
) -> tuple[list[SummaryScope], list[SummaryOperator]]:
    listed: list[SummaryScope] = []
    lone = list(_lone(model, root, [], None, analysed))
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
                if any(type(each) is Scope for each in child.children):
                    around = [outer["name"] for outer, *_ in stack if outer]
                    lone += _lone(model, child, around, inner["id"], analysed)
                break
            ops += model.nodes[child].kind == "op"
            parts.append(analysed.costs.of(child))
        else:
            stack.pop()
            if written:
                stack[-1][2].append(cost := costs.total(parts))
                written["totals"] = graph_json.totals(ops - ops_before, cost)
    return listed, lone


def _lone(
    model: Model, scope: Scope, around: list[str], parent: str | None, analysed: Analysis
) -> Iterator[SummaryOperator]:
    """One that had a scope of the file to itself takes that scope's name."""
    after = None
    for child in scope.children:
        if not isinstance(child, int):
            after = scope_id(len(around) + 1, node_id(model.nodes[graph_json.first_node(child)]))
            continue
        if (cost := analysed.costs.of(child)) == costs.FREE:
            continue
        node = model.nodes[child]
        totals = graph_json.totals(int(node.kind == "op"), cost)
        if totals["params"] or totals["macs"] != 0 or totals["unknown_weights"] or totals["uncounted"]:
            own = node.path[-1] if node.path else ""
            is_own = node.kind == "op" and own and not any(name.endswith(own) for name in around)
            name = own if is_own else node.name.rpartition("/")[2] if node.path else node.name
            yield {
                "id": node_id(node),
                "name": name,
                "op": node.op,
                "parent": parent,
                "after": after,
                "totals": totals,
            }
