"""Says what a scope holds, in a few words."""

import re
from collections import Counter

from opscope.structure.parts import LAYERS, Part, Parts
from opscope.structure.tree import Noise

_MOST_TYPES = 4
_SHORT_NAMES = (
    (re.compile(r"^(aten[.:]+|torch\.ops\.aten\.)_*|\.(default|Tensor|int)$"), ""),
    (re.compile(r".*batch_?norm.*", re.IGNORECASE), "BN"),
    (re.compile(r"Normalization$"), "Norm"),
    (re.compile(r"(?<=[a-z])V\d$|(?<=\w)Native$"), ""),
)
_MINOR = ("quantization", "layout", "other", "arithmetic", "dropout", "reduction")  # the first to be left out


def short_type(op: str) -> str:
    for pattern, replacement in _SHORT_NAMES:
        op = pattern.sub(replacement, op)
    return op


class Contents:
    def __init__(self, maker: Parts, part: Part) -> None:
        self._maker = maker
        flow = maker.flow
        nodes = sorted(part.nodes, key=flow.rank.__getitem__)
        self._nodes = [index for index in nodes if maker.noise[index] == Noise.NONE] or nodes
        self._counts = Counter([flow.meanings[index].category for index in self._nodes])

    def operators(self) -> str:
        """The main operator types in order of appearance: `Conv·BN·Relu`."""
        flow = self._maker.flow
        found = {flow.model.nodes[index].op: flow.meanings[index].category for index in self._nodes}
        for minor in _MINOR:
            major = {op: category for op, category in found.items() if category != minor}
            if len(found) > _MOST_TYPES and major:
                found = major
        layers = [op for op, category in found.items() if category in LAYERS]
        kept = set([*layers, *(op for op in found if op not in layers)][:_MOST_TYPES])
        return "·".join(dict.fromkeys(short_type(op) for op in found if op in kept and op))

    def kind(self) -> str:
        """The usual name of such a block, if it has one."""
        counts, maker = self._counts, self._maker
        if len(self._nodes) < 3:
            return ""
        products = [index for index in self._nodes if maker.flow.meanings[index].category == "linear"]
        of_activations = sum(len(maker.streams[index]) > 1 for index in products)
        dense = len(products) - of_activations
        attentions = counts["attention"] + min(counts["softmax"], of_activations)
        if counts["recurrent"] or attentions > 2 or (attentions and counts["convolution"] > 4):
            return ""
        if attentions:
            return "transformer layer" if counts["activation"] and dense > 3 else "attention"
        if counts["convolution"] or dense:
            return self._kind_of_layers(dense)
        if counts["embedding"]:
            return "embeddings" if counts["embedding"] > 1 else ""
        types = " ".join(maker.flow.model.nodes[index].op for index in self._nodes).lower()
        if "sqrt" in types and counts["reduction"] and counts["reduction"] <= 2:
            return "normalization"
        return "GELU" if "erf" in types and len(self._nodes) < 7 else ""

    def _kind_of_layers(self, dense: int) -> str:
        maker, counts = self._maker, self._counts
        inside = set(self._nodes)
        merges = [index for index in self._nodes if len(set(maker.streams[index])) > 1]
        joins = [index for index in merges if maker.flow.meanings[index].joins]
        concatenations = [index for index in merges if maker.flow.meanings[index].concatenates]
        if (
            not counts["convolution"]
            and 2 <= dense <= 3
            and counts["activation"]
            and len(joins) <= 1
            and merges
        ):
            return "feed-forward"
        if len(joins) == 1 and not concatenations and self._forks():
            return "residual block"
        if concatenations and not joins and self._forks():
            widest = maker.streams[concatenations[-1]]
            if len(concatenations) == 1 and not inside.issuperset(widest):
                return "densely connected layer"
            if len(concatenations) <= 3:
                return f"{len(widest)} branches"
        return ""

    def _forks(self) -> bool:
        streams = self._maker.streams
        read = [source for index in self._nodes for source in set(streams[index])]
        return len(set(read)) < len(read)

    def tally(self) -> str:
        """The layers that it holds, counted: `3 Conv, 1 Gemm`."""
        maker = self._maker
        nodes = maker.flow.model.nodes
        counts = Counter([nodes[index].op for index in self._nodes if maker.layers[index]])
        return ", ".join(f"{count} {short_type(op)}" for op, count in counts.most_common(2))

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
