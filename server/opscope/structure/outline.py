"""A member of a stack without its noise, and which operator of another member stands for which."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator

from msgspec import Struct

from opscope.ir import Value
from opscope.structure.constants import passed_operands
from opscope.structure.operands import WEIGHTED, Row, commutes, is_idle, row_of
from opscope.structure.parts import Parts
from opscope.structure.tree import Noise

_MOST_HANDOVERS = 64
_MOST_TRIED = 64  # of the nodes that look alike


class Operand(Struct, frozen=True, gc=False):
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
            above = 0
            for source in sources:
                self.readers[source].append(index)
                above = max(above, self.depths.get(source, 0))
            self.depths[index] = above + maker.layers[index]
        nodes = flow.model.nodes
        self._commuting = {index for index in self.nodes if commutes(nodes[index], flow.meanings[index])}
        self._contexts: dict[int, tuple[dict[int, int], dict[int, int]]] = {}

    def commutes(self, index: int) -> bool:
        return index in self._commuting

    def context(self, labels: list[int]) -> tuple[dict[int, int], dict[int, int]]:
        """For each node, a hash of it and all above it, and one of it and all below it."""
        if id(labels) not in self._contexts:
            above: dict[int, int] = {}
            for index, sources in self.sources.items():
                hashes = [above.get(source, 0) for source in sources]
                if index in self._commuting:
                    hashes.sort()
                above[index] = hash((labels[index], *hashes))
            below: dict[int, int] = {}
            uses: dict[int, int] = defaultdict(int)
            for index in reversed(self.nodes):
                below[index] = hash((labels[index], uses[index]))
                is_ordered = index not in self._commuting
                for place, source in enumerate(self.sources[index]):
                    uses[source] += hash((below[index], place * is_ordered))
            self._contexts[id(labels)] = above, below
        return self._contexts[id(labels)]

    def _matters(self, index: int) -> bool:
        flow, noise = self.maker.flow, self.maker.noise
        if noise[index] != Noise.PLUMBING:
            if noise[index] or flow.meanings[index].category != "layout":
                return not noise[index]
            is_only_measured = {noise[reader] for reader in flow.readers[index]} == {Noise.SHAPE}
            return not is_only_measured and not is_idle(flow, index)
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
        nodes = flow.model.nodes
        found = []
        for slot, value in enumerate(nodes[index].inputs):
            if value is None or value.producer < 0:
                continue
            rounding = None
            for _ in range(0 if self._is_hidden else _MOST_HANDOVERS):
                is_plain = value.producer in self._inside or flow.constants.folded[value.producer]
                handed = None if is_plain else self._handed(value.producer)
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
                row = row_of(flow, index, slot, value)
                stored = flow.constants.stored.get(value, value)
                found.append(Operand(slot, stored, -1, row, stored in maker.identity.tables.get(index, ())))
            elif maker.noise[source] == Noise.SHAPE:
                found.append(Operand(slot, value, sizes=maker.sides.sizes(source)))
            else:
                found.append(Operand(slot, value))
        return found


Key = Callable[[Outline, int], Hashable]


def _keys(outline: Outline, left: list[int], shared: Key) -> Iterator[tuple[list[Hashable], bool]]:
    """What nodes must have in common in each round, and whether they must also read nodes that are paired.

    `left` holds the nodes that are still unpaired when a round is asked for.
    """
    identity, meanings, depths = outline.maker.identity, outline.maker.flow.meanings, outline.depths
    labels, types = identity.labels, identity.type_hashes
    above, below = outline.context(types)
    counts = Counter([(above[at], below[at]) for at in left])
    yield (
        [(above[at], below[at]) if counts[above[at], below[at]] == 1 else (outline, at) for at in left],
        False,
    )

    def readers(index: int) -> Hashable:
        return tuple(sorted([types[reader] for reader in outline.readers[index]]))

    over, under = outline.context(labels)
    yield [(over[at], under[at], shared(outline, at)) for at in left], False
    yield [(over[at], under[at]) for at in left], False
    yield [(above[at], below[at], labels[at], shared(outline, at)) for at in left], False
    yield [(above[at], below[at]) for at in left], False
    yield [(below[at], labels[at]) for at in left], False
    yield [(above[at], labels[at], readers(at)) for at in left], False
    yield [(depths[at], labels[at], readers(at)) for at in left], False
    yield [(depths[at], labels[at]) for at in left], False
    yield [below[at] for at in left], False
    yield [(depths[at], types[at]) for at in left], False
    yield [(depths[at], identity.kins[at] or (outline, at)) for at in left], False
    categories = {at: meanings[at].category for at in left}
    yield (
        [(depths[at], categories[at] if categories[at] in WEIGHTED else (outline, at)) for at in left],
        False,
    )
    yield [(categories[at], readers(at)) for at in left], True
    yield [readers(at) for at in left], True


def align(own: Outline, usual: Outline, shared: Key) -> dict[int, int]:
    """From the nodes of one member to those of another, the surest first.

    `shared` is what a node has in common with other members, which tells apart branches that look alike.
    """
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    left, others = own.nodes[:], usual.nodes[:]
    rounds = zip(_keys(own, left, shared), _keys(usual, others, shared), strict=True)
    for (keys, needs_sources), (other_keys, _) in rounds:
        alike: dict[Hashable, list[int]] = defaultdict(list)
        for index, key in zip(others, other_keys, strict=True):
            alike[key].append(index)
        for index, key in zip(left, keys, strict=True):
            if not (candidates := alike.get(key)):
                continue
            place = None if needs_sources else 0
            if needs_sources or len(candidates) > 1:
                sources = set(map(pairs.get, own.sources[index]))
                tried = enumerate(candidates[:_MOST_TRIED])
                place = next((at for at, other in tried if set(usual.sources[other]) == sources), place)
            if place is not None:
                pairs[index] = candidates.pop(place)
                taken.add(pairs[index])
        left[:] = [index for index in left if index not in pairs]
        others[:] = [index for index in others if index not in taken]
        if not left or not others:
            break
    return pairs
