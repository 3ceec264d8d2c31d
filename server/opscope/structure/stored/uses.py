"""How the computation uses each stored tensor, found by walking back from the operators that see data."""

from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from opscope.ir import Node, Value
from opscope.operators import Meaning
from opscope.operators.name_hints import hint
from opscope.structure.dependence import Dependence, Depends
from opscope.structure.effects import Effects
from opscope.structure.flow import Flow

# Ways of use, as bits. A tensor that is only a shape, an index, a condition or a state has none.
NUMBERS = 1  # its values enter the arithmetic
WEIGHT = 2  # of a layer, so that integers and a single value count too
SCALE = 4  # it is the quantization scale or zero point of a stored tensor
UNPACKED = 8  # bits are taken out of it, so that it holds more values than elements
CODED = 16  # it is dequantized, so that integers count too
FOREIGN = 32  # an unknown operator reads it, and may unpack it

_MAX_HANDS = 16  # that pass a value round a loop unchanged
_MAX_OPERANDS = 8  # among which an operator may hand one on
_DATA = int(Depends.DATA)
_LAYERS = frozenset({"convolution", "linear", "recurrent", "attention", "normalization", "activation"})


class Use(Struct, frozen=True, gc=False):
    ways: int
    owner: int  # the operator that it counts at: the first that uses it, or hands it to a called graph
    reader: Node  # the operator that gives it a meaning, with the attributes that it has in this call
    slot: int  # of that operator


