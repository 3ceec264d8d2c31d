"""A model's layers and what lies between them, in an order that no format decides."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

from opscope.analysis import Analysis
from opscope.analysis.diff.side import CONTROL, Side, element_count
from opscope.ir import Value, dtypes
from opscope.ir.topology import post_order
from opscope.structure import Noise, Scope
from opscope.structure.dependence import Depends

# What a converter adds and drops freely.
Glue = Literal["layout", "quantization", "plumbing", "constants", "training"]

_LAYERS = frozenset({"convolution", "linear", "recurrent", "attention", "embedding"})
_WHOLES = ("norm", "activation", "rope", "attention")
_NORMS = ("layer_norm", "rms_norm", "instance_norm")
_ALIASES = {"swish": "silu", "clip": "relu", "relu6": "relu", "hardtanh": "relu", "mean": "average"}
_NO_ACTIVATION = ("", "none", "linear", "identity", "biasadd", "0", "false")
_PROJECTION = re.compile(r"W_?([qkv])", re.IGNORECASE)
_MOST_STEPS = 16


class Kernel(NamedTuple):
    """A layer's weight. A fused attention has several."""

    node: int
    value: Value | None  # None if the file does not describe it
    size: int | None


class _Past(NamedTuple):
    depth: int = 0  # layers on the longest way to it
    is_activated: bool = False  # since the last of them
    size: int = 0  # of that one


def _word(name: str) -> str:
    word = re.sub(r"[\W_]", "", name).casefold()
    return _ALIASES.get(word, word)


