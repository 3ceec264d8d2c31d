"""Splits a declared scope into its children, repairing any cycle that the file's scopes make."""

from collections import defaultdict
from heapq import heapify, heappop, heappush

from opscope.ir.topology import Edges, strong_components
from opscope.structure.level import edges_among
from opscope.structure.parts import Part, Parts
from opscope.structure.strays import common_path
from opscope.structure.tree import Noise

Key = str | int  # a child scope's name, or a node that is a child itself

_MOST_HELPERS = 12  # that a scope may hold beside one operator and still be dissolved
_MISPLACED_RUNS = (0, 1, 4)  # the longest run moved in each attempt; what is left splits its scope
_NEIGHBOURS = 4


def merge_chain(maker: Parts, scope: Part) -> None:
    """Merge a scope with its only child, and so on, into one title."""
    paths, depth = maker.paths, len(scope.path)
    first, last = paths[scope.nodes[0]], paths[scope.nodes[-1]]
    if len(first) > depth and first[: depth + 1] == last[: depth + 1]:
        scope.path = common_path(map(paths.__getitem__, scope.nodes))
        for name in scope.path[depth:]:
            outer = scope.name.rpartition("/")[2]
            # PyTorch names a container's children after it: layer1/layer1.0.
            scope.name += name[len(outer) :] if name.startswith(f"{outer}.") else f"/{name}"


def split(maker: Parts, scope: Part) -> list[Part]:
    """The children of a declared scope, whose nodes are in the order that data flows."""
    children, tangled = _children(maker, scope)
    if tangled and _move_interrupters(maker, scope, tangled):
        children, tangled = _children(maker, scope)
    schedules = [_runs(maker, nodes, len(scope.path)) for nodes in tangled]
    for longest in _MISPLACED_RUNS:
        if tangled and _move_misplaced(maker, scope, tangled, schedules, longest):
            children, tangled = _children(maker, scope)
            schedules = [_runs(maker, nodes, len(scope.path)) for nodes in tangled]
    if tangled:
        knotted = {index for nodes in tangled for index in nodes}
        children = [nodes for nodes in children if nodes[0] not in knotted]
        children += [run for runs in schedules for run in runs]
        children.sort(key=lambda nodes: maker.flow.rank[nodes[0]])
    return [part for nodes in children for part in _parts(maker, nodes, len(scope.path))]


def _parts(maker: Parts, nodes: list[int], depth: int) -> list[Part]:
    """A child scope, or its nodes if it holds just one operator worth a click."""
    path = maker.paths[nodes[0]][: depth + 1]
    name = path[depth] if len(path) > depth else ""
    if len(nodes) == 1:
        return [maker.leaf(nodes[0], name)]
    alone = len(nodes) <= 1 + _MOST_HELPERS and (
        sum(map(maker.shown.__getitem__, nodes)) == 1 or _were_one(maker, nodes)
    )
    if alone and all(maker.noise[index] != Noise.TRAINING for index in nodes):
        return [maker.leaf(index, name) for index in nodes]
    return [maker.declared(nodes, path)]


def _were_one(maker: Parts, nodes: list[int]) -> bool:
    """Whether a compiler lowered one operator to these, each of which has its name."""
    names = {maker.flow.model.nodes[index].name for index in nodes}
    return len(names) == 1 and "" not in names and sum(map(maker.layers.__getitem__, nodes)) < 2


def _children(maker: Parts, scope: Part) -> tuple[list[list[int]], list[list[int]]]:
    """The nodes of each child, and the nodes of each set of children that form a cycle."""
    paths, depth = maker.paths, len(scope.path)
    found: dict[Key, list[int]] = {}
    current: Key | None = None
    nodes: list[int] = []
    interleaved = False
    for index in scope.nodes:
        path = paths[index]
        key = path[depth] if len(path) > depth else index
        if key != current:
            current = key
            nodes = found.setdefault(key, [])
            interleaved = interleaved or bool(nodes)
        nodes.append(index)
    children = list(found.values())
    if not interleaved:
        return children, []
    before = edges_among([Part(nodes, 0, 0, 0, 0) for nodes in children], maker.flow.sources)
    cycles = [cycle for cycle in strong_components(before, range(len(children))) if len(cycle) > 1]
    rank = maker.flow.rank.__getitem__
    return children, [
        sorted((index for child in cycle for index in children[child]), key=rank) for cycle in cycles
    ]


