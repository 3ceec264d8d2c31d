"""How costs changed, scope by scope.

The scopes are the second model's. What was removed counts in the scope that took the place of its own.
"""

from collections import Counter, defaultdict
from itertools import accumulate
from typing import NamedTuple

from opscope.analysis import Analysis, Cost, costs
from opscope.analysis.diff.drift import Drift
from opscope.analysis.diff.pairs import NONE, Matching
from opscope.ir import Model
from opscope.structure import Scope, Structure

_ROOT = 0


class ScopeChange(NamedTuple):
    path: tuple[str, ...]  # the names of the scopes around it, and its own
    before: Cost
    after: Cost


class ScopeDrift(NamedTuple):
    path: tuple[str, ...]
    is_member: bool  # of a repeat, as a layer is
    drift: Drift


def differ(before: Cost, after: Cost) -> bool:
    """In parameters, their bytes or MACs."""
    return before[:3] != after[:3]


class _Flat:
    """A tree's scopes, parents first. Each is a range of `nodes`."""

    def __init__(self, root: Scope) -> None:
        self.scopes = [root]
        self.parent, self.start, self.end = [NONE], [0], [0]
        self.nodes: list[int] = []
        self.owner: list[int] = []  # by position
        stack = [(_ROOT, iter(root.children))]
        while stack:
            number, children = stack[-1]
            for child in children:
                if isinstance(child, int):
                    self.nodes.append(child)
                    self.owner.append(number)
                    continue
                stack.append((len(self.scopes), iter(child.children)))
                self.scopes.append(child)
                self.parent.append(number)
                self.start.append(len(self.nodes))
                self.end.append(0)
                break
            else:
                self.end[stack.pop()[0]] = len(self.nodes)

    def span(self, scope: int) -> slice:
        return slice(self.start[scope], self.end[scope])

    def outwards(self, scope: int) -> list[int]:
        """The scope and those around it, less the root."""
        chain = []
        while scope > _ROOT:
            chain.append(scope)
            scope = self.parent[scope]
        return chain

    def path(self, scope: int) -> tuple[str, ...]:
        return tuple(self.scopes[outer].name for outer in reversed(self.outwards(scope)))

    def declared_path(self, scope: int) -> tuple[str, ...]:
        scopes = (self.scopes[outer] for outer in self.outwards(scope))
        return tuple(each.name for each in scopes if each.origin == "declared")

    def named_path(self, scope: int, model: Model) -> tuple[str, ...]:
        """The path that the file gives a declared scope, with the levels that the tree leaves out."""
        name = self.scopes[scope].name.rpartition("/")[2]
        paths = (model.nodes[node].path for node in self.nodes[self.span(scope)])
        found = Counter(path[: path.index(name) + 1] for path in paths if name in path)
        return found.most_common(1)[0][0] if found and self.scopes[scope].origin == "declared" else ()


class _Successors:
    """Which scope of the second model stands for a scope of the first."""

    def __init__(self, old: _Flat, new: _Flat, matching: Matching, structure: Structure) -> None:
        self._old, self._new = old, new
        # Constants and shape arithmetic go wherever their readers draw them, so they are no evidence.
        position = {y: at for at, y in enumerate(new.nodes) if not structure.folded[y] + structure.noise[y]}
        self._positions = [position.get(matching.in_b[x], NONE) for x in old.nodes]
        taken = set(self._positions)
        self._kept_before = [0, *accumulate(at in taken for at in range(len(new.nodes)))]
        self._fresh = {
            new.declared_path(number): number
            for number, scope in enumerate(new.scopes)
            if number and scope.origin == "declared" and not self._kept(number)
        }
        self._fresh_by_name = {
            new.named_path(number, matching.b.model): number for number in self._fresh.values()
        }
        self._found: dict[int, int | None] = {_ROOT: _ROOT}

    def of(self, scope: int) -> int | None:
        if scope not in self._found:
            self._found[scope] = self._find(scope)
        return self._found[scope]

    def of_lone(self, path: tuple[str, ...], around: int) -> int:
        """For an operator that had its scope to itself: the file has that scope and the tree does not."""
        for length in range(len(path), 0, -1):
            fresh = self._fresh_by_name.get(path[:length])
            if fresh and (around == _ROOT or around in self._new.outwards(fresh)):
                return fresh
        return around

    def _kept(self, scope: int) -> int:
        return self._kept_before[self._new.end[scope]] - self._kept_before[self._new.start[scope]]

    def _find(self, scope: int) -> int | None:
        old, new = self._old, self._new
        positions = [at for at in self._positions[old.span(scope)] if at != NONE]
        if not positions:
            return (
                self._fresh.get(old.declared_path(scope)) if old.scopes[scope].origin == "declared" else None
            )
        last = max(positions)
        around = [outer for outer in new.outwards(new.owner[min(positions)]) if new.end[outer] > last]
        tight = [outer for outer in around if self._kept(outer) == self._kept(around[0])] or [_ROOT]
        alike = [outer for outer in tight if new.scopes[outer].name == old.scopes[scope].name] or tight[-1:]
        # A name may recur, as in `model/model`.
        return next((outer for outer in alike if new.path(outer) == old.path(scope)), alike[0])