class Outline:
    def __init__(self, side: Side, analysis: Analysis) -> None:
        self.side = side
        self.meanings = analysis.flow.meanings
        self.folded, self._noise = analysis.structure.folded, analysis.structure.noise
        self._is_data = [each == Depends.DATA for each in analysis.structure.stored.depends]
        # What each node computes from. A call that has a meaning of its own is not looked into.
        self.sources = [
            [
                source
                for slot, source, _ in reads
                if self._is_data[source] and (slot >= 0 or (slot < CONTROL and self._is_open(index)))
            ]
            for index, reads in enumerate(side.reads)
        ]
        self.kernels = {i: found for i in side.order if self._is_data[i] and (found := self._kernels(i))}
        self.past = [_Past()] * len(side.nodes)
        self._weighs = bytearray(len(side.nodes))  # it is what a softmax gave, at most rearranged
        for index in side.order:
            self._follow(index)
        self.order = self._walk()
        # A recognised block, by each of its nodes, goes by the one node that stands for it.
        self.whole: dict[int, int] = {}
        self.titles: dict[int, str] = {}
        self.projections: dict[int, list[int]] = defaultdict(list)  # of an attention
        self._kinds: dict[int, str] = {}
        self._members: dict[int, list[int]] = {}
        self._gather_blocks(analysis.structure.full)

    def glue(self, index: int) -> Glue | None:
        meaning = self.meanings[index]
        if self.side.nodes[index].kind != "op" or meaning.role == "input" or index in self.kernels:
            return None
        if self._noise[index] == Noise.TRAINING:
            return "training"
        if not self._is_data[index]:
            return "constants"
        if meaning.category == "quantization" and not meaning.joins:
            return "quantization"
        if (
            self._noise[index] == Noise.PLUMBING
            or meaning.category == "dropout"
            or meaning.operation == "cast"
        ):
            return "plumbing"
        return "layout" if meaning.category == "layout" and len(set(self.sources[index])) < 2 else None

    def kind(self, index: int) -> Hashable:
        """What it does, or None if only its name tells."""
        meaning = self.meanings[index]
        if index in self._kinds:
            return self._kinds[index]
        if self.is_join(index):
            return "join"
        if meaning.category == "normalization":
            return "batch norm" if self.is_affine_norm(index) else "norm"
        if meaning.category == "pooling":
            return "max pool" if "max" in self._spelling(index) else "average"
        return "concatenate" if meaning.concatenates else meaning.operation and _word(meaning.operation)

    def is_join(self, index: int) -> bool:
        meaning = self.meanings[index]
        return (meaning.operation == "add" or (meaning.joins and meaning.category == "arithmetic")) and len(
            self.sources[index]
        ) > 1

    def is_affine_norm(self, index: int) -> bool:
        """Whether it scales and shifts by stored numbers alone, so that a layer can take it in."""
        meaning, name = self.meanings[index], self.side.nodes[index].op.casefold()
        is_norm = meaning.category == "normalization" and meaning.operation not in _NORMS
        return is_norm and ("mean" in meaning.slots or "batch" in name or name == "scale")

    def is_affine(self, index: int) -> bool:
        """Whether it is such a norm, or one step of a spelled-out one: arithmetic with a stored vector."""
        if self.meanings[index].operation not in ("add", "subtract", "multiply", "divide"):
            return self.is_affine_norm(index)
        has_vector = any((self.count(value) or 0) > 1 for value in self.constants(index))
        return has_vector and len(self.sources[index]) == 1 and index not in self.whole

    def activation(self, index: int) -> str | None:
        """The one that the node is."""
        if index in self._kinds or self.meanings[index].category in ("activation", "softmax"):
            name = self.side.format.operators(self.side.nodes[index].domain).bare_name
            return str(self.kind(index) or _word(name(self.side.nodes[index].op)))
        return None

    def fused_activation(self, index: int) -> str | None:
        """The one that it applies to its result."""
        node, meaning = self.side.nodes[index], self.meanings[index]
        if meaning.category in ("activation", "recurrent", "softmax"):
            return None
        operators = self.side.format.operators(node.domain)
        for key in operators.setting_names.get("activation", ()):
            if (value := node.attributes.get(key)) is not None:
                last = value[-1] if isinstance(value, list) and value else value
                name = _word(operators.attribute_text(key, value) or str(last))
                return None if name in _NO_ACTIVATION else name
        return "relu" if "_relu" in node.op and meaning.category != "other" else None

    def constants(self, index: int) -> list[Value]:
        """The operands that may be weights and do not depend on data."""
        slots = self.meanings[index].weight_slots
        return [
            value
            for slot, value in enumerate(self.side.nodes[index].inputs)
            if value
            and (slot in slots or not slots)
            and (value.producer < 0 or not self._is_data[value.producer])
        ]

    def members(self, index: int) -> list[int]:
        """Of the block that it stands for, or else itself."""
        return self._members.get(index, [index])

    def after(self, index: int) -> list[int]:
        """What reads it, seen through glue."""
        found, passed = [], [index]
        for source in passed:
            for _, reader, _ in self.side.readers[source][:_MOST_STEPS]:
                if not self.glue(reader):
                    found.append(reader)
                elif len(passed) < _MOST_STEPS:
                    passed.append(reader)
        return found

    def has_bias(self, index: int) -> bool:
        return len(self.constants(index)) > len(self.kernels.get(index, ()))

    def stored(self, value: Value) -> Value:
        """The tensor that it was unpacked, cast or rearranged from."""
        for _ in range(_MOST_STEPS):
            operands = filter(None, self.side.nodes[value.producer].inputs if value.producer >= 0 else ())
            if (largest := max(operands, key=lambda each: self.count(each) or 0, default=None)) is None:
                break
            value = largest
        return value

    def count(self, value: Value) -> int | None:
        return element_count(self.side.shapes.of(value).type)

    def _spelling(self, index: int) -> str:
        """Some formats have one operator for all pooling, and a setting for its kind."""
        node = self.side.nodes[index]
        text = self.side.format.operators(node.domain).attribute_text
        settings = (text(key, value) or value for key, value in node.attributes.items() if key != "name")
        return " ".join([node.op, *(each for each in settings if isinstance(each, str))]).casefold()

    def _is_open(self, index: int) -> bool:
        return self.meanings[index].category in ("control", "other") and not self.meanings[index].operation

    def _kernels(self, index: int) -> list[Kernel]:
        node, meaning = self.side.nodes[index], self.meanings[index]
        category = meaning.category
        if category not in _LAYERS or meaning.operation == "rope":
            return []
        values_in, held = self.side.format.operators(node.domain).values_in, self.constants(index)

        def kernel(value: Value) -> Kernel:
            count, bits = self.count(value), dtypes.bits(self.side.shapes.of(value).type.dtype) or 0
            return Kernel(index, value, count and values_in(node, node.inputs.index(value), bits, count))

        named = [
            (name, value)
            for name, value in zip(meaning.slots, node.inputs, strict=False)
            if value and name[0] in "WR" and value in held
        ]
        if category == "attention":
            named.sort(key=lambda each: "qkv".index(m[1].lower()) if (m := _PROJECTION.match(each[0])) else 3)
            return [kernel(value) for _, value in named]
        if not held:
            is_layer = category != "embedding" and (category != "linear" or len(self.sources[index]) < 2)
            return [Kernel(index, None, None)] * is_layer
        if category == "linear" and len(self.sources[index]) > 1 and not named:
            return []  # a product of two results, plus a stored one
        if category == "recurrent" or len(named) < 2:
            return [max(map(kernel, held), key=lambda each: each.size or 0)]
        return [kernel(value) for _, value in named]

    def _follow(self, index: int) -> None:
        meaning, sources = self.meanings[index], self.sources[index]
        past = max((self.past[source] for source in sources), default=_Past())
        if kernels := self.kernels.get(index):
            past = _Past(past.depth + 1 + (len(kernels) > 1), False, kernels[-1].size or 0)
        is_curved = meaning.category == "activation" or self.fused_activation(index)
        self.past[index] = past._replace(is_activated=True) if is_curved else past
        if meaning.category not in _LAYERS:
            is_softmax = meaning.category == "softmax" or meaning.operation == "exp"
            self._weighs[index] = is_softmax or any(self._weighs[source] for source in sources)

    def _in_order(self, index: int) -> list[int]:
        """Queries, keys and values go by their part. Where order means nothing, the deepest comes first."""
        node, meaning, sources = self.side.nodes[index], self.meanings[index], self.sources[index]
        if len(sources) < 2 or meaning.concatenates:
            return sources
        if meaning.category == "attention":
            slots = self.side.format.operators(node.domain).attention_slots(node)[:3]
            first = [value.producer for slot in slots for value in node.inputs[slot : slot + 1] if value]
            return [source for source in first if source in sources] + sources
        if meaning.category == "linear":
            return sorted(sources, key=lambda source: not self._weighs[source])
        return sorted(sources, key=self.past.__getitem__, reverse=True)

    def _walk(self) -> list[int]:
        side = self.side
        main = [i for i in side.model.graphs[side.model.main].nodes if self._is_data[i]]
        read = {source for index in main for source in self.sources[index]}
        ends = [index for index in main if index not in read]
        ends.sort(key=lambda index: (side.nodes[index].kind == "output", self.past[index]), reverse=True)
        seen: set[int] = set()
        return [index for start in (*ends, *main) for index in post_order(start, self._in_order, seen)]

    def _gather_blocks(self, trees: list[Scope]) -> None:
        rank = {index: position for position, index in enumerate(self.order)}
        for scope, nodes in _blocks(trees):
            members = sorted((index for index in nodes if index in rank), key=rank.__getitem__)
            core = [index for index in members if index not in self.kernels and not self.glue(index)]
            if scope.block == "attention":
                products = [i for i in core if self.meanings[i].category in ("linear", "attention")]
                core = [index for index in core if products and rank[index] <= rank[products[-1]]]
                core = [i for i in core if not self.kernels.keys() & set(self.sources[i]) or i in products]
            if not core:
                continue
            last = core[-1]
            kind = str(scope.facts.get("kind", "")) if scope.block == "activation" else str(scope.block)
            self._kinds[last] = _word(kind)
            self.titles[last] = "attention" if scope.block == "attention" else kind.replace("-", " ")
            self._members[last] = core
            self.whole.update(dict.fromkeys(core, last))
            self.projections[last] = [index for index in members if index in self.kernels]


def _blocks(trees: list[Scope]) -> Iterator[tuple[Scope, list[int]]]:
    """Each with its nodes. Those of a norm or a rotation inside an attention are not the attention's."""
    found: dict[Scope, list[int]] = defaultdict(list)
    waiting: list[tuple[Scope, Scope | None]] = [(tree, None) for tree in trees]
    for scope, owner in waiting:
        if scope.block in _WHOLES and not (owner and scope.block == "activation"):
            owner = scope
        for child in scope.children:
            if isinstance(child, Scope):
                waiting.append((child, owner))
            elif owner:
                found[owner].append(child)
    return iter(found.items())