def _runs(maker: Parts, nodes: list[int], depth: int) -> list[list[int]]:
    """Schedule the nodes of a cycle of scopes, staying in each scope for as long as possible."""
    flow, paths = maker.flow, maker.paths
    keys: dict[int, Key] = {
        index: paths[index][depth] if len(paths[index]) > depth else index for index in nodes
    }
    waiting = {index: sum(source in keys for source in flow.sources[index]) for index in nodes}
    blocked: dict[Key, int] = defaultdict(int)  # edges into a scope from nodes that have yet to run
    ready: dict[Key, list[int]] = defaultdict(list)
    for index, key in keys.items():
        blocked[key] += sum(keys.get(source, key) != key for source in flow.sources[index])
        if not waiting[index]:
            ready[key].append(index)

    def urgency(index: int) -> tuple[int, int, int]:
        # A scope that can finish goes first; starting one for the sake of a helper comes last.
        return 0 if not blocked[keys[index]] else 2 - maker.shown[index], flow.rank[index], index

    queue = [urgency(index) for found in ready.values() for index in found]
    heapify(queue)
    runs = []
    while queue:
        index = heappop(queue)[2]
        if waiting[index] < 0:
            continue
        key = keys[index]
        run = ready.pop(key)
        for index in run:
            waiting[index] = -1
            for reader in flow.readers[index]:
                if reader in keys:
                    other = keys[reader]
                    waiting[reader] -= 1
                    blocked[other] -= other != key
                    if not waiting[reader]:
                        (run if other == key else ready[other]).append(reader)
                    if other != key and ready[other] and not (waiting[reader] and blocked[other]):
                        heappush(queue, urgency(ready[other][-1]))
        runs.append(sorted(run, key=flow.rank.__getitem__))
    return runs


def _move_interrupters(maker: Parts, scope: Part, tangled: list[list[int]]) -> bool:
    """Move light operators into the child with layers that feeds and reads them. Say whether any moved."""
    flow, paths, depth = maker.flow, maker.paths, len(scope.path) + 1
    moved = False
    for nodes in tangled:
        hosts = {
            paths[index][:depth] for index in nodes if maker.layers[index] and len(paths[index]) >= depth
        }
        for index in nodes:
            own = paths[index][:depth]
            if maker.layers[index] or all(paths[source][:depth] == own for source in flow.feeders[index]):
                continue
            shared = [
                common_path((paths[source], paths[reader]))
                for source in flow.feeders[index][:_NEIGHBOURS]
                for reader in flow.readers[index][:_NEIGHBOURS]
                if maker.noise[reader] != Noise.TRAINING
            ]
            path = max(shared, key=len, default=())
            if path[:depth] in hosts and path[:depth] != own:
                paths[index] = path
                moved = True
    return moved


def _move_misplaced(
    maker: Parts, scope: Part, tangled: list[list[int]], schedules: list[list[list[int]]], longest: int
) -> bool:
    """Move the odd operators that make a cycle to where their neighbours are. Say whether any moved."""
    paths, depth = maker.paths, len(scope.path)
    shown = maker.shown.__getitem__
    moved = False
    for nodes, runs in zip(tangled, schedules, strict=True):
        largest: dict[tuple[str, ...], list[int]] = {}
        for run in runs:
            child = paths[run[0]][depth : depth + 1]
            if child and len(run) > len(largest.get(child, ())):
                largest[child] = run
        kept = {run[0] for run in largest.values()}
        loose = {
            index
            for run in runs
            if len(paths[run[0]]) == depth or (run[0] not in kept and sum(map(shown, run)) <= longest)
            for index in run
        }
        for index, path in _new_paths(maker, scope, [index for index in nodes if index in loose]).items():
            moved = moved or paths[index] != path
            paths[index] = path
    return moved


def _new_paths(maker: Parts, scope: Part, loose: list[int]) -> dict[int, tuple[str, ...]]:
    """For each node, the deepest scope that both feeds and reads it."""
    flow, paths, depth = maker.flow, maker.paths, len(scope.path)
    unplaced = set(loose)

    def neighbours(order: list[int], edges: Edges, sign: int) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for index in order:
            near = {
                other
                for first in edges[index]
                for other in (found[first] if first in unplaced else (first,))
                if paths[other][:depth] == scope.path
            }
            found[index] = sorted(near, key=lambda other: sign * flow.rank[other])[:_NEIGHBOURS]
        return found

    above = neighbours(loose, flow.sources, -1)
    below = neighbours(loose[::-1], flow.readers, 1)
    placed = {}
    for index in loose:
        shared = [
            common_path((paths[source], paths[reader])) for source in above[index] for reader in below[index]
        ]
        placed[index] = max(shared, key=len, default=scope.path)
    return placed
