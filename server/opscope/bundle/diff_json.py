"""The diff JSON. Public, so only ever added to."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from opscope.analysis import Cost
from opscope.analysis.diff import Change, Result, report
from opscope.bundle import graph_json
from opscope.bundle.graph_schema import GraphTotals
from opscope.ir import Kind, node_id


class DiffDifference(TypedDict):
    """`what`, `before` and `after` are text for people. Null is absent, or too large to show."""

    aspect: report.Aspect
    what: str
    before: str | None
    after: str | None


class DiffNode(TypedDict):
    """An operator, input, output or weight. Its name and type are those in `b`, if it is there."""

    kind: Kind
    name: str
    op: str | None
    id_a: str | None
    id_b: str | None
    differences: list[DiffDifference]


class DiffChange(DiffNode):
    """`summary` is the position of its line in the document's `summary`."""

    summary: int
    consequences: list[DiffNode]


class DiffValues(DiffNode):
    """`largest_difference` is absolute, and null unless two finite numbers differ."""

    largest_difference: float | None


class DiffLine(TypedDict):
    """The same edit, made in `count` places."""

    text: str
    change: report.Kind
    count: int


class DiffCosts(TypedDict):
    """As in the graph JSON's `totals`."""

    params: int | str
    weight_bytes: int | str | None
    macs: int | str | None
    macs_formula: NotRequired[str]


class DiffScope(TypedDict):
    """`path` has the names of the scopes around it, and then its own."""

    path: list[str]
    a: DiffCosts
    b: DiffCosts


class DiffModel(TypedDict):
    format: str
    totals: GraphTotals


class DiffDocument(TypedDict):
    """What changed from model `a` to model `b`. `notes` says what could not be compared."""

    schema_version: Literal[1]
    different: bool
    a: DiffModel
    b: DiffModel
    summary: list[DiffLine]
    added: list[DiffChange]
    removed: list[DiffChange]
    changed: list[DiffChange]
    renamed: list[DiffNode]
    values: list[DiffValues]
    scopes: list[DiffScope]
    notes: list[str]


def document(result: Result) -> DiffDocument:
    changes = result.changes
    nodes_a, nodes_b = (model.nodes for model in result.models)
    line_of = {
        change: number
        for number, group in enumerate(result.groups)
        if group.is_structural
        for edit in group.edits
        for change in edit.changes
    }

    def node(change: Change) -> DiffNode:
        x, y = change.a, change.b
        named = nodes_a[x or 0] if y is None else nodes_b[y]
        return {
            "kind": named.kind,
            "name": named.name,
            "op": named.op or None,
            "id_a": None if x is None else node_id(nodes_a[x]),
            "id_b": None if y is None else node_id(nodes_b[y]),
            "differences": [
                {"aspect": each.aspect, "what": each.what, "before": each.before, "after": each.after}
                for each in change.differences
            ],
        }

    def listed(causes: dict[int, Change]) -> list[DiffChange]:
        return [
            {**node(each), "summary": line_of[each], "consequences": list(map(node, each.consequences))}
            for each in causes.values()
        ]

    def model(side: int) -> DiffModel:
        read = result.models[side]
        ops = sum(graph.counts.get("op", 0) for graph in read.graphs)
        return {"format": read.format, "totals": graph_json.totals(ops, result.analyses[side].costs.totals)}

    return {
        "schema_version": 1,
        "different": bool(result.groups),
        "a": model(0),
        "b": model(1),
        "summary": [
            {"text": each.text, "change": each.kind, "count": len(each.edits)} for each in result.groups
        ],
        "added": listed(changes.added),
        "removed": listed(changes.removed),
        "changed": listed(changes.changed),
        "renamed": list(map(node, changes.renamed)),
        "values": [{**node(each), "largest_difference": each.largest} for each in changes.values],
        "scopes": [{"path": list(path), "a": _costs(p), "b": _costs(q)} for path, p, q in result.scopes()],
        "notes": list(result.notes),
    }


def _costs(cost: Cost) -> DiffCosts:
    totals = graph_json.totals(0, cost)
    found: DiffCosts = {
        "params": totals["params"],
        "weight_bytes": totals["weight_bytes"],
        "macs": totals["macs"],
    }
    if "macs_formula" in totals:
        found["macs_formula"] = totals["macs_formula"]
    return found
