"""Weights that an operator packs several to an element, or keeps in its attributes."""

import re

from opscope.ir import Json, Node
from opscope.operators.aten.costs import plain_name

# The slots of weights that are packed into wider integers, the attribute that gives their bits, and its
# default.
_PACKED = {
    "QMoE": ((2, 5, 8), "expert_weight_bits", 4),
    "GatherBlockQuantized": ((0,), "bits", 4),
    "MatMulNBitsQkv": ((3, 6, 9), "bits", 4),
    "MatMulNBitsMlp": ((3, 6), "bits", 4),
    "MatMulBlockQuantizedFp4Weight": ((1,), "", 4),
    "weight_int4pack_mm": ((1,), "", 4),
    "weight_int4pack_mm_for_cpu": ((1,), "", 4),
}
# The attributes that ai.onnx.ml's models have learned. The others describe their structure.
_LEARNED = (
    "coefficients",
    "intercepts",
    "support_vectors",
    "rho",
    "prob_a",
    "prob_b",
    "nodes_values",
    "class_weights",
    "target_weights",
    "base_values",
    "offset",
    "scale",
)
_LENGTH = re.compile(r"… ([\d,]+) values in all")
_TENSOR = re.compile(r"(sparse<)?b?float\d+\w*\[\d")


def values_in(reader: Node, slot: int, width: int, elements: int) -> int | None:
    """How many values an operand of so many elements of `width` bits holds. None if that is not known."""
    op, given = plain_name(reader.op), reader.attributes
    if op in ("MatMulNBits", "MatMulBnb4") and slot == 1:  # the last block may be padded
        rows, columns = given.get("K"), given.get("N")
        return (
            rows * columns if type(rows) is int and type(columns) is int and min(rows, columns) > 0 else None
        )
    if op == "MatMulFpQ4" and slot == 1:  # values and scales are interleaved
        return None
    if op in _PACKED and slot in _PACKED[op][0]:
        _, attribute, default = _PACKED[op]
        bits = given.get(attribute, default)
        return elements * max(width // bits, 1) if type(bits) is int and bits > 0 else None
    return elements


def values_in_attributes(node: Node, is_known: bool) -> int | None:
    """The float32 weights in an operator's attributes. None if it seems to have some that are not known."""
    if node.domain == "ai.onnx.ml":
        if node.op == "TreeEnsemble" or any(name.endswith("_as_tensor") for name in node.attributes):
            return None
        return sum(length(node.attributes.get(name)) for name in _LEARNED)
    return 0 if is_known or not any(map(_may_be_weights, node.attributes.values())) else None


def length(attribute: Json) -> int:
    """Of a list, also if it is shown cut short."""
    if not isinstance(attribute, list) or not attribute:
        return 0
    found = _LENGTH.match(attribute[-1]) if isinstance(attribute[-1], str) else None
    return int(found[1].replace(",", "")) if found else len(attribute)


def _may_be_weights(attribute: Json) -> bool:
    if isinstance(attribute, list):
        return length(attribute) > len(attribute) and isinstance(attribute[0], float)
    return isinstance(attribute, str) and bool(_TENSOR.match(attribute))
