"""Weights whose operator packs several values into each stored element."""

from opscope.ir import Node, Value

_PACKED_MATRICES = frozenset({"MatMulNBits", "MatMulBnb4"})


def unpacked_size(format: str, node: Node, operand: Value, stored_size: int) -> int:
    """How many values `node` reads from the `stored_size` elements of its operand."""
    if format != "onnx" or not node.domain:
        return stored_size
    given = node.attributes
    if node.op in _PACKED_MATRICES and node.inputs[1:2] == [operand]:
        rows, columns = given.get("K"), given.get("N")
        if type(rows) is int and type(columns) is int and rows > 0 and columns > 0:
            return rows * columns
    elif node.op == "GatherBlockQuantized" and operand.type.dtype == "uint8":
        bits = given.get("bits", 4)
        if type(bits) is int and bits in (2, 4):
            return stored_size * 8 // bits
    return stored_size
