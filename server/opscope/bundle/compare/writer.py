"""Writes the bundle of a comparison: the merged graph, and what changed in it."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Literal

import numpy as np
from msgspec.structs import astuple

from opscope.analysis.diff import Change, Group, Merged, Result
from opscope.analysis.diff.drift import Drift
from opscope.analysis.diff.report import Kind
from opscope.bundle.file import fill_first_view, fill_rest
from opscope.bundle.page_types import BoxDrift, ChangeGroup, Comparison, Difference, Movement
from opscope.bundle.query.boxes import link
from opscope.bundle.query.details import node_near
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.arrays import ints
from opscope.bundle.storage.changes import ADDED, CHANGED, REMOVED, ChangeColumns, Differences
from opscope.bundle.storage.draft import Draft
from opscope.structure import Noise

_MAX_GROUPS = 500
_MAX_PLACES = 10_000  # in all
_FARTHEST = 8
_LEAST_PLACES = 20  # of each group, even so


def write_comparison(result: Result, target: Path) -> None:
    """`target` appears whole or not at all."""
    merged = Merged(result.matching, result.analyses, result.groups)
    columns = _columns(result, merged)
    for node in np.flatnonzero(columns.node).tolist():
        merged.structure.noise[node] = Noise.NONE  # no switch hides a change
    draft = Draft(merged.model.nodes)
    draft.put_columns("changes", columns)
    drifts = {y: astuple(drift) for y, drift in result.movement.drifts.items()} if result.movement else {}
    draft.put_json("differences", Differences(_of_nodes(result, merged), _edits(result, merged), drifts))
    visible = fill_first_view(draft, merged.model, merged.structure, is_comparison=True)
    fill_rest(draft, merged.model, merged.structure)
    draft.put_json("comparison", _summary(result, merged, visible))
    draft.save(target)


def _columns(result: Result, merged: Merged) -> ChangeColumns:
    changes = result.changes
    node = np.zeros(len(merged.model.nodes), np.int64)
    for code, listed in ((ADDED, changes.added), (REMOVED, changes.removed), (CHANGED, changes.changed)):
        node[ints(map(merged.place, listed.values()))] = code
    gained, lost = (np.array(pairs, np.int64).reshape(-1, 2).T for pairs in (merged.gained, merged.lost))
    in_a, in_b = np.full(len(node), -1), np.arange(len(node))
    in_a[ints(merged.of_a)] = np.arange(len(merged.of_a))
    in_b[len(result.models[1].nodes) :] = -1
    return ChangeColumns(node, in_a, in_b, gained[0], gained[1], lost[0], lost[1])


def _of_nodes(result: Result, merged: Merged) -> dict[int, list[Difference]]:
    changes = result.changes
    causes = [*changes.changed.values(), *changes.added.values(), *changes.removed.values()]
    consequences = [each for cause in causes for each in cause.consequences]
    found: dict[int, list[Difference]] = defaultdict(list)
    for change in (*causes, *consequences, *changes.values, *changes.renamed):
        if change.differences:
            found[merged.place(change)] += _differences(change)
    return found


def _differences(change: Change) -> list[Difference]:
    if change.kind == "values" and not (change.differences[0].before and change.differences[0].after):
        by = f" by up to {change.largest:.3g}" if change.largest else ""
        return [{"what": "values", "before": None, "after": f"changed{by}"}]
    return [{"what": each.what, "before": each.before, "after": each.after} for each in change.differences]


def _edits(result: Result, merged: Merged) -> list[tuple[list[int], list[int]]]:
    """In data order."""
    found = []
    for edit in (edit for group in result.groups for edit in group.edits if len(edit.changes) > 1):
        went = sorted((c.a for c in edit.changes if c.a is not None), key=result.matching.a.rank.__getitem__)
        came = sorted((c.b for c in edit.changes if c.b is not None), key=result.matching.b.rank.__getitem__)
        found.append(([merged.of_a[x] for x in went], came))
    return found


def _summary(result: Result, merged: Merged, visible: Visible) -> Comparison:
    structural = [group for group in result.groups if group.is_structural]
    listed = structural[:_MAX_GROUPS] + result.groups[len(structural) :]
    groups: list[ChangeGroup] = []
    room = _MAX_PLACES
    for group in listed:
        edits = group.edits[: max(room, _LEAST_PLACES)]
        room -= len(edits)
        places = [link(visible, node_near(visible, merged.place(edit.changes[0]))) for edit in edits]
        groups.append(
            {"text": group.text, "change": _kind(group), "count": len(group.edits), "places": places}
        )
    counts = Counter(_kind(group) for group in structural for _ in group.edits)
    changes = result.changes
    return {
        "names": ("", ""),  # a bundle is shared by all models of the same content
        "verdict": result.verdict,
        "edits": {"added": counts["added"], "removed": counts["removed"], "changed": counts["changed"]},
        "replaced": counts["replaced"],
        "nodes": {
            "added": len(changes.added),
            "removed": len(changes.removed),
            "changed": len(changes.changed),
        },
        "groups": groups,
        "unlisted": len(result.groups) - len(listed),
        "uncompared": [
            {"aspect": each.aspect, "count": each.count, "text": each.text} for each in result.uncompared
        ],
        "notes": result.notes,
        "movement": _movement(result, visible),
    }


def _movement(result: Result, visible: Visible) -> Movement | None:
    if (movement := result.movement) is None:
        return None
    total, nodes = movement.total, result.models[1].nodes
    moved = [(y, drift) for y, drift in movement.drifts.items() if drift.moved]
    moved.sort(key=lambda each: -(each[1].relative or np.inf))
    is_checkpoint = result.models[1].provenance != "file" and total.measured > total.unmeasured
    return {
        "total": _box_drift(total),
        "leads": bool(moved) and (is_checkpoint or not any(group.is_structural for group in result.groups)),
        "cause": movement.cause,
        "farthest": [
            (
                link(visible, node_near(visible, y)),
                nodes[y].name or nodes[y].outputs[0].name,
                _box_drift(drift),
            )
            for y, drift in moved[:_FARTHEST]
        ],
    }


def _box_drift(drift: Drift) -> BoxDrift:
    return {
        "moved": drift.moved,
        "before": drift.before,
        "measured": drift.measured,
        "unmeasured": drift.unmeasured,
    }


def _kind(group: Group) -> Kind | Literal["replaced"]:
    return "replaced" if group.is_replacement else group.kind