class Uses(dict[int, Use]):
    """By node, for those whose results do not depend on data."""

    def __init__(self, flow: Flow, effects: Effects, dependence: Dependence, is_live: bytearray) -> None:
        super().__init__()
        self._flow = flow
        self._effects = effects
        self._meanings = effects.meanings
        self._dependence = dependence
        self._is_live = is_live
        # By the identity of a meaning, domain, type and slot, where those alone decide.
        self._ways: dict[tuple[int, str, str, int], int] = {}

    def start_at(self, operators: Iterable[int], matters: Callable[[int], bool]) -> None:
        """Follow the operands of those operators whose results matter."""
        nodes, on, passed = self._flow.model.nodes, self._dependence.on, self._dependence.passed
        leaves = self._effects.leaves
        for index in operators:
            node, slot, is_checked = nodes[index], -1, False
            for value in node.inputs:
                slot += 1  # quicker than `enumerate`, in the one loop that sees every edge
                if value is None or (source := value.producer) < 0:
                    continue
                if on[source] == _DATA and source not in passed:
                    continue
                if not (is_checked := is_checked or matters(index)):
                    break
                if node.calls and (index, slot) in self._dependence.handed:
                    continue
                if not (ways := self._ways_of(index, slot)):
                    continue
                if not ways & WEIGHT and self._adds_bias(index, value):
                    ways |= WEIGHT
                if source in leaves and source not in self and source not in passed:
                    self[source] = Use(ways, index, node, slot)
                else:
                    self._follow(source, Use(ways, index, node, slot))

    def _adds_bias(self, index: int, bias: Value) -> bool:
        """Whether it completes a layer that is written as a product and a sum."""
        nodes, type = self._flow.model.nodes, bias.type
        if type.shape and type.shape[-1] != 1 and "float" in (type.dtype or ""):  # it counts anyway
            return False
        if self._flow.meanings[index].operation != "add":
            return False
        for value in nodes[index].inputs[:2]:
            if value and value is not bias and (layer := value.producer) >= 0:
                factors = nodes[layer].inputs
                if self._meanings[layer].category in ("linear", "convolution") and len(factors) == 2:
                    return any(factor and self._may_be_stored(factor.producer) for factor in factors)
        return False

    def _ways_of(self, index: int, slot: int) -> int:
        meaning, node = self._meanings[index], self._flow.model.nodes[index]
        key = id(meaning), node.domain, node.op, slot
        if not node.calls and (ways := self._ways.get(key)) is not None:
            return ways
        ways = _ways(meaning, slot) if slot < len(meaning.slots) else 0 if meaning.reads_shape else NUMBERS
        is_general = ways != SCALE and not meaning.steers and not node.calls
        if ways == SCALE:
            described = dict(meaning.scale_slots)[slot]
            value = node.inputs[described : described + 1]
            if not (value and value[0] and self._is_weight_or_rows(value[0].producer)):
                return 0
        if ways & NUMBERS and not self._effects.is_known(index):
            ways |= FOREIGN
        if is_general:
            self._ways[key] = ways
        return 0 if meaning.steers and self._is_replaced(index) else ways

    def _is_weight_or_rows(self, index: int) -> bool:
        if index >= 0 and self._meanings[index].slots[1:] == ("indices",):
            return any(self._may_be_stored(table.producer) for table in self._effects.operands(index)[:1])
        return self._may_be_stored(index)

    def _is_replaced(self, merge: int) -> bool:
        """Whether a loop that is written as a cycle hands it something else after the first round."""
        flow = self._flow
        if merge not in flow.looped:
            return False
        way = [flow.looped[merge][0]]
        while way[-1] != merge and len(way) < _MAX_HANDS:
            node, meaning = flow.model.nodes[way[-1]], self._meanings[way[-1]]
            first = node.inputs[0] if node.inputs else None
            if first is None or first.producer < 0 or not (meaning.steers or meaning.role == "plumbing"):
                break
            way.append(first.producer)
        return way[-1] != merge

    def _may_be_stored(self, index: int) -> bool:
        return index >= 0 and self._dependence.on[index] != Depends.DATA

    def _follow(self, start: int, first_use: Use) -> None:
        flow, dependence = self._flow, self._dependence
        nodes = flow.model.nodes
        waiting = [(start, first_use)]
        while waiting:
            index, use = waiting.pop()
            if (known := self.get(index)) is None:
                self[index] = use
            elif use.ways & ~known.ways:
                clearer = use if use.ways & ~known.ways & (NUMBERS | WEIGHT) else known
                owner = known.owner if known.ways & NUMBERS else use.owner
                self[index] = replace(clearer, ways=known.ways | use.ways, owner=owner)
            else:
                continue
            node = nodes[index]
            for caller, slot in reversed(dependence.passed.get(index, ())):
                value = nodes[caller].inputs[slot]
                if value and self._is_live[caller] and self._leads_on(value.producer):
                    reader = _as_called(use.reader, nodes[caller])
                    waiting.append((value.producer, Use(use.ways, caller, reader, use.slot)))
            for slot, value in enumerate(node.inputs):
                if value and self._leads_on(value.producer) and (further := self._through(index, slot, use)):
                    waiting.append((value.producer, further))

    def _leads_on(self, index: int) -> bool:
        return self._may_be_stored(index) or index in self._dependence.passed

    def _through(self, index: int, slot: int, use: Use) -> Use | None:
        """The use of an operand, given that of the operator's results."""
        node, meaning = self._flow.model.nodes[index], self._meanings[index]
        own = self._ways_of(index, slot)
        if not own or (meaning.role == "plumbing" and slot not in (meaning.forwards or (slot,))):
            return None
        if own == SCALE or not use.ways & NUMBERS:
            return replace(use, ways=SCALE)
        ways = use.ways | own
        if not meaning.concatenates and not self._carries(index, slot):
            ways &= own | ~(WEIGHT | CODED)  # a factor of a weight is not one itself
        if hint(node.op) == "bitwise":
            ways |= UNPACKED
        if meaning.weight_slots and meaning.category in (*_LAYERS, "embedding"):
            return Use(ways, index, node, slot)
        is_drawn = not self._flow.constants.constant[index] and meaning.role == "compute"
        if is_drawn and self._dependence.on[index] == Depends.SIZES and not meaning.steers:
            return replace(use, ways=ways, owner=index)
        return replace(use, ways=ways)

    def _carries(self, index: int, slot: int) -> bool:
        """Whether this is the operand that the result is a form of: the first that is more than a number."""
        inputs, effects = self._flow.model.nodes[index].inputs, self._effects
        if len(inputs) == 1:
            return True
        operands = effects.operands(index, _MAX_OPERANDS)
        tensors = [value for value in operands if not effects.is_scalar(value.producer)]
        return inputs[slot] in (tensors or operands)[:1]


def _ways(meaning: Meaning, slot: int) -> int:
    if slot in meaning.weight_slots:
        return NUMBERS | (WEIGHT if meaning.category in _LAYERS else 0)
    if slot in dict(meaning.scale_slots):
        return SCALE
    if meaning.reads_shape or slot in meaning.shape_slots or slot in meaning.setting_slots:
        return 0
    return NUMBERS | (CODED if meaning.category == "quantization" else 0)


def _as_called(reader: Node, caller: Node) -> Node:
    """With the attributes that refer to the call's, such as `@bits`, filled in."""
    attributes = reader.attributes_in(caller.attributes)
    return reader if attributes is reader.attributes else replace(reader, attributes=attributes)
