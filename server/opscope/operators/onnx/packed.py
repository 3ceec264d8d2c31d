"""Weights that an operator packs several to an element, or keeps in its attributes."""

from opscope.ir import Node
from opscope.operators.attributes import length

# The slots of weights that are packed into wider integers, the attribute that gives their bits, and its
# default.
_PACKED = {
    "QMoE": ((2, 5, 8), "expert_weight_bits", 4),
    "GatherBlockQuantized": ((0,), "bits", 4),
    "MatMulNBitsQkv": ((3, 6, 9), "bits", 4),
    "MatMulNBitsMlp": ((3, 6), "bits", 4),
    "MatMulBlockQuantizedFp4Weight": ((1,), "", 4),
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


def values_in(reader: Node, slot: int, width: int, elements: int) -> int | None:
    """How many values an operand of so many elements of `width` bits holds. None if that is not known."""
    op, given = reader.op, reader.attributes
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


def values_in_attributes(node: Node) -> int | None:
    """The float32 weights in an operator's attributes. None if it seems to have some that are not known."""
    if node.domain == "ai.onnx.ml":
        if node.op == "TreeEnsemble" or any(name.endswith("_as_tensor") for name in node.attributes):
            return None
        return sum(length(node.attributes.get(name)) for name in _LEARNED)
    return 0