def changed_scopes(
    matching: Matching,
    structures: tuple[Structure, Structure],
    analyses: tuple[Analysis, Analysis],
    replaced_by: dict[int, int],
) -> list[ScopeChange]:
    """Of the main graph, each before those inside it. A scope that is gone has none listed inside it."""
    a, b = matching.a.model, matching.b.model
    if not a.graphs or not b.graphs:
        return []
    old_cost, new_cost = (analysis.costs.of for analysis in analyses)
    new = _Flat(structures[1].full[b.main])
    after = [new_cost(y) for y in new.nodes]
    before = [costs.FREE if (x := matching.in_a[y]) == NONE else old_cost(x) for y in new.nodes]
    touched = {owner for owner, p, q in zip(new.owner, before, after, strict=True) if differ(p, q)}

    lost: dict[int, list[Cost]] = defaultdict(list)  # by the scope of the second model
    gone: dict[int, dict[int, ScopeChange]] = defaultdict(dict)
    removed = {
        x for x in a.graphs[a.main].nodes if matching.in_b[x] == NONE and differ(old_cost(x), costs.FREE)
    }
    if removed:
        old = _Flat(structures[0].full[a.main])
        successors = _Successors(old, new, matching, structures[1])
        owner_of = dict(zip(new.nodes, new.owner, strict=True))
        added_under = _added_by_path(matching, new.nodes)
        for x, owner in zip(old.nodes, old.owner, strict=True):
            if x not in removed:
                continue
            outermost_gone, scope = None, owner
            if x in replaced_by and not (a.nodes[x].path and b.nodes[replaced_by[x]].path):
                heir = owner_of[replaced_by[x]]
            else:
                while (found_heir := successors.of(scope)) is None:
                    outermost_gone, scope = scope, old.parent[scope]
                heir = found_heir if outermost_gone else successors.of_lone(a.nodes[x].path, found_heir)
            touched.add(heir)
            for outer in new.outwards(heir):
                lost[outer].append(old_cost(x))
            if outermost_gone is not None and outermost_gone not in gone[heir]:
                inside = (i for i in old.nodes[old.span(outermost_gone)] if i in removed)
                path = (*new.path(heir), old.scopes[outermost_gone].name)
                now = costs.total(map(new_cost, added_under.get(old.named_path(outermost_gone, a), ())))
                gone[heir][outermost_gone] = ScopeChange(path, costs.total(map(old_cost, inside)), now)

    found = []
    for scope in sorted({_ROOT, *(outer for inner in touched for outer in new.outwards(inner))}):
        if scope != _ROOT:
            span = new.span(scope)
            sums = costs.total([*before[span], *lost[scope]]), costs.total(after[span])
            if differ(*sums):
                found.append(ScopeChange(new.path(scope), *sums))
        found += (each for each in gone[scope].values() if differ(each.before, each.after))
    return found


def drift_by_scope(root: Scope, drifts: dict[int, Drift]) -> list[ScopeDrift]:
    """Of the scopes that have weights, each before those inside it."""
    tree = _Flat(root)
    sums: dict[int, Drift] = defaultdict(Drift)
    for node, owner in zip(tree.nodes, tree.owner, strict=True):
        for scope in tree.outwards(owner) if node in drifts else ():
            sums[scope] += drifts[node]
    return [
        ScopeDrift(tree.path(scope), tree.scopes[tree.parent[scope]].origin == "repeat", sums[scope])
        for scope in sorted(sums)
    ]


def _added_by_path(matching: Matching, nodes: list[int]) -> dict[tuple[str, ...], list[int]]:
    """Under each scope that the file declares around them.

    Where one fused operator replaces a whole scope, the file still has the scope and the tree does not.
    """
    found: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for y in nodes:
        path = matching.b.nodes[y].path if matching.in_a[y] == NONE else ()
        for length in range(1, len(path) + 1):
            found[path[:length]].append(y)
    return found
