"""Says what a scope holds, in a few words."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from operator import itemgetter

from opscope.operators import Meaning
from opscope.structure.parts import LAYERS, Parts
from opscope.structure.recognition import Match
from opscope.structure.tree import Block

U_SHAPED = "U-shaped block"
ANY_OPERATORS = "operators"

_MOST_TYPES = 4
_MANY_TYPES = 9  # of light operators, beside which a layer no longer stands for its block
_MOST_RESIDUAL_LAYERS = 8
_LONGEST_INPUT = 24
_ORIGIN_BITS = 61
_SHORT_NAMES = (
    (re.compile(r".*batch_?norm.*", re.IGNORECASE), "BN"),
    (re.compile(r"depthwise_?conv.*", re.IGNORECASE), "DWConv"),
    (re.compile(r"Normalization$"), "Norm"),
    (re.compile(r"(?<=[a-z])V\d$|(?<=\w)Native$"), ""),
)
_UPSAMPLES = re.compile(r"resize|upsampl|conv.*transpose|transpose.*conv|backpropinput", re.IGNORECASE)
_MINOR = ("quantization", "layout", "other", "arithmetic", "dropout", "reduction")  # the first to be left out
_TELLING = LAYERS | {"normalization", "activation", "pooling", "softmax", "loss", "optimizer", "control"}
_ARITHMETIC = frozenset({"arithmetic", "reduction", "layout", "data", "activation", "softmax"})
_SPELLED_NAMES = {
    "layer norm": "LayerNorm",
    "RMS norm": "RMSNorm",
    "group norm": "GroupNorm",
    "L2 norm": "L2Norm",
    "norm": "Norm",
    "hard swish": "HardSwish",
    "softmax": "Softmax",
}
_SPELLED_CATEGORIES: dict[Block | None, str] = {
    "norm": "normalization",
    "activation": "activation",
    "rope": "embedding",
}


def _only_moves(meaning: Meaning) -> bool:
    return meaning.category == "data" or (meaning.category == "layout" and meaning.operation is not None)


@lru_cache(maxsize=1024)
def _shortened(op: str) -> str:
    for pattern, replacement in _SHORT_NAMES:
        op = pattern.sub(replacement, op)
    return op


class Contents:
    def __init__(self, maker: Parts, members: list[int], spelled: dict[int, Match]) -> None:
        self._spelled = spelled
        self._maker = maker
        flow = maker.flow
        self._members = members
        noise = maker.noise
        self._nodes = [index for index in members if not noise[index]] or members
        self._counts = Counter([flow.meanings[index].category for index in self._nodes])

    @cached_property
    def _all(self) -> list[int]:
        """In the order that data flows, and without what passes no data on."""
        maker = self._maker
        return sorted(filter(maker.streams.__getitem__, self._members), key=maker.flow.rank.__getitem__)

    @cached_property
    def _written(self) -> dict[int, tuple[str, str]]:
        maker = self._maker
        place = maker.flow.rank.__getitem__ if maker.static.isdisjoint(self._nodes) else self._place
        return {index: self._as_written(index) for index in sorted(self._nodes, key=place)}

    def operators(self) -> str:
        """The main operator types in order of appearance: `Conv·BN·Relu`."""
        meanings, written = self._maker.flow.meanings, self._written
        found = dict(written.values())
        if not _TELLING.isdisjoint(map(itemgetter(1), written.values())):
            found = dict([written[index] for index in written if not _only_moves(meanings[index])])
        for minor in _MINOR:
            major = {op: category for op, category in found.items() if category != minor}
            if len(found) > _MOST_TYPES and major:
                found = major
        layers = [op for op, category in found.items() if category in LAYERS]
        kept = set([*layers, *(op for op in found if op not in layers)][:_MOST_TYPES])
        return "·".join(dict.fromkeys(self._short(op) for op in found if op in kept and op))

    def _short(self, op: str) -> str:
        return _shortened(self._maker.flow.format.operators().bare_name(op))

    def _place(self, index: int) -> int:
        """A node's rank; for arithmetic on weights, that of the operator which applies its result."""
        flow, static = self._maker.flow, self._maker.static
        for _ in range(_MOST_TYPES):
            if index not in static or not flow.readers[index]:
                break
            index = flow.readers[index][0]
        return flow.rank[index]

    def _as_written(self, index: int) -> tuple[str, str]:
        """A node's type and category, or those of a layer that was broken up, told by one odd operator."""
        maker = self._maker
        op = maker.flow.model.nodes[index].op
        meaning, match = maker.flow.meanings[index], self._spelled.get(index)
        if match and len(match.nodes) > 1 and not match.nodes.issuperset(self._nodes):
            return _SPELLED_NAMES.get(match.title, match.title), _SPELLED_CATEGORIES[match.block]
        if meaning.operation in ("sqrt", "rsqrt") and index in maker.static and self._counts["convolution"]:
            return "BN", "normalization"  # its statistics are stored, so the root is of a constant
        return op, meaning.category

    def modest_title(self) -> str:
        """Where too few operators say what the block is for, so that a list of them would be no title."""
        flow = self._maker.flow
        written = self._written.values()
        categories = Counter(category for _, category in written)
        types = {op for op, category in written if category not in _TELLING}
        telling = sum(categories[category] for category in _TELLING)
        if telling and len(types) < (_MANY_TYPES if any(categories[name] for name in LAYERS) else 3):
            return ""
        if categories.keys() <= {"layout", "data"}:
            operations = {flow.meanings[index].operation for index in self._nodes}
            return "reshape" if operations <= {"reshape", "transpose"} else "rearrange"
        if len(types) < 3:
            return ""
        return "arithmetic" if categories.keys() <= _ARITHMETIC else ANY_OPERATORS

    @cached_property
    def kind(self) -> str:
        """The usual name of a block that is known by its outline alone, if it has one."""
        counts, meanings = self._counts, self._maker.flow.meanings
        if len(self._nodes) < 3 or counts["recurrent"] or counts["attention"]:
            return ""
        products = [index for index in self._nodes if meanings[index].category == "linear"]
        streams = self._maker.streams
        dense = sum(len(streams[index]) < 2 or len(self._data(index)) < 2 for index in products)
        if counts["softmax"] and dense < len(products):
            return ""
        if len(products) == dense == 1 and not counts["convolution"] and self._is_modulated(products[0]):
            return "adaptive normalization"
        if counts["convolution"] or dense:
            return self._kind_of_layers(dense)
        return "embeddings" if counts["embedding"] > 1 else ""

    def _data(self, index: int) -> list[int]:
        """The distinct nodes that pass it something computed from the model's inputs."""
        static, sources = self._maker.static, self._maker.streams[index]
        return [
            source
            for source in (dict.fromkeys(sources) if len(sources) > 1 else sources)
            if source not in static
        ]

    def _is_modulated(self, layer: int) -> bool:
        """Whether a layer's result only scales and shifts what the rest normalizes."""
        may_normalize = self._counts["normalization"] or not self._spelled.keys().isdisjoint(self._nodes)
        if not may_normalize or not set(self._data(layer)).isdisjoint(self._members):
            return False
        kinds = {category for _, category in self._written.values()}
        if "normalization" not in kinds or "activation" in kinds:
            return False
        reached = {layer}
        for index in self._all:
            if not reached.isdisjoint(self._data(index)):
                if self._maker.flow.meanings[index].category in ("reduction", "normalization"):
                    return False
                reached.add(index)
        return True

    def _kind_of_layers(self, dense: int) -> str:
        meanings, convolutions = self._maker.flow.meanings, self._counts["convolution"]
        can_merge = any(meanings[index].joins or meanings[index].concatenates for index in self._nodes)
        merges: dict[int, bool] = {}
        residuals, concatenations = 0, []
        is_large = convolutions + dense > _MOST_RESIDUAL_LAYERS
        for index, uneven in self._merges() if can_merge else ():
            merges[index] = uneven
            residuals += meanings[index].joins and uneven
            concatenations += [index] * meanings[index].concatenates
            if residuals and (concatenations or (is_large and residuals < len(merges))):
                return ""  # whatever follows
        if residuals:
            if residuals == 1:
                return "" if is_large else "residual block"
            return f"{residuals} residual blocks" if residuals == len(merges) else ""
        if concatenations:
            nodes = self._maker.flow.model.nodes
            if any(_UPSAMPLES.search(nodes[index].op) for index in self._nodes):
                return U_SHAPED if self._counts["pooling"] and self._are_skips(merges) else ""
            if all(map(merges.get, concatenations)) and self._each_extends(concatenations):
                return "densely connected layer" if len(concatenations) == 1 else "dense block"
            nested = set(concatenations[:-1]) <= set(self._data(concatenations[-1]))
            if nested and convolutions + dense > 2:
                return "multi-branch block"
        return ""

    def _merges(self) -> Iterator[tuple[int, bool]]:
        """The nodes where paths that parted meet again, and whether these crossed unequally many layers."""
        layers, streams = self._maker.layers, self._maker.streams
        origins: dict[int, int] = {}  # a bit for each tensor from outside; bits are reused when they run out
        crossed: dict[int, int] = {}
        for index in self._all:
            if len(streams[index]) == 1 and (only := streams[index][0]) in crossed and origins[only]:
                origins[index], crossed[index] = origins[only], crossed[only] + layers[index]
                continue
            sources = self._data(index)
            reached = shared = 0
            for source in sources:
                bits = origins.get(source) or origins.setdefault(source, 1 << len(origins) % _ORIGIN_BITS)
                shared |= reached & bits
                reached |= bits
            depths = [crossed.get(source, 0) for source in sources] or [0]
            origins[index], crossed[index] = reached, max(depths) + layers[index]
            if shared:
                yield index, min(depths) < max(depths)

    def _are_skips(self, merges: dict[int, bool]) -> bool:
        """Whether each merge joins a path that went through more layers with one that bypassed them."""
        return all(uneven and len(self._data(index)) == 2 for index, uneven in merges.items())

    def _each_extends(self, concatenations: list[int]) -> bool:
        """Whether each concatenation appends new features to what came in, or to the one before."""
        inside = set(self._members)
        if inside.issuperset(self._data(concatenations[0])):
            return False
        return all(
            earlier in self._data(later) or set(self._data(earlier)) < set(self._data(later))
            for earlier, later in pairwise(concatenations)
        )

    def prepared_input(self) -> str:
        """The name of the one input that light operators work on, before any layer sees it."""
        maker = self._maker
        if any(map(maker.layers.__getitem__, self._nodes)):
            return ""
        sources = {source for index in self._all for source in self._data(index)}.difference(self._members)
        if len(sources) != 1:
            return ""
        (source,) = sources
        node = maker.flow.model.nodes[source]
        is_input = maker.flow.meanings[source].role == "input" and node.graph == maker.flow.model.main
        return node.name if is_input and node.name.isidentifier() and len(node.name) <= _LONGEST_INPUT else ""

    def _in_order(self, wanted: list[int]) -> list[int]:
        return sorted(filter(wanted.__getitem__, self._nodes), key=self._maker.flow.rank.__getitem__)

    def tally(self) -> str:
        """The layers that it holds, counted: `3 Conv, 1 Gemm`."""
        maker = self._maker
        nodes = maker.flow.model.nodes
        counts = Counter([nodes[index].op for index in self._in_order(maker.layers)])
        return ", ".join(f"{count} {self._short(op)}" for op, count in counts.most_common(2))

    def weight_shape(self) -> str:
        """The shape of the first layer's weight."""
        flow = self._maker.flow
        for index in self._in_order(self._maker.layers):
            for value in flow.model.nodes[index].inputs:
                if value and value.producer >= 0 and flow.constants.folded[value.producer]:
                    shape = flow.constants.shape(flow.constants.stored.get(value, value)) or ()
                    if len(shape) > 1:
                        return "×".join("?" if size is None else str(size) for size in shape)
        return ""
