"""Writes a comparison as the diff JSON."""

from opscope.analysis import Cost
from opscope.analysis.diff import Change, Result
from opscope.analysis.diff.drift import Drift
from opscope.bundle.documents import graph_json
from opscope.bundle.documents.diff_schema import (
    DiffChange,
    DiffCosts,
    DiffDistance,
    DiffDocument,
    DiffDrift,
    DiffLayers,
    DiffModel,
    DiffNode,
)
from opscope.ir import node_id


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
        "verdict": result.verdict,
        "different": None if result.verdict == "unknown" else result.verdict == "different",
        "structure_only": result.structure_only,
        "a": model(0),
        "b": model(1),
        "summary": [
            {"text": each.text, "change": each.kind, "count": len(each.edits), "step": each.step}
            for each in result.groups
        ],
        "added": listed(changes.added),
        "removed": listed(changes.removed),
        "changed": listed(changes.changed),
        "renamed": list(map(node, changes.renamed)),
        "values": [{**node(each), "largest_difference": each.largest} for each in changes.values],
        "scopes": [{"path": list(path), "a": _costs(p), "b": _costs(q)} for path, p, q in result.scopes()],
        "drift": _drift(result),
        "layers": _layers(result),
        "uncompared": [
            {"aspect": each.aspect, "count": each.count, "text": each.text} for each in result.uncompared
        ],
        "notes": result.notes + [each.text for each in result.uncompared],
    }


def _layers(result: Result) -> DiffLayers | None:
    if (layers := result.layers) is None:
        return None
    a, b = (model.nodes for model in result.models)
    return {
        "count_a": layers.counts[0],
        "count_b": layers.counts[1],
        "pairs": [
            {"id_a": node_id(a[x]), "id_b": node_id(b[y]), "name_a": a[x].name, "name_b": b[y].name}
            for x, y in layers.pairs
        ],
    }


def _drift(result: Result) -> DiffDrift | None:
    if (movement := result.movement) is None:
        return None
    nodes_a, nodes_b = (model.nodes for model in result.models)
    return {
        **_distance(movement.total),
        "cause": movement.cause or None,
        "scopes": [
            {"path": list(path), "in_repeat": is_member, **_distance(drift)}
            for path, is_member, drift in result.scope_drifts()
        ],
        "weights": [
            {
                "name": nodes_b[y].name or nodes_b[y].outputs[0].name,
                "id_a": node_id(nodes_a[movement.partners[y]]) if y in movement.partners else None,
                "id_b": node_id(nodes_b[y]),
                **_distance(drift),
            }
            for y, drift in movement.drifts.items()
        ],
    }


def _distance(drift: Drift) -> DiffDistance:
    return {"relative": drift.relative, "measured": drift.measured, "unmeasured": drift.unmeasured}


def _costs(cost: Cost) -> DiffCosts:
    totals = graph_json.totals(0, cost)
    found: DiffCosts = {
        "params": totals["params"],
        "weight_bytes": totals["weight_bytes"],
        "macs": totals["macs"],
    }
    if "macs_formula" in totals:
        found["macs_formula"] = totals["macs_formula"]
    if totals["unknown_weights"]:
        found["unknown_weights"] = totals["unknown_weights"]
    if totals["uncounted"]:
        found["uncounted"] = totals["uncounted"]
    return found
