"""What a weight or constant says about the operator that reads it."""

import math
import re
from typing import NamedTuple

from opscope.ir import Dim, Node, Value
from opscope.operators import Meaning
from opscope.structure.constants import passed_operands
from opscope.structure.flow import Flow

WEIGHTED = frozenset({"convolution", "linear", "recurrent", "normalization", "embedding", "attention"})

Shape = tuple[Dim, ...]

_MULTIPLYING = WEIGHTED - {"embedding"}  # what is looked up may be a table of positions
_LEARNED = ("parameter", "variable", "scale")
COUNTING = ("int32", "int64", "uint32", "uint64", "bool", "string")
_SYMMETRIC = re.compile(
    r"(^|\.)(max(imum)?|min(imum)?|mean|eq|(not_?)?equal|(logical_?|bitwise_?)?(and|x?or))(\.|$)",
    re.IGNORECASE,
)
_MOST_STEPS = 8


class Row(NamedTuple):
    """A folded operand. Learned values and quantization scales differ in any two layers, and are left out."""

    dtype: str | None
    shape: Shape | None
    setting: str | None = None  # its value, if it is a size, an epsilon or the like
    steps: tuple[str, ...] = ()  # the operators that make it of the stored tensor


def is_matrix(shape: Shape | None) -> bool:
    return shape is not None and len(shape) - shape.count(1) > 1


def attributes_of(node: Node) -> list[tuple[str, object]]:
    """Those that are not names or private notes."""
    return sorted([item for item in node.attributes.items() if item[0] != "name" and item[0][:1] != "_"])


def unshown_of(node: Node) -> list[tuple[str, Value]]:
    """What decides its behaviour beyond its attributes, such as a lambda's code. Calibration does not."""
    return [
        (name, value)
        for name, value in sorted(node.unshown.items() if node.unshown else ())
        if "quantization" not in name and not (name in node.attributes and _text(value))
    ]


def commutes(node: Node, meaning: Meaning) -> bool:
    if meaning.operation in ("add", "multiply"):
        return "alpha" not in node.attributes  # which scales the second operand alone
    return meaning.category == "arithmetic" and bool(_SYMMETRIC.search(node.op))


def is_idle(flow: Flow, index: int) -> bool:
    """Whether it concatenates just one tensor, which exporters leave in some layers and not in others."""
    node = flow.model.nodes[index]
    return flow.meanings[index].concatenates and flow.format.operators(node.domain).is_idle(node)


def row_of(flow: Flow, index: int, slot: int, value: Value) -> Row:
    constants, meaning = flow.constants, flow.meanings[index]
    stored = constants.stored.get(value, value)
    shape = constants.shape(stored)
    shape = constants.shape(value) if shape is None else shape
    steps = _steps(flow, value) if flow.model.nodes[value.producer].inputs else []
    made = tuple(step.op for step in steps)
    if not _is_setting(meaning, slot, stored, shape) or (stored.data and not _text(stored)):
        return Row(stored.type.dtype, shape, None, made)
    if meaning.operation == "multiply" and _rescales(flow, index):
        return Row(stored.type.dtype, shape, None, made)
    texts = [_text(stored)]
    for step in reversed(steps):  # a scale is part of a quantized number, and a fill's value an attribute
        texts += [_text(operand) for operand in step.inputs[1:] if operand]
        texts += [str(setting) for _, setting in attributes_of(step)]
    return Row(stored.type.dtype, shape, ", ".join(filter(None, texts)) or None, made)


def is_table(meaning: Meaning, slot: int, row: Row) -> bool:
    """Whether it may be a mask, positions or indices: too large to show, and no layer's factor."""
    is_weight = meaning.category in _MULTIPLYING and slot in meaning.weight_slots
    if row.setting is not None or row.shape is None or is_weight or _is_scale(meaning, slot):
        return False
    return is_matrix(row.shape) or _is_counting(meaning, row.dtype)


def is_learned(value: Value) -> bool:
    """By the file's own word."""
    return value.data is not None and value.data.purpose in _LEARNED


def unpacked(flow: Flow, index: int, slot: int, shape: Shape) -> Shape:
    """A weight's shape before its numbers were packed, in one row of bytes for each result."""
    node, meaning = flow.model.nodes[index], flow.meanings[index]
    sizes = [size for size in shape if isinstance(size, int) and size > 0]
    if meaning.category != "linear" or not meaning.scale_slots or len(sizes) != 3 or len(shape) != 3:
        return shape
    count = flow.format.operators(node.domain).values_in(node, slot, 8, math.prod(sizes))
    return (count // sizes[0], sizes[0]) if count else shape


def _is_scale(meaning: Meaning, slot: int) -> bool:
    return any(slot == scale for scale, _ in meaning.scale_slots)


def _rescales(flow: Flow, index: int) -> bool:
    """Whether it multiplies by a weight's scale: an activation's scale, or a product of integers."""
    nodes, meanings = flow.model.nodes, flow.meanings
    for value in nodes[index].inputs:
        if value and (source := value.producer) >= 0 and not flow.constants.folded[source]:
            if meanings[source].category == "quantization" and value.port:
                return True
            if meanings[source].operation == "cast" and flow.feeders[source]:
                layer = meanings[flow.feeders[source][0]]
                return layer.category in WEIGHTED and bool(layer.scale_slots)
    return False


def _is_setting(meaning: Meaning, slot: int, stored: Value, shape: Shape | None) -> bool:
    if is_learned(stored):
        return False
    if meaning.scale_slots and _is_scale(meaning, slot):
        return False
    if slot in meaning.weight_slots and meaning.category not in ("arithmetic", "layout"):
        return False
    if slot in meaning.shape_slots or not stored.data or (shape is not None and set(shape) <= {1}):
        return True
    return _is_counting(meaning, stored.type.dtype)


def _is_counting(meaning: Meaning, dtype: str | None) -> bool:
    is_bias = meaning.joins and dtype == "int32"  # a quantized one
    return dtype in COUNTING and not is_bias


def _text(value: Value) -> str:
    data = value.data
    return "" if data is None else data.preview or (str(list(data.values)) if data.values else "")


def _steps(flow: Flow, value: Value) -> list[Node]:
    """The operators behind a constant, the last first, less those that only hand it on."""
    steps = []
    for _ in range(_MOST_STEPS):
        node, meaning = flow.model.nodes[value.producer], flow.meanings[value.producer]
        if not (operands := passed_operands(node, meaning)):
            break
        if meaning.role != "plumbing":
            steps.append(node)
        if (value := operands[0]).producer < 0:
            break
    return steps
