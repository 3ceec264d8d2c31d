"""The children of one scope as a graph, and gathering some of them without making a cycle."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import itemgetter

from opscope.ir.topology import longest_paths, reverse, strong_components
from opscope.structure.parts import Part, Parts
from opscope.structure.tree import Noise

Members = list[int]  # positions in a level

READABLE_DEPTH = 16
READABLE_COUNT = 24

_MOST_FOLLOWED = 16


def edges_among(parts: Sequence[Part], sources: Sequence[Sequence[int]]) -> list[list[int]]:
    """For each part, the positions of the other parts that hold its nodes' sources."""
    owner = {index: position for position, part in enumerate(parts) for index in part.nodes}
    before: list[list[int]] = []
    for position, part in enumerate(parts):
        if len(part.nodes) == 1:
            owners = set()
            for source in sources[part.nodes[0]]:
                if source in owner:
                    owners.add(owner[source])
        else:
            read = set().union(*map(sources.__getitem__, part.nodes))
            owners = set(map(owner.__getitem__, filter(owner.__contains__, read)))
        owners.discard(position)
        before.append(list(owners))
    return before


def _leads_down(before: list[list[int]]) -> bool:
    for position, others in enumerate(before):
        for other in others:
            if other > position:
                return True
    return False


class Level:
    """Sibling parts without a cycle among them, numbered so that edges lead upwards."""

    def __init__(self, maker: Parts, parts: list[Part], before: list[list[int]] | None = None) -> None:
        self.maker = maker
        if before is None:
            before = edges_among(parts, maker.flow.sources)
        if _leads_down(before):
            order = [vertex for found in strong_components(before, range(len(parts))) for vertex in found]
            moved = {old: new for new, old in enumerate(order)}
            parts = [parts[old] for old in order]
            before = [[moved[other] for other in before[old]] for old in order]
        self.parts = parts
        self.before = before
        self.visible = [1 if part.shown else 0 for part in parts]
        self.count = sum(self.visible)

    @cached_property
    def after(self) -> list[list[int]]:
        return reverse(self.before)

    @cached_property
    def depths(self) -> list[int]:
        """How many visible boxes lie on the longest path to each part, itself included."""
        return longest_paths(range(len(self.parts)), self.before, self.visible)

    @cached_property
    def generations(self) -> list[int]:
        """Parts of one generation never depend on each other."""
        return longest_paths(range(len(self.parts)), self.before, [1] * len(self.parts))

    def exceeds(self, count: int, depth: int) -> bool:
        return self.count > count or (self.count > depth and max(self.depths) > depth)

    @property
    def crowded(self) -> bool:
        """Whether it is too much to read on one screen."""
        return self.exceeds(READABLE_COUNT, READABLE_DEPTH)

    def noise(self, position: int) -> int:
        """The switch that hides a part which is not visible."""
        return max(map(self.maker.noise.__getitem__, self.parts[position].nodes))

    def gather(
        self, sets: Sequence[Members], wrap: Callable[[list[Part]], Part], absorb: bool = False
    ) -> "Level":
        """Wrap each of some disjoint sets in a scope, leaving out any that would then lie on a cycle.

        With `absorb`, a set also takes the hidden parts that serve only it.
        """
        if not sets:
            return self
        sets = sorted(sets, key=max)
        owner = [-1] * len(self.parts)
        for number, members in enumerate(sets):
            for position in members:
                owner[position] = number
        if absorb and self.count < len(self.parts):
            self._absorb(owner)
        boxes, before = self._contract(owner)
        if _leads_down(before):
            cycles = [found for found in strong_components(before, range(len(boxes))) if len(found) > 1]
            for position in (position for cycle in cycles for box in cycle for position in boxes[box]):
                owner[position] = -1
            boxes, before = self._contract(owner)
        parts = [
            wrap([self.parts[position] for position in box]) if owner[box[0]] >= 0 else self.parts[box[0]]
            for box in boxes
        ]
        return Level(self.maker, parts, before)

    def _contract(self, owner: list[int]) -> tuple[list[Members], list[list[int]]]:
        """The boxes that result, each where its last member was, and the edges among them."""
        found: dict[int, Members] = defaultdict(list)
        for position, number in enumerate(owner):
            found[number if number >= 0 else -1 - position].append(position)
        boxes = sorted(found.values(), key=itemgetter(-1))
        box_of = [0] * len(owner)
        for number, box in enumerate(boxes):
            for position in box:
                box_of[position] = number
        before = []
        for number, box in enumerate(boxes):
            read = set()
            for position in box:
                for other in self.before[position]:
                    read.add(box_of[other])
            before.append(list(read - {number}))
        return boxes, before

    def _absorb(self, owner: list[int]) -> None:
        loose = [position for position, number in enumerate(owner) if number < 0]
        hidden = {position for position in loose if not self.visible[position]}
        follows: dict[int, set[int]] = {}  # the sets that reach a hidden part through hidden parts only
        for position in loose:
            if position in hidden:
                found = {owner[other] for other in self.before[position]} - {-1}
                found.update(*(follows.get(other, ()) for other in self.before[position]))
                follows[position] = found if len(found) <= _MOST_FOLLOWED else set()
        for position in reversed(follows):
            served = {owner[other] for other in self.after[position]}
            # A quantize pair belongs with the operator whose result it rounds.
            if len(served) > 1 or self.noise(position) in (Noise.TRAINING, Noise.QUANTIZE):
                served &= follows[position]  # left outside such a set, it would close a cycle
            if len(served) == 1:
                owner[position] = served.pop()
        for position in loose:
            if position in hidden and owner[position] < 0 and not self.after[position]:
                owners = {owner[other] for other in self.before[position]}
                if len(owners) == 1 and self.noise(position) != Noise.TRAINING:
                    owner[position] = owners.pop()
