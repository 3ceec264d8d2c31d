"""Writes the bundle of a comparison: the merged graph, and what changed in it."""

from collections import defaultdict
from pathlib import Path
from typing import get_args

import numpy as np

from opscope.analysis import Cost, costs
from opscope.analysis.diff import Change, Merged, Result, scopes
from opscope.bundle.arrays import ints, running_total
from opscope.bundle.boxes import link
from opscope.bundle.changes import ADDED, CHANGED, REMOVED, ChangeColumns, Differences
from opscope.bundle.details import node_near
from opscope.bundle.file import fill
from opscope.bundle.overlay_writer import costs_view
from opscope.bundle.store import new_store
from opscope.bundle.trees import Tree
from opscope.bundle.views import ChangeGroup, Comparison, Difference, TreeName
from opscope.bundle.visible import Visible
from opscope.structure import Noise

_MAX_GROUPS = 500
_MAX_PLACES = 300


def write_comparison(result: Result, target: Path) -> None:
    """`target` appears whole or not at all."""
    merged = Merged(result.matching, result.analyses)
    columns = _columns(result, merged)
    for node in np.flatnonzero(columns.node).tolist():
        merged.structure.noise[node] = Noise.NONE  # no switch hides a change
    with new_store(target, merged.model.nodes) as store:
        store.put_columns("changes", columns)
        visible = fill(store, merged.model, merged.structure, is_comparison=True)
        before, after = _node_costs(result, merged)
        by_tree = {name: _of_scopes(visible.tables.tree(name), before, after) for name in get_args(TreeName)}
        store.put_json("differences", Differences(_of_nodes(result, merged), by_tree))
        store.put_json("comparison", _summary(result, merged, visible))


def _columns(result: Result, merged: Merged) -> ChangeColumns:
    changes = result.changes
    node = np.zeros(len(merged.model.nodes), np.int64)
    for code, listed in ((ADDED, changes.added), (REMOVED, changes.removed), (CHANGED, changes.changed)):
        node[ints(map(merged.place, listed.values()))] = code
    gained, lost = (np.array(pairs, np.int64).reshape(-1, 2).T for pairs in (merged.gained, merged.lost))
    return ChangeColumns(node, gained[0], gained[1], lost[0], lost[1])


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


def _node_costs(result: Result, merged: Merged) -> tuple[list[Cost], list[Cost]]:
    """By the node of the merged graph, in each of the models."""
    size = len(merged.model.nodes)
    before, after = [costs.FREE] * size, [costs.FREE] * size
    for x, node in enumerate(merged.of_a):
        before[node] = result.analyses[0].costs.of(x)
    for y in range(len(result.models[1].nodes)):
        after[y] = result.analyses[1].costs.of(y)
    return before, after


def _of_scopes(tree: Tree, before: list[Cost], after: list[Cost]) -> dict[int, list[Difference]]:
    order = tree.node.tolist()
    sides = [before[node] for node in order], [after[node] for node in order]
    touched = running_total(ints(map(scopes.differ, *sides)))
    found = {}
    for scope in np.flatnonzero(touched[tree.end] > touched[tree.start]).tolist():
        span = slice(tree.start.item(scope), tree.end.item(scope))
        p, q = (_cost_texts(costs.total(side[span])) for side in sides)
        found[scope] = [Difference(what=key, before=p[key], after=q[key]) for key in p if p[key] != q[key]]
    return found


def _cost_texts(cost: Cost) -> dict[str, str]:
    macs = f"{cost.macs:,}" if isinstance(cost.macs, int) else costs.formula(cost.macs) or "?"
    return {"parameters": f"{cost.params:,}", "weight bytes": f"{cost.weight_bytes:,}", "MACs": macs}


def _summary(result: Result, merged: Merged, visible: Visible) -> Comparison:
    structural = [group for group in result.groups if group.is_structural]
    listed = structural[:_MAX_GROUPS] + result.groups[len(structural) :]
    groups: list[ChangeGroup] = [
        {
            "text": group.text,
            "change": group.kind,
            "count": len(group.edits),
            "places": [
                link(visible, node_near(visible, merged.place(edit.changes[0])))
                for edit in group.edits[:_MAX_PLACES]
            ],
        }
        for group in listed
    ]
    notes = list(result.notes)
    if len(structural) > _MAX_GROUPS:
        notes.append(f"Of {len(structural):,} kinds of edit, the {_MAX_GROUPS} most frequent are listed.")
    changes = result.changes
    before, after = (costs_view(analysis.costs.totals) for analysis in result.analyses)
    return {
        "names": ("", ""),  # a bundle is shared by all models of the same content
        "added": len(changes.added),
        "removed": len(changes.removed),
        "changed": len(changes.changed),
        "totals": (before, after),
        "groups": groups,
        "notes": notes,
    }
