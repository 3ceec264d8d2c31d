"""Fills `Node.unshown`, so that a comparison sees what a node's attributes abridge or leave out."""

from opscope.ir import Node, TensorType, Value, Weight
from opscope.parsing import values


def tensor(node: Node, name: str, value: Value) -> None:
    """`value` is stored as the format's constants are."""
    if node.unshown is None:
        node.unshown = {}
    node.unshown[name] = value


def setting(node: Node, name: str, text: str) -> None:
    """Equal texts must mean equal behaviour."""
    tensor(node, name, Value(name, data=Weight(values.text(text))))


def span(node: Node, name: str, offset: int, length: int) -> None:
    """Bytes of the model's own file."""
    tensor(node, name, Value(name, TensorType("uint8", (length,)), Weight(None, offset, length)))


def undecoded(node: Node, name: str) -> None:
    """Something that the file holds in a form that is not known here."""
    tensor(node, name, Value(name, data=Weight()))
