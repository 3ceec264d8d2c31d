"""Masks, position tables and scales that a file stores like weights, and that only their use gives away."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from opscope.ir import Value, dtypes
from opscope.opsets import elementary
from opscope.structure.dependence import Dependence, Depends
from opscope.structure.flow import Flow

_REARRANGING = frozenset({"layout", "quantization", "dropout"})
_MAX_STEPS = 24  # back from one operator, which keeps the search in proportion to the model


class Tables:
    """Each finder gives the nodes that hold such tensors."""

    def __init__(self, flow: Flow, dependence: Dependence) -> None:
        self._flow = flow
        self._nodes = flow.model.nodes
        self._dependence = dependence
        self._by_op: dict[str, list[int]] = defaultdict(list)
        for index, node in enumerate(self._nodes):
            self._by_op[node.op].append(index)

    def masks(self) -> Iterator[int]:
        """What is applied to attention's scores, and is the same for every head. A learned bias is not."""
        applied: list[Value] = []
        seen: set[int] = set()
        for members in self._by_op.values():
            meaning = self._flow.meanings[members[0]]
            for index in members if meaning.category == "softmax" else ():
                applied += self._applied_to_scores(index)
            for slot in meaning.mask_slots:
                applied += filter(None, (self._operand(index, slot) for index in members))
        waiting = [(value.producer, True, False) for value in applied]
        while waiting:
            index, is_direct, is_selected = waiting.pop()
            if index in seen or not self._is_static(index):
                continue
            seen.add(index)
            node, meaning = self._nodes[index], self._flow.meanings[index]
            if self._is_stored(index):
                shape = self._shape(index)
                is_plane = len(shape) == 2 and (is_direct or shape[0] in (1, shape[1]))
                if is_selected or is_plane or len(shape) == 1 or shape[-3:-2] == (1,):
                    yield index
            elif meaning.category not in ("embedding", "linear"):
                is_direct &= not meaning.shape_slots
                is_selected |= (
                    elementary.function(node.op) == "select"
                    and len(node.inputs) > 2
                    and all(self._is_static(value.producer) for value in node.inputs if value)
                )
                waiting += [(value.producer, is_direct, is_selected) for value in self._operands(index)]

    def _applied_to_scores(self, softmax: int) -> list[Value]:
        """The operands that join in between a product of two computed tensors and its softmax."""
        applied: list[Value] = []
        has_scores = False
        between = [softmax]
        for index in between:
            category = self._flow.meanings[index].category
            operands = self._operands(index)
            if category == "linear":
                has_scores |= sum(not self._is_static(value.producer) for value in operands) > 1
            elif index == softmax or category in _REARRANGING or category in ("arithmetic", "activation"):
                for value in operands:
                    if self._is_static(value.producer):
                        # A joined column, such as a sink, is a score of its own.
                        applied += [] if self._flow.meanings[index].concatenates else [value]
                    elif len(between) < _MAX_STEPS and value.producer not in between:
                        between.append(value.producer)
        return applied if has_scores else []

    def frequencies(self) -> Iterator[int]:
        """A vector that scales positions into angles, of which both the sine and the cosine are taken."""
        angles = self._scalings(self._doing("sin")) & self._scalings(self._doing("cos"))
        for index in angles:
            for held in (self._behind(value) for value in self._operands(index)):
                if self._is_stored(held) and _long_axes(self._shape(held)) == 1:
                    yield held

    def _scalings(self, starts: list[int]) -> set[int]:
        """The products that these operators' operands are made by, with no sum or layer in between."""
        found, seen = set(), set(starts)
        for index in starts:
            category = self._flow.meanings[index].category
            function = elementary.function(self._nodes[index].op)
            if category == "linear" or function in ("multiply", "divide"):
                found.add(index)
            if category in _REARRANGING or function in ("multiply", "divide", "sin", "cos"):
                unseen = {value.producer for value in self._operands(index)} - seen
                seen |= unseen
                starts += unseen
        return found

    def rotations(self) -> Iterator[int]:
        """The two tables in `x * cos + rearranged(x) * sin`."""
        products = set(self._doing("multiply"))
        for index in self._doing("add") if products else ():
            terms = [value.producer for value in self._nodes[index].inputs if value]
            if len(terms) != 2 or not products.issuperset(terms):
                continue
            first, second = ({self._behind(value) for value in self._operands(term)} for term in terms)
            tables = first ^ second
            is_pair = len(tables) == 2 and len(first & second) == 1
            if is_pair and all(self._is_stored(at) and _long_axes(self._shape(at)) > 1 for at in tables):
                factors = (value for term in terms for value in self._operands(term))
                if len({value for value in factors if self._behind(value) not in tables}) == 2:
                    yield from tables

    def scales(self) -> Iterator[tuple[int, int]]:
        """The factors and offsets of a quantization that is spelled out, each with its operator."""
        stored = (node.outputs[0] for node in self._nodes if node.outputs and node.outputs[0].data)
        if not any(map(_is_narrow, {value.type.dtype for value in stored})):
            return
        scaled: set[int] = set()
        for index in sorted(self._doing("multiply", "divide", "add")):
            operands = self._operands(index)
            if len(operands) != 2:
                continue
            behind = [self._behind(value) for value in operands]
            is_product = elementary.function(self._nodes[index].op) == "multiply"
            for side in (0, 1) if is_product else (0,):
                value, held, other = operands[side], behind[side], behind[1 - side]
                is_scale = value.port > 0 and self._flow.meanings[value.producer].category == "quantization"
                is_raw = held in scaled or self._is_cast_from_narrow(value, held)
                if self._is_stored(other) and (is_scale or is_raw):
                    scaled |= (
                        set() if is_product else {index}
                    )  # less its zero point, it still lacks its scale
                    yield other, index
                    break

    def _is_cast_from_narrow(self, value: Value, held: int) -> bool:
        if not self._is_stored(held) or not _is_narrow(self._nodes[held].outputs[0].type.dtype):
            return False
        is_scaled = any(
            self._flow.meanings[index].category == "quantization"
            or elementary.function(self._nodes[index].op) in ("multiply", "divide")
            for index in self._way_back(value)
        )
        is_cast = value.type.dtype != self._nodes[held].outputs[0].type.dtype
        return is_cast and not is_scaled

    def _doing(self, *functions: elementary.Function) -> list[int]:
        ops = [op for op in self._by_op if elementary.function(op) in functions]
        return [index for op in ops for index in self._by_op[op]]

    def _behind(self, value: Value) -> int:
        """The node whose result this is, but for rearranging, picking rows, and arithmetic on it alone."""
        return self._way_back(value)[-1]

    def _way_back(self, value: Value) -> list[int]:
        way = [value.producer]
        while len(way) < _MAX_STEPS:
            node, meaning = self._nodes[way[-1]], self._flow.meanings[way[-1]]
            is_moved = meaning.category in _REARRANGING or meaning.category == "embedding"
            goes_on = is_moved or meaning.role == "plumbing" or elementary.function(node.op) == "negate"
            operands = self._operands(way[-1])
            if not goes_on and node.kind != "input":
                operands = [value for value in operands if not self._is_scalar(value.producer)]
                goes_on = len(operands) == 1 and self._is_static(way[-1])
                operands = operands if goes_on else []
            if not operands or meaning.reads_shape:
                break
            way.append(operands[0].producer)
        return way

    def _operands(self, index: int) -> list[Value]:
        """Those whose values it computes with. A called graph's input has what its callers pass."""
        node, meaning = self._nodes[index], self._flow.meanings[index]
        if node.kind == "input":
            passed = self._dependence.passed.get(index, ())
            return list(filter(None, (self._operand(caller, slot) for caller, slot in passed[:_MAX_STEPS])))
        scales = dict(meaning.scale_slots)
        return [
            value
            for slot, value in enumerate(node.inputs)
            if value and value.producer >= 0 and slot not in meaning.shape_slots
            if slot not in meaning.setting_slots and slot not in scales
        ]

    def _operand(self, index: int, slot: int) -> Value | None:
        inputs = self._nodes[index].inputs
        value = inputs[slot] if slot < len(inputs) else None
        return value if value and value.producer >= 0 else None

    def _is_static(self, index: int) -> bool:
        return self._dependence.on[index] != Depends.DATA

    def _is_stored(self, index: int) -> bool:
        node = self._nodes[index]
        return bool(self._flow.constants.constant[index] and node.outputs and not node.inputs)

    def _is_scalar(self, index: int) -> bool:
        return self._is_stored(index) and not _long_axes(self._shape(index))

    def _shape(self, index: int) -> tuple[object, ...]:
        return self._flow.constants.shape(self._nodes[index].outputs[0]) or ()


def _long_axes(shape: Iterable[object]) -> int:
    return sum(size != 1 for size in shape)


def _is_narrow(dtype: str | None) -> bool:
    return dtypes.is_quantized(dtype) and (dtypes.bits(dtype) or 0) <= 8
