"""Where an ONNX graph keeps a stored tensor's scale and zero point: with the operators that read it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from opscope.ir import Model, Node, Value


class Parameters(NamedTuple):
    factors: list[Value]  # whose product is the scale
    zero_point: Value | None
    axis: int | None  # None if only one scale for the whole tensor makes sense
    block: int = 0


class _Slots(NamedTuple):
    factors: tuple[int, ...]
    zero_point: int | None
    axis: int | None


_FIRST = _Slots((1,), 2, None)
_SECOND = _Slots((4,), 5, None)
# By operator and the slot of the stored tensor. A bias has the scale of the product that it is added to.
_SLOTS = {
    ("DequantizeLinear", 0): _Slots((1,), 2, 1),
    ("QLinearConv", 3): _Slots((4,), 5, 0),
    ("QLinearConv", 8): _Slots((1, 4), None, 0),
    ("QLinearMatMul", 0): _Slots((1,), 2, -2),
    ("QLinearMatMul", 3): _Slots((4,), 5, -1),
    ("QGemm", 3): _Slots((4,), 5, 1),
    ("QLinearAdd", 0): _FIRST,
    ("QLinearAdd", 3): _SECOND,
    ("QLinearMul", 0): _FIRST,
    ("QLinearMul", 3): _SECOND,
    ("DynamicQuantizeMatMul", 1): _Slots((2,), 3, -1),
    ("MatMulIntegerToFloat", 1): _Slots((3,), 5, -1),
}
_OWN_LAYOUTS = {
    "DynamicQuantizeLSTM": (1, 2),
    "GatherBlockQuantized": (0,),
    "MatMulBnb4": (1,),
    "MatMulNBits": (1,),
    "QAttention": (1,),
    "QMoE": (2, 5, 8),
}
_INTEGER_AXES = {"MatMulInteger": -1, "ConvInteger": 0}


class Uses:
    def __init__(self, model: Model) -> None:
        self._nodes = model.nodes
        self._readers: dict[Value | None, list[tuple[Node, int]]] = defaultdict(list)
        for node in model.nodes:
            for slot, value in enumerate(node.inputs):
                self._readers[value].append((node, slot))

    def parameters(self, value: Value) -> Iterator[Parameters]:
        for node, slot in self._readers[value]:
            if found := _stated(node, slot):
                yield found
            elif node.op in _INTEGER_AXES and slot == 1:
                for scale in self._scales_after(node):
                    yield Parameters([scale], _operand(node, 3), _INTEGER_AXES[node.op])
            elif node.op == "Gather" and slot == 0:  # an embedding, dequantized once it is looked up
                for after, at in self._after(node, "DequantizeLinear"):
                    if found := _stated(after, at):
                        yield found._replace(axis=None)

    def own_decoder(self, value: Value) -> str | None:
        """The type of an operator that takes it as packed or quantized weights, in a layout of its own."""
        uses = self._readers[value]
        return next((node.op for node, slot in uses if slot in _OWN_LAYOUTS.get(node.op, ())), None)

    def _after(self, node: Node, op: str) -> list[tuple[Node, int]]:
        return [use for result in node.outputs[:1] for use in self._readers[result] if use[0].op == op]

    def _scales_after(self, product: Node) -> Iterator[Value]:
        """Dynamic quantization writes `Cast(product) * (activation's scale * weight's scale)`."""
        quantizer = self._producer(_operand(product, 0))
        if not quantizer or quantizer.op != "DynamicQuantizeLinear":
            return
        for cast, _ in self._after(product, "Cast"):
            for scaled, slot in self._after(cast, "Mul"):
                both = self._producer(_operand(scaled, 1 - slot))
                if both and both.op == "Mul":
                    own = [value for value in both.inputs if value not in quantizer.outputs[1:2]]
                    if len(own) == 1 and own[0]:
                        yield own[0]

    def _producer(self, value: Value | None) -> Node | None:
        return self._nodes[value.producer] if value and value.producer >= 0 else None


def _stated(node: Node, slot: int) -> Parameters | None:
    slots = _SLOTS.get((node.op, slot))
    if slots is None:
        return None
    factors = [factor for at in slots.factors if (factor := _operand(node, at))]
    axis = 0 if node.attributes.get("transB") else node.attributes.get("axis", slots.axis)
    block = node.attributes.get("block_size", 0)
    if len(factors) < len(slots.factors) or not isinstance(axis, int | None) or not isinstance(block, int):
        return None
    return Parameters(factors, _operand(node, slots.zero_point), axis, block)


def _operand(node: Node, slot: int | None) -> Value | None:
    return node.inputs[slot] if slot is not None and 0 <= slot < len(node.inputs) else None
