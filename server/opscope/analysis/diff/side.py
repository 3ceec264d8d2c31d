"""One of the two models, reduced to what matching looks at."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cache, cached_property
from math import prod
from zlib import crc32

from opscope import formats
from opscope.analysis.shapes import Shapes
from opscope.ir import Call, Json, Model, Node, TensorType
from opscope.ir.topology import post_order

Edge = tuple[int, int, int]  # the reader's slot, the node at the other end, the producer's port
CONTROL = -1  # the slot of control edges; lower ones bring the results of called graphs
Labels = dict[Hashable, int]  # shared by both sides, so that equal numbers mean equal things

_SAME_IN_ANY_FORMAT = frozenset({"convolution", "linear", "normalization", "softmax", "embedding"})
_SYNONYMS = {
    other: word
    for word, *others in map(
        str.split,
        (
            "concat cat concatenate concatenation",
            "div realdiv",
            "equal eq",
            "greater gt",
            "if cond condif statelessif",
            "less lt",
            "mul multiply",
            "pad padv2 constantpadnd staticconstantpad zeropadding1d zeropadding2d zeropadding3d",
            "reducemean mean",
            "reducesum sum",
            "reshape view",
            "sigmoid logistic",
            "sub subtract",
            "transpose permute",
            "unsqueeze expanddims",
            "while loop statelesswhile whileloop",
        ),
    )
    for other in others
}


def element_count(type: TensorType) -> int | None:
    sizes = [size for size in type.shape or () if isinstance(size, int)]
    return prod(sizes) if type.shape is not None and len(sizes) == len(type.shape) else None


class Side:
    """Lists by node index. With `across`, the other model has another format, so little is comparable."""

    def __init__(self, model: Model, shapes: Shapes, labels: Labels, across: bool) -> None:
        self.model = model
        self.shapes = shapes
        self.nodes = nodes = model.nodes
        self.across = across
        self.format = formats.named(model.format)
        # Weights and constants. They are known by who reads them, so they have no place in `order`.
        self.stored = [self._is_stored(node) for node in nodes]
        self.reads = self._reads()
        self.readers: list[list[Edge]] = [[] for _ in nodes]
        for index, reads in enumerate(self.reads):
            for slot, source, port in reads:
                self.readers[source].append((slot, index, port))
        type_of = cache(lambda *key: labels.setdefault(self._type(*key), len(labels)))
        self.types = [
            type_of(node.kind, node.op, node.domain, stored)
            for node, stored in zip(nodes, self.stored, strict=True)
        ]
        self.labels = self.types if across else self._labels(labels)

    def settings(self, index: int) -> dict[str, Json]:
        """A node's attributes, less a constant's own value, the names of its graphs and a writer's notes."""
        node = self.nodes[index]
        if self.across or not node.attributes:
            return {}
        holds_data = self.stored[index] and any(value.data for value in node.outputs)
        roles = [call.role for call in node.calls]
        has_notes = self.format.conventions.has_notes
        called = [self.model.graphs[call.graph].name for call in node.calls] if has_notes else []
        return {
            key: value
            for key, value in node.attributes.items()
            if not (
                (holds_data and key.startswith(("value", "sparse_value", "dtype")))
                or (key in roles and key != "function")
                or (has_notes and (key == "name" or key.startswith("_")))
                or (has_notes and key.endswith("name") and value == node.name)
                or (called and (value in called or value == called))
            )
        }

    def calls(self, index: int) -> list[Call]:
        """In an order that does not depend on the file's."""
        calls = self.nodes[index].calls
        return list(calls) if self.across else sorted(calls, key=lambda call: call.role)

    @cached_property
    def names(self) -> dict[tuple[str, str, str], int]:
        """The nodes that a name singles out."""
        graphs = [graph.name for graph in self.model.graphs]
        if graphs:
            graphs[self.model.main] = ""
        keys = [(graphs[node.graph], node.kind, node.name) for node in self.nodes]
        counts = Counter(keys)
        return {key: index for index, key in enumerate(keys) if key[2] and counts[key] == 1}

    @cached_property
    def order(self) -> list[int]:
        """Each node after what it reads, whatever the names and the file's order.

        It is a depth-first walk from the results, by slot, so a small edit changes it little.
        """
        nodes, main = self.nodes, self.model.main
        ends = [index for index, readers in enumerate(self.readers) if not readers and not self.stored[index]]
        results = [index for index in ends if nodes[index].kind == "output" and nodes[index].graph == main]
        others = sorted(set(ends).difference(results))
        if len(others) > 1:
            others.sort(key=self._histories().__getitem__)
        return self._walk([*results, *others, *range(len(nodes))])  # the last for cycles without an end

    @cached_property
    def rank(self) -> list[int]:
        rank = [-1] * len(self.nodes)
        for position, index in enumerate(self.order):
            rank[index] = position
        return rank

    def _histories(self) -> list[tuple[int, int, int]]:
        """A key that puts the deepest first, and that only nodes with the same past share."""
        keys = [(0, 0, 0)] * len(self.nodes)
        for index in self._walk(range(len(self.nodes))):
            before = sorted((slot, *keys[source]) for slot, source, _ in self.reads[index])
            depth = min((key[1] for key in before), default=0) - 1
            node = self.nodes[index]
            keys[index] = depth, crc32(ascii(node.op).encode()), hash((self.labels[index], *before))
        return keys

    def _walk(self, starts: Iterable[int]) -> list[int]:
        seen = {index for index, is_stored in enumerate(self.stored) if is_stored}
        sources = [[source for _, source, _ in reads] for reads in self.reads]
        return [index for start in starts for index in post_order(start, sources.__getitem__, seen)]

    def _is_stored(self, node: Node) -> bool:
        if node.kind != "op":
            return node.kind == "weight"
        return not node.inputs and not node.calls and self.format.meaning(node).role == "constant"

    def _reads(self) -> list[list[Edge]]:
        results: list[list[int]] = [[] for _ in self.model.graphs]
        for index, node in enumerate(self.nodes):
            if node.kind == "output":
                results[node.graph].append(index)
        found = []
        for index, node in enumerate(self.nodes):
            reads = [
                (slot, value.producer, value.port)
                for slot, value in enumerate(node.inputs)
                if value and value.producer >= 0
            ]
            if node.controls:
                reads += [(CONTROL, source, 0) for source in dict.fromkeys(node.controls)]
            for number, call in enumerate(self.calls(index) if node.calls else ()):
                reads += [(CONTROL - 1 - number, end, at) for at, end in enumerate(results[call.graph])]
            found.append(reads)
        return found

    def _type(self, kind: str, op: str, domain: str, stored: bool) -> Hashable:
        if not self.across:
            return kind, op, domain
        meaning = self.format.operators(domain).meaning(op)
        if stored or kind != "op" or meaning.role == "input":
            return "weight" if stored else "input" if kind == "op" else kind
        word = self.format.operators(domain).bare_name(op).replace("_", "").casefold()
        word = re.sub(r"v\d$", "", word)  # AddV2
        word = _SYNONYMS.get(word, word)
        if meaning.category == "pooling":
            return "pooling", "max" in word
        return "op", meaning.category if meaning.category in _SAME_IN_ANY_FORMAT else word

    def _labels(self, known: Labels) -> list[int]:
        """Equal for nodes of the same type and settings, whose stored operands have the same types."""
        stored, nodes = self.stored, self.nodes
        labels = []
        for index, node in enumerate(nodes):
            key: list[Hashable] = [self.types[index]]
            if node.attributes:
                key.append(repr(sorted(self.settings(index).items())))
            if stored[index] or node.kind == "input":
                key += [value.type for value in node.outputs]
            for value in node.inputs:
                if value and value.producer >= 0 and stored[value.producer]:
                    is_index = value.data and value.type.dtype == "int64"
                    key.append((value.type, value.data.preview if value.data and is_index else None))
            labels.append(known.setdefault(tuple(key), len(known)))
        return labels
