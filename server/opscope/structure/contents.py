"""Says what a scope holds, in a few words."""

import re
from collections import Counter
from itertools import pairwise

from opscope.structure.parts import LAYERS, Parts
from opscope.structure.tree import Noise

_MOST_TYPES = 4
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


class Contents:
    def __init__(self, maker: Parts, members: list[int]) -> None:
        self._maker = maker
        flow = maker.flow
        self._all = nodes = sorted(members, key=flow.rank.__getitem__)
        self._nodes = [index for index in nodes if maker.noise[index] == Noise.NONE] or nodes
        self._counts = Counter([flow.meanings[index].category for index in self._nodes])

    def operators(self) -> str:
        """The main operator types in order of appearance: `Conv·BN·Relu`."""
        found = dict(map(self._as_written, sorted(self._nodes, key=self._place)))
        if "Norm" in found:
            found = {op: category for op, category in found.items() if category != "reduction"}
        for minor in _MINOR:
            major = {op: category for op, category in found.items() if category != minor}
            if len(found) > _MOST_TYPES and major:
                found = major
        layers = [op for op, category in found.items() if category in LAYERS]
        kept = set([*layers, *(op for op in found if op not in layers)][:_MOST_TYPES])
        return "·".join(dict.fromkeys(self._short(op) for op in found if op in kept and op))

    def _short(self, op: str) -> str:
        op = self._maker.flow.format.operators().bare_name(op)
        for pattern, replacement in _SHORT_NAMES:
            op = pattern.sub(replacement, op)
        return op

    def _place(self, index: int) -> int:
        """A node's rank; for arithmetic on weights, that of the operator which applies its result."""
        flow, static = self._maker.flow, self._maker.static
        for _ in range(_MOST_TYPES):
            if index in static and flow.readers[index]:
                index = flow.readers[index][0]
        return flow.rank[index]

    def _as_written(self, index: int) -> tuple[str, str]:
        """A node's type and category, or those of a layer that was broken up, told by one odd operator."""
        maker = self._maker
        op = maker.flow.model.nodes[index].op
        if len(self._nodes) > _MOST_TYPES:
            telling = op.lower()
            if telling == "erf" and (self._counts["linear"] or self._counts["convolution"]):
                return "GELU", "activation"
            if telling in ("sqrt", "rsqrt"):
                if index not in maker.static and self._counts["reduction"]:
                    return "Norm", "normalization"
                if index in maker.static and self._counts["convolution"]:
                    return "BN", "normalization"
        return op, maker.flow.meanings[index].category

    def kind(self) -> str:
        """The usual name of such a block, if it has one."""
        counts, nodes = self._counts, self._maker.flow.model.nodes
        if len(self._nodes) < 3:
            return ""
        types = " ".join({nodes[index].op for index in self._nodes}).lower()
        activates = bool(counts["activation"]) or "erf" in types
        meanings = self._maker.flow.meanings
        products = [index for index in self._nodes if meanings[index].category == "linear"]
        streams = self._maker.streams
        of_activations = sum(len(streams[index]) > 1 and len(self._data(index)) > 1 for index in products)
        dense = len(products) - of_activations
        attentions = counts["attention"] + min(counts["softmax"], of_activations)
        if counts["recurrent"] or (attentions and counts["convolution"] > 4):
            return ""
        if attentions and activates and dense >= 3 * attentions + (not counts["attention"]):
            return "transformer layer" if attentions < 3 else f"{attentions} attention layers"
        if attentions:
            return "attention" if attentions < 3 else ""
        if "sqrt" in types and not (activates or counts["convolution"]) and counts["reduction"] <= 2:
            if not dense and not counts["embedding"]:
                return "normalization" if counts["reduction"] or self._has_static() else ""
            if dense == 1 and counts["reduction"] and self._is_modulated(products[0]):
                return "adaptive normalization"
        if counts["convolution"] or dense:
            return self._kind_of_layers(dense, activates)
        if counts["embedding"]:
            return "embeddings" if counts["embedding"] > 1 else ""
        return "GELU" if "erf" in types and len(self._nodes) < 7 else ""

    def _data(self, index: int) -> list[int]:
        """The distinct nodes that pass it something computed from the model's inputs."""
        static = self._maker.static
        return [source for source in dict.fromkeys(self._maker.streams[index]) if source not in static]

    def _has_static(self) -> bool:
        return not self._maker.static.isdisjoint(self._nodes)

    def _is_modulated(self, layer: int) -> bool:
        """Whether a layer's result only scales and shifts: no statistics are taken of it."""
        reached = {layer}
        for index in self._nodes:
            if not reached.isdisjoint(self._data(index)):
                if self._maker.flow.meanings[index].category == "reduction":
                    return False
                reached.add(index)
        return set(self._data(layer)).isdisjoint(self._all)

    def _kind_of_layers(self, dense: int, activates: bool) -> str:
        meanings, convolutions = self._maker.flow.meanings, self._counts["convolution"]
        merges = self._merges()
        residuals = sum(meanings[index].joins and uneven for index, uneven in merges.items())
        concatenations = [index for index in merges if meanings[index].concatenates]
        if not convolutions and 2 <= dense <= 3 and activates and merges and residuals <= 1:
            return "" if concatenations else "feed-forward"
        if residuals and not concatenations:
            if residuals == 1:
                return "residual block" if convolutions + dense <= _MOST_RESIDUAL_LAYERS else ""
            return f"{residuals} residual blocks" if residuals == len(merges) else ""
        if concatenations and not residuals:
            nodes = self._maker.flow.model.nodes
            if any(_UPSAMPLES.search(nodes[index].op) for index in self._nodes):
                return "U-shaped block" if self._counts["pooling"] and self._are_skips(merges) else ""
            if all(map(merges.get, concatenations)) and self._each_extends(concatenations):
                return "densely connected layer" if len(concatenations) == 1 else "dense block"
            nested = set(concatenations[:-1]) <= set(self._data(concatenations[-1]))
            if nested and convolutions + dense > 2:
                return "multi-branch block"
        return ""

    def _merges(self) -> dict[int, bool]:
        """The nodes where paths that parted meet again, and whether these crossed unequally many layers."""
        layers = self._maker.layers
        origins: dict[int, int] = {}  # a bit for each tensor from outside; bits are reused when they run out
        crossed: dict[int, int] = {}
        merges = {}
        for index in self._all:
            sources = self._data(index)
            reached = shared = 0
            for source in sources:
                bits = origins.get(source) or origins.setdefault(source, 1 << len(origins) % _ORIGIN_BITS)
                shared |= reached & bits
                reached |= bits
            depths = [crossed.get(source, 0) for source in sources] or [0]
            origins[index], crossed[index] = reached, max(depths) + layers[index]
            if shared:
                merges[index] = min(depths) < max(depths)
        return merges

    def _are_skips(self, merges: dict[int, bool]) -> bool:
        """Whether each merge joins a path that went through more layers with one that bypassed them."""
        return all(uneven and len(self._data(index)) == 2 for index, uneven in merges.items())

    def _each_extends(self, concatenations: list[int]) -> bool:
        """Whether each concatenation appends new features to what came in, or to the one before."""
        inside = set(self._all)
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
        sources = {source for index in self._all for source in self._data(index)}.difference(self._all)
        if len(sources) != 1:
            return ""
        (source,) = sources
        node = maker.flow.model.nodes[source]
        is_input = maker.flow.meanings[source].role == "input" and node.graph == maker.flow.model.main
        return node.name if is_input and node.name.isidentifier() and len(node.name) <= _LONGEST_INPUT else ""

    def tally(self) -> str:
        """The layers that it holds, counted: `3 Conv, 1 Gemm`."""
        maker = self._maker
        nodes = maker.flow.model.nodes
        counts = Counter([nodes[index].op for index in self._nodes if maker.layers[index]])
        return ", ".join(f"{count} {self._short(op)}" for op, count in counts.most_common(2))

    def weight_shape(self) -> str:
        """The shape of the first layer's weight."""
        flow = self._maker.flow
        for index in self._nodes:
            for value in flow.model.nodes[index].inputs if self._maker.layers[index] else ():
                if value and value.producer >= 0 and flow.constants.folded[value.producer]:
                    shape = flow.constants.shape(flow.constants.stored.get(value, value)) or ()
                    if len(shape) > 1:
                        return "×".join("?" if size is None else str(size) for size in shape)
        return ""
