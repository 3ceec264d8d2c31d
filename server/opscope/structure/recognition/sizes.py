"""The sizes that a file states or implies near a block, before any shape is inferred."""

from math import prod

from opscope.ir import Dim, Value, dtypes
from opscope.structure.recognition.wiring import Wiring

Sizes = list[int | None]

_MOST_HOPS = 6


def known(shape: tuple[Dim, ...] | None) -> Sizes:
    return [size if isinstance(size, int) and 0 < size < 2**31 else None for size in shape or ()]


def result_sizes(wiring: Wiring, node: int) -> Sizes:
    outputs = wiring.nodes[node].outputs
    return known(outputs[0].type.shape) if outputs else []


def reshaped_sizes(wiring: Wiring, node: int) -> Sizes:
    """What a reshape gives, by its declared result and by the shape that it asks for."""
    declared = result_sizes(wiring, node)
    meaning, inputs = wiring.meanings[node], wiring.nodes[node].inputs
    if meaning.slots[1:2] == ("shape",) and len(inputs) > 1 and inputs[1] is not None:
        asked = known(_asked(wiring, inputs[1]))
    elif isinstance(stated := wiring.setting(node, "sizes"), list):
        asked = known(tuple(size if isinstance(size, int) else None for size in stated))
    else:
        return declared
    if len(asked) != len(declared):
        return declared or asked
    return [size or other for size, other in zip(declared, asked, strict=True)]


def _asked(wiring: Wiring, shape: Value) -> tuple[Dim, ...]:
    if numbers := wiring.numbers(shape):
        return tuple(int(number) for number in numbers)
    if shape.producer < 0:
        return ()
    maker, meaning = wiring.nodes[shape.producer], wiring.meanings[shape.producer]
    if not meaning.concatenates and (
        meaning.category != "layout" or meaning.operation or meaning.reads_shape
    ):
        return ()
    entries: list[Dim] = []
    for part in maker.inputs:
        numbers = wiring.numbers(part)
        entries += [int(number) for number in numbers] if numbers else [None]
    return tuple(entries)


def widths(wiring: Wiring, layer: int) -> tuple[int, int]:
    """Of a linear layer's operand and result; 0 where that is not known."""
    if wiring.meanings[layer].category != "linear":
        return 0, 0
    if (inputs := wiring.count(layer, "inputs")) and (outputs := wiring.count(layer, "outputs")):
        return inputs, outputs
    operation, operands = wiring.op(layer), wiring.nodes[layer].inputs
    for value in wiring.constants(layer) if operation else ():
        sizes = _matrix(wiring, value)
        if len(sizes) == 2 and sizes[0] and sizes[1] and value is not operands[0]:
            flipped = (operation == "dense") != bool(wiring.setting(layer, "transposed"))
            return (sizes[1], sizes[0]) if flipped else (sizes[0], sizes[1])
    if operation and operands and operands[0] and operands[0].producer in wiring.flow.feeders[layer]:
        before, after = known(operands[0].type.shape), result_sizes(wiring, layer)
        more = len(after) - len(before) if before and after else 0  # an axis for the heads
        return _last_sizes(before, 1 + (more == -1)), _last_sizes(after, 1 + (more == 1))
    return 0, 0


def _last_sizes(sizes: Sizes, count: int) -> int:
    return prod(size or 0 for size in sizes[-count:]) if sizes else 0


def makes_heads(wiring: Wiring, layer: int) -> bool:
    """Whether a projection's result has an axis for the heads that its operand lacks."""
    operand = wiring.nodes[layer].inputs[0] if wiring.nodes[layer].inputs else None
    before = known(operand.type.shape) if operand else []
    return bool(before) and len(result_sizes(wiring, layer)) == len(before) + 1


def _matrix(wiring: Wiring, value: Value) -> Sizes:
    """A weight's sizes as its reader gets them, also through a transpose that declares none."""
    order = 1
    for _ in range(_MOST_HOPS):
        if (shape := wiring.flow.constants.shape(value)) is not None:
            return known(shape)[::order]
        operation, inputs = wiring.op(value.producer), wiring.nodes[value.producer].inputs
        if operation not in (None, "cast", "transpose") or not inputs or inputs[0] is None:
            break
        value, order = inputs[0], -order if operation == "transpose" else order
    return []


def precision(wiring: Wiring, layers: list[int]) -> str:
    """The dtype of the layers' weights, if any are quantized: `int8`, or `int4, int8`."""
    constants = wiring.flow.constants
    found = set()
    for layer in layers:
        if bits := wiring.count(layer, "bits"):
            found.add(f"int{bits}")
            continue
        slots = wiring.meanings[layer].weight_slots
        for slot, value in enumerate(wiring.nodes[layer].inputs):
            if value and slot in slots:
                stored = constants.stored.get(value, value)
                if stored.data and len(stored.type.shape or ()) > 1 and _is_quantized(stored.type.dtype):
                    found.add(stored.type.dtype or "")
    return ", ".join(sorted(found))


def _is_quantized(dtype: str | None) -> bool:
    block = dtypes.block(dtype)
    return dtypes.is_quantized(dtype) or (block is not None and block.elements > 1)
