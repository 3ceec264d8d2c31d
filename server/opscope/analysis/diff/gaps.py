"""Pairs operators whose neighbours all came or went, as after folding normalizations or in another format.

Each matched pair looks past the free nodes beside it, and votes for those of the same type on both sides.
Landmarks, which converters keep, go first. Any other pair needs a vote from before it and one from after.
"""

import heapq
from collections import Counter, defaultdict
from itertools import product

from opscope.analysis.diff.pairs import NONE, Matching, Pairs
from opscope.analysis.diff.side import Edge, Side, element_count

_LANDMARKS = frozenset({"convolution", "linear", "attention", "recurrent", "embedding", "pooling", "softmax"})
_MOST_SEEN = 48  # nodes, in one look
_MOST_ALIKE = 4  # of one type, in one look


def pair_across_gaps(matching: Matching) -> Pairs:
    """Returns the new pairs."""
    return _Round(matching, of_landmarks=True).run() + _Round(matching, of_landmarks=False).run()


class _Round:
    def __init__(self, matching: Matching, of_landmarks: bool) -> None:
        self._matching = matching
        self._of_landmarks = of_landmarks
        self._types = self._free_types(matching.a, matching.in_b) & self._free_types(
            matching.b, matching.in_a
        )
        self._votes: tuple[Counter[tuple[int, int]], ...] = Counter(), Counter()  # by direction
        self._heap: list[tuple[int, int, int, int, int]] = []

    def run(self) -> Pairs:
        matching = self._matching
        for pair in matching.pairs() if self._types else ():
            self._vote_around(*pair)
        found = []
        while self._heap:
            *_, x, y = heapq.heappop(self._heap)
            if matching.are_free(x, y):
                matching.join(x, y)
                found.append((x, y))
                self._vote_around(x, y)
        return found

    def _free_types(self, side: Side, partners: list[int]) -> set[int]:
        return {
            side.types[index]
            for index, partner in enumerate(partners)
            if partner == NONE and side.nodes[index].kind == "op" and not side.stored[index]
            if (side.format.meaning(side.nodes[index]).category in _LANDMARKS) == self._of_landmarks
        }

    def _vote_around(self, x: int, y: int) -> None:
        matching = self._matching
        a, b = matching.a, matching.b
        for votes, edges_a, edges_b in zip(
            self._votes, (a.reads, a.readers), (b.reads, b.readers), strict=True
        ):
            left = self._look(a, edges_a, matching.in_b, x)
            right = self._look(b, edges_b, matching.in_a, y) if left else {}
            for type in left.keys() & right.keys():
                for pair in product(left[type], right[type]):
                    votes[pair] += 1
                    self._propose(*pair)

    def _look(
        self, side: Side, edges: list[list[Edge]], partners: list[int], start: int
    ) -> dict[int, list[int]]:
        """The nearest free nodes in one direction, by type. Nothing is seen beyond a possible landmark."""
        found: dict[int, list[int]] = defaultdict(list)
        queue, seen = [start], {start}
        for index in queue:
            for _, other, _ in edges[index][:_MOST_SEEN]:
                if partners[other] != NONE or other in seen or side.stored[other] or len(seen) > _MOST_SEEN:
                    continue
                seen.add(other)
                if (type := side.types[other]) in self._types and len(found[type]) < _MOST_ALIKE:
                    found[type].append(other)
                if not (self._of_landmarks and type in self._types):
                    queue.append(other)
        return found

    def _propose(self, x: int, y: int) -> None:
        a, b = self._matching.a, self._matching.b
        votes = [each[x, y] for each in self._votes]
        if self._of_landmarks or all(votes):
            score = sum(votes) + 2 * (a.labels[x] == b.labels[y]) + 4 * (_size(a, x) == _size(b, y))
            heapq.heappush(self._heap, (-score, a.rank[x], b.rank[y], x, y))


def _size(side: Side, index: int) -> int | None:
    """Of an operator's first weight, which no change of layout alters."""
    node = side.nodes[index]
    slot = min(side.format.meaning(node).weight_slots - {0}, default=len(node.inputs))
    value = node.inputs[slot] if slot < len(node.inputs) else None
    return element_count(side.shapes.of(value).type) if value else None
