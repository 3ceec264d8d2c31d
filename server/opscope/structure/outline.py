"""A member of a stack without its noise, and which operator of another member stands for which."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from typing import NamedTuple

from opscope.ir import Value
from opscope.structure.constants import passed_operands
from opscope.structure.operands import WEIGHTED, Row, commutes, is_idle, is_table, row_of
from opscope.structure.parts import Parts
from opscope.structure.tree import Noise

_MOST_HANDOVERS = 64


class Operand(NamedTuple):
    slot: int
    value: Value  # behind any plumbing and quantize pairs
    inner: int = -1  # the member's own operator that makes it
    row: Row | None = None
    is_table: bool = False
    sizes: tuple[str, ...] | None = None  # of shape arithmetic


class Outline:
    def __init__(self, maker: Parts, members: list[int], position: int) -> None:
        self.maker = maker
        self.position = position
        flow, noise = maker.flow, maker.noise
        ordered = sorted(members, key=flow.rank.__getitem__)
        self.nodes = [index for index in ordered if self._matters(index)]
        self._is_hidden = not any(not noise[index] for index in self.nodes)
        if self._is_hidden:  # such as a stack of gradients
            self.nodes = ordered
        self._inside = set(self.nodes)
        self.roundings: dict[int, str] = {}  # the dtype to which a result is rounded on its way to a reader
        self.operands = {index: self._operands(index) for index in self.nodes}
        self.sources = {
            index: [operand.inner for operand in operands if operand.inner >= 0]
            for index, operands in self.operands.items()
        }
        self.readers: dict[int, list[int]] = {index: [] for index in self.nodes}
        self.depths: dict[int, int] = {}  # in layers
        for index, sources in self.sources.items():
            for source in sources:
                self.readers[source].append(index)
            above = max([self.depths.get(source, 0) for source in sources], default=0)
            self.depths[index] = above + maker.layers[index]
        self._contexts: dict[int, tuple[dict[int, int], dict[int, int]]] = {}

    def commutes(self, index: int) -> bool:
        return commutes(self.maker.flow.model.nodes[index], self.maker.flow.meanings[index])

    def context(self, labels: list[int]) -> tuple[dict[int, int], dict[int, int]]:
        """For each node, a hash of it and all above it, and one of it and all below it."""
        if id(labels) not in self._contexts:
            above: dict[int, int] = {}
            for index, sources in self.sources.items():
                hashes = [above.get(source, 0) for source in sources]
                above[index] = hash((labels[index], *(sorted(hashes) if self.commutes(index) else hashes)))
            below: dict[int, int] = {}
            uses: dict[int, int] = defaultdict(int)
            for index in reversed(self.nodes):
                below[index] = hash((labels[index], uses[index]))
                is_ordered = not self.commutes(index)
                for place, source in enumerate(self.sources[index]):
                    uses[source] += hash((below[index], place * is_ordered))
            self._contexts[id(labels)] = above, below
        return self._contexts[id(labels)]

    def _matters(self, index: int) -> bool:
        kind = self.maker.noise[index]
        if kind != Noise.PLUMBING:
            return not kind and not is_idle(self.maker.flow, index)
        flow = self.maker.flow
        return bool(flow.feeders[index] and flow.readers[index]) and self._handed(index) is None

    def _handed(self, index: int) -> Value | None:
        """The operand that plumbing or a quantize pair only hands on."""
        flow, kind = self.maker.flow, self.maker.noise[index]
        if kind not in (Noise.PLUMBING, Noise.QUANTIZE) and (kind or not is_idle(flow, index)):
            return None
        operands = passed_operands(flow.model.nodes[index], flow.meanings[index])
        return operands[0] if operands and (kind == Noise.QUANTIZE or len(operands) == 1) else None

    def _operands(self, index: int) -> list[Operand]:
        maker, flow = self.maker, self.maker.flow
        nodes, meaning = flow.model.nodes, flow.meanings[index]
        found = []
        for slot, value in enumerate(nodes[index].inputs):
            if value is None or value.producer < 0:
                continue
            rounding = None
            for _ in range(0 if self._is_hidden else _MOST_HANDOVERS):
                handed = self._handed(value.producer)
                if handed is None or handed.producer < 0:
                    break
                if maker.noise[value.producer] == Noise.QUANTIZE:
                    zero = [None, None, *nodes[value.producer].inputs[2:]][-1]
                    rounding = (zero and zero.type.dtype) or "quantized"
                value = handed
            source = value.producer
            if source in self._inside:
                found.append(Operand(slot, value, source))
                if rounding:
                    self.roundings[source] = rounding
            elif flow.constants.folded[source]:
                row = row_of(flow, meaning, slot, value)
                stored = flow.constants.stored.get(value, value)
                found.append(Operand(slot, stored, -1, row, is_table(meaning, slot, row)))
            elif maker.noise[source] == Noise.SHAPE:
                found.append(Operand(slot, value, sizes=maker.sides.sizes(source)))
            else:
                found.append(Operand(slot, value))
        return found


Key = Callable[[Outline, int], Hashable]


def align(own: Outline, usual: Outline, shared: Key) -> dict[int, int]:
    """From nodes of one member to those of another, surest first. `shared` is what a node has in common
    with other members, which tells branches apart that look alike."""
    maker = own.maker
    identity, meanings = maker.identity, maker.flow.meanings
    labels, types = identity.labels, identity.type_hashes

    def around(by: list[int]) -> Key:
        return lambda outline, index: tuple(hashes[index] for hashes in outline.context(by))

    def below(outline: Outline, index: int) -> Hashable:
        return outline.context(types)[1][index]

    def above(outline: Outline, index: int) -> Hashable:
        return outline.context(types)[0][index]

    def next_types(outline: Outline, index: int) -> Hashable:
        return tuple(sorted(types[reader] for reader in outline.readers[index]))

    def weighted(outline: Outline, index: int) -> Hashable:
        category = meanings[index].category
        return (outline.depths[index], category) if category in WEIGHTED else (outline, index)

    exact, typed = around(labels), around(types)
    # With True, the two must also read operators that were paired already.
    keys: list[tuple[Key, bool]] = [
        (lambda outline, index: (exact(outline, index), shared(outline, index)), False),
        (exact, False),
        (lambda outline, index: (typed(outline, index), labels[index], shared(outline, index)), False),
        (typed, False),
        (lambda outline, index: (below(outline, index), labels[index]), False),
        (lambda outline, index: (above(outline, index), labels[index], next_types(outline, index)), False),
        (lambda outline, index: (outline.depths[index], labels[index], next_types(outline, index)), False),
        (lambda outline, index: (outline.depths[index], labels[index]), False),
        (below, False),
        (lambda outline, index: (outline.depths[index], types[index]), False),
        (lambda outline, index: (outline.depths[index], identity.kins[index] or (outline, index)), False),
        (weighted, False),
        (lambda outline, index: (meanings[index].category, next_types(outline, index)), True),
        (next_types, True),
    ]
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for key, needs_sources in keys:
        if len(pairs) in (len(own.nodes), len(usual.nodes)):
            break
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index in usual.nodes:
            if index not in taken:
                found = key(usual, index)
                waiting[found, frozenset(usual.sources[index])].append(index)
                waiting[found, None].append(index)
        for index in own.nodes:
            if index in pairs:
                continue
            found, sources = key(own, index), frozenset(map(pairs.get, own.sources[index]))
            for candidates in (
                waiting.get((found, sources)),
                not needs_sources and waiting.get((found, None)),
            ):
                while candidates and candidates[0] in taken:
                    candidates.popleft()
                if candidates:
                    pairs[index] = candidates.popleft()
                    taken.add(pairs[index])
                    break
    return pairs
