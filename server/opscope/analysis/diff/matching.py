"""Finds which node of one model is which node of the other.

Names give the first pairs. Aligning the two canonical orders gives more, of which those stay whose
neighbours agree. From all these, pairs spread along edges, the best supported first, and
then over operators that only one model has.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from itertools import compress, product

from opscope.analysis.diff.alignment import aligned
from opscope.analysis.diff.gaps import pair_across_gaps
from opscope.analysis.diff.pairs import NONE, Matching, Pairs
from opscope.analysis.diff.side import Edge, Side
from opscope.analysis.diff.swaps import rewirings, swap_where_better

_MOST_CANDIDATES = 64  # pairs tried among the readers of one tensor; more are paired in order
_MOVED_NAME = 0.5  # the cost of a name that goes to another node, where that of an edit is 1
_LOST_VALUES = 2  # of a weight's values, which outweigh its name and its reader's


def match(
    a: Side, b: Side, same_values: Callable[[], Pairs], certain: Iterable[tuple[int, int]] = ()
) -> Matching:
    """Exporters number their names, so one insertion can hand each name to the next node.

    Where names give a doubtful result, structure alone has a try, and the shorter account wins. Where
    weights came or went, structure cannot say which of several equal layers did, so their values have a try.
    """
    named = [*certain, *((x, b.names[key]) for key, x in a.names.items() if key in b.names)]
    if "names" in (a.model.provenance, b.model.provenance):
        return _without_edges(Matching(a, b), named, same_values)
    best = _complete(Matching(a, b), named)
    alike: Pairs = []

    def account(matching: Matching) -> float:
        moved, changed = (sum(matching.in_b[x] != y for x, y in pairs) for pairs in (named, alike))
        return _cost(matching) + moved * _MOVED_NAME + changed * _LOST_VALUES

    if in_doubt := bool(named) and _is_doubtful(best):
        # Many exporters name weights and not operators. A weight's only reader is as good as named.
        readers = _with_readers(a, b, [(x, y) for x, y in named if a.stored[x]])
        known = {x for x, _ in named}
        if any(best.in_b[x] != y for x, y in readers if x not in known):
            best = min(best, _complete(Matching(a, b), named + readers), key=account)
        best = min(best, _complete(Matching(a, b), []), key=account)
    if in_doubt or NONE in compress(best.in_b, a.stored) or NONE in compress(best.in_a, b.stored):
        alike = same_values()
        if any(best.in_b[x] != y for x, y in alike):
            best = min(best, _complete(Matching(a, b), _with_readers(a, b, alike)), key=account)
    return best


def _without_edges(matching: Matching, named: Pairs, same_values: Callable[[], Pairs]) -> Matching:
    """Only its name or its values tell one tensor from another of its shape."""
    for pairs in (named.copy, same_values):
        for x, y in pairs() if NONE in matching.in_a and NONE in matching.in_b else ():
            if matching.are_free(x, y):
                matching.join(x, y)
    settle_graphs(matching)
    return matching


def _with_readers(a: Side, b: Side, weights: Pairs) -> Pairs:
    only = [(a.readers[x], b.readers[y]) for x, y in weights if len(a.readers[x]) == len(b.readers[y]) == 1]
    return weights + [(p[0][1], q[0][1]) for p, q in only if a.types[p[0][1]] == b.types[q[0][1]]]


def _cost(matching: Matching) -> int:
    """How many nodes and edges differ."""
    a, b = matching.a, matching.b
    differing = sum((a.labels[x] != b.labels[y]) + rewirings(matching, x, y) for x, y in matching.pairs())
    return matching.in_a.count(NONE) + matching.in_b.count(NONE) + differing


def _is_doubtful(matching: Matching) -> bool:
    """Whether a shorter account could exist: not if there are only additions, only removals or one edit."""
    a, b = matching.a, matching.b
    signs = sum(a.labels[x] != b.labels[y] for x, y in matching.pairs())
    signs += (NONE in matching.in_a) + (NONE in matching.in_b)
    return signs > 1 or any(rewirings(matching, x, y) for x, y in matching.pairs())


def _complete(matching: Matching, seeds: Pairs) -> Matching:
    a, b = matching.a, matching.b
    for x, y in seeds:
        if matching.are_free(x, y):
            matching.join(x, y)
    if NONE in matching.in_a and NONE in matching.in_b:
        spreader = _Spreader(matching)
        _align(matching, a.labels, b.labels)
        spreader.spread(list(matching.pairs()))
        spreader.spread(_align(matching, a.types, b.types))
        spreader.spread(_pair_ends(matching))
        spreader.spread(_pair_alike(matching, lambda side, index: side.nodes[index].name or None))
        spreader.spread(_pair_retyped(matching))
        spreader.spread(pair_across_gaps(matching))
        spreader.spread(_pair_retyped(matching))
        _pair_alike(matching, _label_if_alone)
    if NONE in matching.in_a or NONE in matching.in_b:
        _Spreader(matching).spread(swap_where_better(matching))
    settle_graphs(matching)
    return matching


def _align(matching: Matching, tokens_a: list[int], tokens_b: list[int]) -> Pairs:
    a, b = matching.a, matching.b
    left = [x for x in a.order if matching.in_b[x] == NONE]
    right = [y for y in b.order if matching.in_a[y] == NONE]
    positions = aligned([tokens_a[x] for x in left], [tokens_b[y] for y in right])
    pairs = [(left[i], right[j]) for i, j in positions if a.types[left[i]] == b.types[right[j]]]
    for x, y in pairs:
        matching.join(x, y)

    def agree(edges_a: list[Edge], edges_b: list[Edge]) -> bool:
        before = matching.in_terms_of_b([edge for edge in edges_a if not a.stored[edge[1]]])
        after = [edge for edge in edges_b if not b.stored[edge[1]]]
        return before == after or sorted(before) == sorted(after)

    doubtful = {
        (x, y) for x, y in pairs if not (agree(a.reads[x], b.reads[y]) and agree(a.readers[x], b.readers[y]))
    }
    for x, y in doubtful:
        matching.part(x, y)
    return [pair for pair in pairs if pair not in doubtful]


class _Spreader:
    """Each edge to a matched neighbour is a vote for a pair of nodes of the same type."""

    def __init__(self, matching: Matching) -> None:
        self._matching = matching
        self._votes: Counter[tuple[int, int]] = Counter()
        self._heap: list[tuple[int, int, int, int, int]] = []
        self._around = cache(_around)

    def spread(self, seeds: Iterable[tuple[int, int]]) -> None:
        matching, heap = self._matching, self._heap
        for x, y in seeds:
            self._vote_around(x, y)
        while heap:
            *_, x, y = heapq.heappop(heap)
            if matching.are_free(x, y):
                matching.join(x, y)
                self._vote_around(x, y)

    def _vote_around(self, x: int, y: int) -> None:
        a, b, in_a, in_b = self._matching.a, self._matching.b, self._matching.in_a, self._matching.in_b
        for edges_a, edges_b in ((a.reads[x], b.reads[y]), (a.readers[x], b.readers[y])):
            groups: dict[tuple[int, int, int], tuple[list[int], list[int]]] = {}
            for slot, other, port in edges_a:
                if in_b[other] == NONE:
                    groups.setdefault((slot, port, a.types[other]), ([], []))[0].append(other)
            for slot, other, port in edges_b if groups else ():
                if in_a[other] == NONE and (group := groups.get((slot, port, b.types[other]))):
                    group[1].append(other)
            for left, right in groups.values():
                if len(left) * len(right) <= _MOST_CANDIDATES:
                    candidates: Iterable[tuple[int, int]] = product(left, right)
                else:
                    left.sort(key=lambda index: (a.labels[index], a.rank[index]))
                    right.sort(key=lambda index: (b.labels[index], b.rank[index]))
                    candidates = zip(left, right, strict=False)
                for pair in candidates:
                    self._vote(*pair)

    def _vote(self, x: int, y: int) -> None:
        a, b = self._matching.a, self._matching.b
        self._votes[x, y] = votes = self._votes[x, y] + 1
        score = 4 * votes + 4 * (a.labels[x] == b.labels[y]) + (a.nodes[x].name == b.nodes[y].name)
        if not a.stored[x]:
            score += 2 * sum(p == q for p, q in zip(self._around(a, x), self._around(b, y), strict=True))
        heapq.heappush(self._heap, (-score, a.rank[x], b.rank[y], x, y))


def _around(side: Side, index: int) -> tuple[int, int]:
    """Hashes of the labels of what a node reads, and of what reads it."""
    before, after = (
        hash(tuple(sorted((slot, side.labels[other], port) for slot, other, port in edges[index])))
        for edges in (side.reads, side.readers)
    )
    return before, after


def _pair_ends(matching: Matching) -> Pairs:
    """Inputs and outputs that are left over pair in order."""
    graphs = _graph_pairs(matching)

    def place(side: Side, index: int) -> Hashable:
        node = side.nodes[index]
        if node.kind not in ("input", "output"):
            return None
        return graphs.get(node.graph) if side is matching.a else node.graph

    return _pair_alike(matching, place)


def _label_if_alone(side: Side, index: int) -> Hashable:
    return None if side.reads[index] or side.readers[index] else side.labels[index]


def _pair_alike(matching: Matching, key: Callable[[Side, int], Hashable]) -> Pairs:
    """Pairs, in file order, the free nodes that have the same type and key, unless that is None."""
    a, b = matching.a, matching.b
    waiting: dict[Hashable, list[int]] = defaultdict(list)
    for x in reversed(range(len(a.nodes))):
        if matching.in_b[x] == NONE and (found := key(a, x)) is not None:
            waiting[a.types[x], found].append(x)
    pairs = []
    for y, partner in enumerate(matching.in_a):
        if partner == NONE and (alike := waiting.get((b.types[y], key(b, y)))):
            pairs.append((alike.pop(), y))
            matching.join(*pairs[-1])
    return pairs


def _pair_retyped(matching: Matching) -> Pairs:
    """An operator of another type, with the same operands and readers, has changed its type."""
    a, b = matching.a, matching.b

    def place(side: Side, index: int, partners: list[int]) -> Hashable:
        if side.nodes[index].kind != "op" or side.stored[index]:
            return None
        key = []
        for edges in ([e for e in side.reads[index] if not side.stored[e[1]]], side.readers[index]):
            if any(partners[other] == NONE for _, other, _ in edges):
                return None
            key.append(frozenset(matching.in_terms_of_b(edges) if side is a else edges))
        return tuple(key) if any(key) else None

    waiting = {place(a, x, matching.in_b): x for x in a.order if matching.in_b[x] == NONE}
    pairs = []
    for y in b.order:
        if matching.in_a[y] == NONE and (key := place(b, y, matching.in_a)) and key in waiting:
            pairs.append((waiting.pop(key), y))
    for x, y in pairs:
        matching.join(x, y)
    return pairs


def _graph_pairs(matching: Matching) -> dict[int, int]:
    """The main graphs, and then those that share the most nodes."""
    a, b = matching.a, matching.b
    graphs = {a.model.main: b.model.main}
    if len(a.model.graphs) > 1:
        taken = {b.model.main}
        shared = Counter((a.nodes[x].graph, b.nodes[y].graph) for x, y in matching.pairs())
        for (left, right), _ in shared.most_common():
            if left not in graphs and right not in taken:
                graphs[left] = right
                taken.add(right)
    return graphs


def settle_graphs(matching: Matching) -> None:
    """A node that moved to another graph was removed from one and added to the other."""
    a, b = matching.a, matching.b
    matching.graphs = _graph_pairs(matching)
    for x, y in list(matching.pairs()):
        if matching.graphs.get(a.nodes[x].graph) != b.nodes[y].graph:
            matching.part(x, y)
