"""Which node of one model is which node of the other."""

import copy
from collections.abc import Iterator

from opscope.analysis.diff.side import Edge, Side

NONE = -1
Pairs = list[tuple[int, int]]


class Matching:
    def __init__(self, a: Side, b: Side) -> None:
        self.a, self.b = a, b
        self.in_b = [NONE] * len(a.nodes)
        self.in_a = [NONE] * len(b.nodes)
        self.graphs: dict[int, int] = {}  # from a's to b's

    def pairs(self) -> Iterator[tuple[int, int]]:
        return ((x, y) for y, x in enumerate(self.in_a) if x != NONE)

    def mirrored(self) -> "Matching":
        """The same pairs, seen from the other side. A change to either is one to both."""
        mirror = copy.copy(self)
        mirror.a, mirror.b, mirror.in_a, mirror.in_b = self.b, self.a, self.in_b, self.in_a
        return mirror

    def join(self, x: int, y: int) -> None:
        self.in_b[x], self.in_a[y] = y, x

    def part(self, x: int, y: int) -> None:
        self.in_b[x] = self.in_a[y] = NONE

    def are_free(self, x: int, y: int) -> bool:
        return self.in_b[x] == NONE and self.in_a[y] == NONE

    def in_terms_of_b(self, edges: list[Edge]) -> list[Edge]:
        in_b = self.in_b
        return [(slot, in_b[other], port) for slot, other, port in edges]
