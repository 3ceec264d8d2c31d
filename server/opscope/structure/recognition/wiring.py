"""The graph as the rules see it: only the operators that compute, and only the tensors that are data."""

from collections.abc import Callable, Collection, Iterable
from copy import copy

from opscope.ir import Json, Value
from opscope.operators import OperatorSet
from opscope.operators.operations import Operation, Setting
from opscope.structure.flow import Flow
from opscope.structure.recognition.match import Match
from opscope.structure.tree import Noise

LAYERS = frozenset({"convolution", "linear", "recurrent", "attention", "embedding"})

_ASIDE = (Noise.SHAPE, Noise.TRAINING)
_MAKERS = frozenset(
    {"range", "sin", "cos", "logic", "triangle"}
)  # masks and positions are blocks of their own
_LEADS = frozenset({"reshape", "transpose", "slice", "select", "gather"})
_ON_WEIGHTS = frozenset({"arithmetic", "layout", "data", "embedding", "quantization", "reduction"})
_MOST_PASSED = 64


class _Memo(dict[int, list[int]]):
    def __init__(self, work: Callable[[int], list[int]]) -> None:
        self._work = work

    def __missing__(self, node: int) -> list[int]:
        self[node] = found = self._work(node)
        return found


def _past_removed(flow: Flow, first: int) -> Flow:
    """In which no removed node reads one that remains."""
    seen = copy(flow)
    seen.readers = [
        [reader for reader in readers if reader < first] if node < first else readers
        for node, readers in enumerate(flow.readers)
    ]
    return seen


