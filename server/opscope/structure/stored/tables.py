"""Position tables and scales that a file stores like weights, and that only their use gives away."""

from collections.abc import Iterable, Iterator
from itertools import compress, count

from opscope.ir import Value, dtypes
from opscope.operators.operations import Operation
from opscope.structure.dependence import Dependence, Depends
from opscope.structure.effects import Effects
from opscope.structure.flow import Flow

_REARRANGING = frozenset({"layout", "quantization", "dropout"})
_MAX_STEPS = 24  # back from one operator, which keeps the search in proportion to the model


class Tables:
    """Each finder gives the nodes that hold such tensors."""

    def __init__(self, flow: Flow, effects: Effects, dependence: Dependence) -> None:
        self._flow = flow
        self._effects = effects
        self._meanings = effects.meanings
        self._is_stored = effects.is_stored
        self._nodes = flow.model.nodes
        self._dependence = dependence
        self._operations = [meaning.operation for meaning in flow.meanings]
        stored = {value.type.dtype for value in effects.leaves.values() if value.data}
        self._has_narrow = any(map(_is_narrow, stored))

    def frequencies(self) -> Iterator[int]:
        """A vector that scales positions into angles, of which both the sine and the cosine are taken."""
        angles = self._scalings(self._doing("sin")) & self._scalings(self._doing("cos"))
        for index in angles:
            for held in (self._behind(value) for value in self._operands(index)):
                if self._is_stored(held) and long_axes(self._shape(held)) == 1:
                    yield held

    def _scalings(self, starts: list[int]) -> set[int]:
        """The products that these operators' operands are made by, with no sum or layer in between."""
        found, seen = set(), set(starts)
        for index in starts:
            category = self._meanings[index].category
            operation = self._operations[index]
            if category == "linear" or operation in ("multiply", "divide"):
                found.add(index)
            if category in _REARRANGING or operation in ("multiply", "divide", "sin", "cos"):
                unseen = {value.producer for value in self._operands(index)} - seen
                seen |= unseen
                starts += unseen
        return found

    def rotations(self) -> Iterator[int]:
        """The tables in `x * cos + rearranged(x) * sin`."""
        products = set(self._doing("multiply"))
        for index in self._doing("add", "subtract") if products else ():
            inputs = self._nodes[index].inputs
            if inputs and inputs[0] and inputs[0].producer not in products:
                continue
            terms = [value.producer for value in inputs if value]
            if len(terms) != 2 or not products.issuperset(terms):
                continue
            factors = {value: self._way_back(value) for term in terms for value in self._operands(term)}
            tables = [way[-1] for way in factors.values() if self._is_table(way[-1])]
            turned = [way for way in factors.values() if way[-1] not in tables]
            if len(tables) != 2 or len(turned) != 2 or turned[0][-1] != turned[1][-1]:
                continue
            # Two parts of one table are the taps of a convolution, unless one term is taken away.
            steps = (self._operations[at] for at in (index, *turned[0], *turned[1]))
            if tables[0] != tables[1] or {"subtract", "negate"}.intersection(steps):
                yield from tables

    def _is_table(self, index: int) -> bool:
        return self._is_stored(index) and long_axes(self._shape(index)) > 1

    def scales(self) -> Iterator[int]:
        """The factors and offsets of a quantization that is spelled out."""
        if not self._has_narrow:
            return
        scaled: set[int] = set()
        for index in self._doing("multiply", "divide", "add", "subtract"):
            operands = self._operands(index)
            if len(operands) != 2 or self._meanings[index].scale_slots:  # that is given its scales
                continue
            behind = [self._behind(value) for value in operands]
            is_product = self._operations[index] == "multiply"
            for side in (0, 1) if is_product else (0,):
                value, held, other = operands[side], behind[side], behind[1 - side]
                is_scale = value.port > 0 and self._meanings[value.producer].category == "quantization"
                is_raw = held in scaled or self._is_cast_from_narrow(value, held)
                is_raw = is_raw or (is_product and self._multiplies_by_narrow(held))
                if self._is_stored(other) and (is_scale or is_raw):
                    if not is_product:  # less its zero point, it still lacks its scale
                        scaled.add(index)
                    yield other
                    break

    def palettes(self) -> Iterator[tuple[int, int, bool]]:
        """Each list of values with the narrow codes that pick from it, and whether those are packed."""
        for index, node in enumerate(self._nodes if self._has_narrow else ()):
            picks = self._meanings[index].slots[1:] in (("indices",), ("indices", "axis"))
            if not picks or not self._is_static(index):
                continue
            ways = [self._way_back(value) for value in node.inputs[:2] if value and value.producer >= 0]
            if len(ways) != 2 or not all(self._is_stored(way[-1]) for way in ways):
                continue
            palette, codes = ways[0][-1], ways[1][-1]
            is_list = long_axes(self._shape(palette)) == 1 and long_axes(self._shape(codes)) > 0
            if is_list and _is_narrow(self._nodes[codes].outputs[0].type.dtype):
                yield palette, codes, any(self._meanings[at].category == "arithmetic" for at in ways[1])

    def _multiplies_by_narrow(self, index: int) -> bool:
        """Whether it is a layer whose weight is only cast, so that its result lacks the scale."""
        if self._meanings[index].category not in ("linear", "convolution"):
            return False
        operands = self._operands(index)
        is_float = not self._meanings[index].scale_slots and len(operands) == 2
        return is_float and any(self._is_cast_from_narrow(v, self._behind(v)) for v in operands)

    def _is_cast_from_narrow(self, value: Value, held: int) -> bool:
        if not self._is_stored(held) or not _is_narrow(self._nodes[held].outputs[0].type.dtype):
            return False
        is_scaled = any(
            self._meanings[index].category == "quantization"
            or self._operations[index] in ("multiply", "divide")
            for index in self._way_back(value)
        )
        is_cast = value.type.dtype != self._nodes[held].outputs[0].type.dtype
        return is_cast and not is_scaled

    def _doing(self, *operations: Operation) -> list[int]:
        wanted = self._flow.operations.intersection(operations)
        return list(compress(count(), map(wanted.__contains__, self._operations))) if wanted else []

    def _behind(self, value: Value) -> int:
        """The node whose result this is, but for rearranging, picking rows, and arithmetic on it alone."""
        return self._way_back(value)[-1]

    def _way_back(self, value: Value) -> list[int]:
        way = [value.producer]
        while len(way) < _MAX_STEPS:
            node, meaning = self._nodes[way[-1]], self._meanings[way[-1]]
            is_moved = meaning.category in _REARRANGING or meaning.category == "embedding"
            goes_on = is_moved or meaning.role == "plumbing" or meaning.operation == "negate"
            operands = self._operands(way[-1])
            if not goes_on and node.kind != "input":
                operands = [v for v in dict.fromkeys(operands) if not self._effects.is_scalar(v.producer)]
                goes_on = len(operands) == 1 and self._is_static(way[-1])
                operands = operands if goes_on else []
            if not operands or meaning.reads_shape:
                break
            way.append(operands[0].producer)
        return way

    def _operands(self, index: int) -> list[Value]:
        """Those whose values it computes with. A called graph's input has what its first caller passes."""
        passed = (self._nodes[at].inputs[slot] for at, slot in self._dependence.passed.get(index, [])[:1])
        return self._effects.operands(index, _MAX_STEPS) or list(filter(None, passed))

    def _is_static(self, index: int) -> bool:
        return self._dependence.on[index] != Depends.DATA

    def _shape(self, index: int) -> tuple[object, ...]:
        return self._flow.constants.shape(self._nodes[index].outputs[0]) or ()


def long_axes(shape: Iterable[object]) -> int:
    return sum(size != 1 for size in shape)


def _is_narrow(dtype: str | None) -> bool:
    return dtypes.is_quantized(dtype) and (dtypes.bits(dtype) or 0) <= 8
