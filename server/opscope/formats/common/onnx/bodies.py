"""How ONNX's branches and loops connect to their bodies."""

from collections.abc import Mapping

from opscope.ir import Node

# A loop's body returns its condition first.
_CONNECTIONS: dict[str, tuple[int | None, int | None]] = {
    "If": (None, 0),
    "Loop": (0, 1),
    "Scan": (0, 0),
    "SequenceMap": (0, 0),
}


def connections(node: Node, opsets: Mapping[str, int]) -> tuple[int | None, int | None]:
    """`Call.first_operand` and `Call.first_result`."""
    if node.domain:
        return None, None
    if node.op == "Scan" and opsets.get("") == 8:  # sequence lengths came first
        return 1, 0
    return _CONNECTIONS.get(node.op, (None, None))