class Wiring:
    """Edges pass through plumbing, casts, dropout and quantization. Shapes and scales are not edges."""

    def __init__(self, flow: Flow, noise: bytearray, static: set[int], first_removed: int) -> None:
        self.flow = flow if first_removed == len(noise) else _past_removed(flow, first_removed)
        self._all_readers = flow.readers
        self.nodes = flow.model.nodes
        self.meanings = flow.meanings
        self.rank = flow.rank
        self.noise = noise
        self.static = static
        self.free: set[int] = set()  # what the block being matched may take
        self.small: dict[int, Match] = {}  # the norms, activations and rotations, by each of their nodes
        self.inputs = _Memo(self._inputs)  # in the order of the operands
        self.streams = _Memo(self._streams)  # the inputs, less arithmetic on weights
        self.readers = _Memo(self._readers)
        self._data = _Memo(self._data_operands)
        self._sets: dict[str, OperatorSet] = {}

    def forget(self) -> None:
        """The tables refer back to this object, and the collector may be off."""
        del self.inputs, self.streams, self.readers, self._data

    def op(self, node: int) -> Operation | None:
        return self.meanings[node].operation

    def is_layer(self, node: int) -> bool:
        meaning = self.meanings[node]
        if meaning.category == "embedding":
            return meaning.operation != "rope" and len(self.inputs[node]) < 2
        return meaning.category in LAYERS or (bool(self.nodes[node].calls) and not meaning.operation)

    def is_input(self, node: int) -> bool:
        return self.meanings[node].role == "input"

    def operators(self, node: int) -> OperatorSet:
        domain = self.nodes[node].domain
        if domain not in self._sets:
            self._sets[domain] = self.flow.format.operators(domain)
        return self._sets[domain]

    # Edges

    def passes(self, node: int) -> bool:
        """Whether it hands on what it is given, at most rounded."""
        meaning = self.meanings[node]
        if meaning.operation == "multiply":
            return self._rescales(node)
        return (
            meaning.operation == "cast"
            or self.noise[node] == Noise.PLUMBING
            or (meaning.category in ("quantization", "dropout") and not meaning.joins)
        )

    def source(self, node: int) -> int:
        """Its one stream, or -1."""
        streams = self.streams[node]
        return streams[0] if len(streams) == 1 else -1

    def reader(self, node: int) -> int:
        """Its one reader if that is free to take, or -1."""
        readers = self.readers[node]
        return readers[0] if len(readers) == 1 and readers[0] in self.free else -1

    def operand(self, node: int, slot: int) -> int:
        """What computes an operand, or -1 for a constant or an omitted one."""
        inputs = self.nodes[node].inputs
        value = inputs[slot] if slot < len(inputs) else None
        if value is None or value.producer not in self._data[node]:
            return -1
        return self._behind([value.producer])[0]

    def above(self, node: int, ops: Collection[str | None], most: int = 8) -> list[int]:
        """The node, and each one that it is made from by these operations alone, nearest first."""
        chain = [node]
        while len(chain) <= most and self.op(node) in ops and (node := self.source(node)) >= 0:
            chain.append(node)
        return chain

    def norm_after(self, node: int) -> Match | None:
        """The norm that is all that reads a node."""
        found = {self.small.get(reader) for reader in self.readers[node]}
        norm = found.pop() if len(found) == 1 else None
        return norm if norm and norm.block == "norm" and norm.entry == node else None

    def small_in(self, nodes: set[int]) -> list[Match]:
        found = dict.fromkeys(self.small[node] for node in sorted(nodes) if node in self.small)
        return [match for match in found if match.nodes <= nodes]

    def count_shown(self, nodes: Iterable[int]) -> int:
        return sum(not self.noise[node] for node in nodes)

    def _data_operands(self, node: int) -> list[int]:
        meaning, noise, feeders = self.meanings[node], self.noise, set(self.flow.feeders[node])
        if meaning.reads_shape or not feeders:
            return []
        found = [
            value.producer
            for slot, value in enumerate(self.nodes[node].inputs)
            if value
            and value.producer in feeders
            and noise[value.producer] not in _ASIDE
            and slot not in meaning.shape_slots
            and not (value.port and self.meanings[value.producer].category == "quantization")
        ]
        if len(found) > 1:
            if meaning.operation == "multiply":
                return [source for source in found if not self.is_scale(source)]
            if meaning.operation == "cast" or meaning.category in ("quantization", "dropout"):
                return found if meaning.joins else found[:1]
        return found

    def is_scale(self, node: int) -> bool:
        """Of a tensor that was quantized while running, alone or times a weight's."""
        values = self.nodes[node].inputs if self.op(node) == "multiply" else ()
        return any(v and v.port and self.meanings[v.producer].category == "quantization" for v in values)

    def _rescales(self, node: int) -> bool:
        feeders = self.flow.feeders[node]
        return len(feeders) == 2 and len(self._data[node]) == 1 and any(map(self.is_scale, feeders))

    def _behind(self, sources: list[int]) -> list[int]:
        found, pending = [], sources[::-1]
        for _ in range(len(sources) + _MOST_PASSED):
            if not pending:
                break
            source = pending.pop()
            if self.passes(source) and (data := self._data[source]):
                pending += data[::-1]
            else:
                found.append(source)
        return found + pending

    def _inputs(self, node: int) -> list[int]:
        data = self._data[node]
        return self._behind(data) if any(map(self.passes, data)) else data

    def _streams(self, node: int) -> list[int]:
        static, inputs = self.static, self.inputs[node]
        if len(inputs) < 2:
            return inputs
        return [source for source in dict.fromkeys(inputs) if node in static or source not in static]

    def _readers(self, node: int) -> list[int]:
        found: dict[int, None] = {}
        passed = [node]
        for source in passed:
            for reader in self.flow.readers[source]:
                data = () if self.noise[reader] in _ASIDE else self._data[reader]
                if len(data) > _MOST_PASSED or source in data:  # searching a vast join would take too long
                    if not self.passes(reader) or len(passed) > _MOST_PASSED:
                        found[reader] = None
                    elif reader not in passed:
                        passed.append(reader)
        return list(found)

    # Constants

    def setting(self, node: int, name: Setting) -> Json:
        """An attribute, or else the numbers of a constant operand: one alone, several as a list."""
        names = self.operators(node).setting_names.get(name, ())
        attributes, slots, inputs = (
            self.nodes[node].attributes,
            self.meanings[node].slots,
            self.nodes[node].inputs,
        )
        for key in names:
            if key in attributes:
                return attributes[key]
            if key in slots and (slot := slots.index(key)) < len(inputs):
                numbers = self.numbers(inputs[slot])
                return numbers and (numbers[0] if len(numbers) == 1 else list(numbers))
        return None

    def count(self, node: int, name: Setting) -> int:
        """A setting that is a positive integer, or 0."""
        found = self.setting(node, name)
        return found if type(found) is int and 0 < found < 2**31 else 0

    def numbers(self, value: Value | None) -> tuple[float, ...] | None:
        """The few that a constant holds."""
        if value is None:
            return None
        stored = self.flow.constants.stored.get(value, value)
        numbers = stored.data.values if stored.data else None
        if stored is not value and numbers:
            made_by = self.meanings[value.producer]
            if made_by.category in ("quantization", "arithmetic") or (
                len(numbers) > 1 and made_by.operation not in (None, "cast")
            ):
                return None
        return numbers

    def constants(self, node: int) -> list[Value]:
        """Its stored operands, other than shapes and scales."""
        folded, meaning = self.flow.constants.folded, self.meanings[node]
        skipped = meaning.shape_slots.union(slot for slot, _ in meaning.scale_slots)
        return [
            value
            for slot, value in enumerate(self.nodes[node].inputs)
            if value and value.producer >= 0 and folded[value.producer] and slot not in skipped
        ]

    def stored_shape(self, value: Value) -> tuple[int | str | None, ...] | None:
        constants = self.flow.constants
        is_spread = (
            self.op(value.producer) == "broadcast" and self.meanings[value.producer].role == "plumbing"
        )
        shape = None if is_spread else constants.shape(value)
        return constants.shape(constants.stored.get(value, value)) if shape is None else shape

    def scalar(self, node: int) -> float | None:
        """The one number that it applies to its operand."""
        constants = self.constants(node)
        numbers = self.numbers(constants[0]) if constants else (self.setting(node, "scalar"),)
        return numbers[0] if numbers and len(numbers) == 1 and isinstance(numbers[0], int | float) else None

    def has_tensor_operand(self, node: int) -> bool:
        """Whether it applies more than a single number to its stream."""
        if len(set(self.inputs[node])) > 1:
            return True
        return any(size != 1 for value in self.constants(node) for size in self.stored_shape(value) or ())

    def scales(self, node: int) -> bool:
        return self.op(node) in ("multiply", "divide") and not self.has_tensor_operand(node)

    # Completing a block

    def close(self, members: set[int], exit: int) -> bool:
        """Add all that lies on a path between two members. False if some of that is not free."""
        readers, rank, last = self._all_readers, self.rank, self.rank[exit]
        outside: set[int] = set()
        pending = list(members)
        for node in pending:
            for reader in readers[node]:
                if rank[reader] < last and reader not in members and reader not in outside:
                    outside.add(reader)
                    pending.append(reader)
        for node in sorted(outside, key=rank.__getitem__, reverse=True):
            if not members.isdisjoint(readers[node]):
                members.add(node)
        return members <= self.free

    def add_helpers(self, members: set[int], leads: bool = False, stop: Collection[int] = ()) -> None:
        """Add what only prepares the members' operands. With `leads`, that includes rearranging them."""
        feeders, readers, noise = self.flow.feeders, self.flow.readers, self.noise
        pending = list(members)
        if self.static.issuperset(members):  # where the input is a constant, all before it would seem to help
            return
        for node in pending:
            for source in feeders[node]:
                if (
                    source not in members
                    and source in self.free
                    and source not in self.small
                    and source not in stop
                    and all(r in members or (noise[r] and not readers[r]) for r in readers[source])
                    and self._helps(source, leads)
                ):
                    members.add(source)
                    pending.append(source)

    def _helps(self, node: int, leads: bool) -> bool:
        meaning = self.meanings[node]
        if self.noise[node] in _ASIDE or meaning.role == "input":
            return False
        if node in self.static:
            return meaning.operation not in _MAKERS and meaning.category in _ON_WEIGHTS
        if self.noise[node] == Noise.QUANTIZE:  # a pair stays with the operator whose result it rounds
            source = self._behind([node])[0]
            return source != node and len(self.readers[source]) == 1 and self._helps(source, leads)
        if self.passes(node):
            return not self._completes_layer(node) and (leads or meaning.category != "dropout")
        is_lead = leads and meaning.operation in _LEADS and len(self.inputs[node]) < 2
        return (is_lead and not self.is_layer(node)) or self.is_scale(node)

    def _completes_layer(self, node: int) -> bool:
        """Whether it turns the integers of a quantized layer into that layer's result."""
        if not (self.op(node) == "multiply" or self.meanings[node].category == "quantization"):
            return False
        source = self._behind([node])[0]
        return (
            self.is_layer(source)
            and bool(self.meanings[source].scale_slots)
            and (self.op(node) == "multiply" or source in self._data[node])
        )

    def add_followers(self, members: set[int], exit: int, ops: Collection[str] = ()) -> int:
        """Add the casts, dropout and these operations that alone read the result. Return the last."""
        while True:
            readers = [reader for reader in self.flow.readers[exit] if exit in self._data[reader]]
            readers = [reader for reader in readers if self.noise[reader] not in _ASIDE]
            if len(readers) != 1 or (reader := readers[0]) not in self.free or reader in self.small:
                return exit
            meaning = self.meanings[reader]
            is_wanted = meaning.operation in ops or meaning.category in ops
            if len(self._data[reader]) > 1 or not (is_wanted or self._rounds(reader)):
                return exit
            members.add(exit := reader)

    def _rounds(self, node: int) -> bool:
        meaning = self.meanings[node]
        return self.passes(node) and meaning.category != "dropout" and self.noise[node] != Noise.PLUMBING
