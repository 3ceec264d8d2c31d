"""An operator as a cost rule sees it."""

from collections.abc import Callable, Iterable

from opscope.ir import Node, Value
from opscope.operators.shapes import Shape, Size, sizes

__all__ = ["Rule", "Rules", "Shape", "Site", "Size", "UncountableError", "elements", "product"]


class UncountableError(Exception):
    """Too little is known. A rule may also raise IndexError, for a shape of the wrong rank."""


class Site:
    """One operator, with the shapes that it has in one call."""

    def __init__(self, node: Node, shape_of: Callable[[Value], Shape | None]) -> None:
        self.node = node
        self.shape_of = shape_of
        self.is_singular = False  # the rule has read more than attributes and shapes

    def has(self, slot: int) -> bool:
        return slot < len(self.node.inputs) and self.node.inputs[slot] is not None

    def operand(self, slot: int) -> Shape:
        return self.shape(self.node.inputs[slot])

    def operand_if_known(self, slot: int) -> Shape | None:
        value = self.node.inputs[slot]
        return self.shape_of(value) if value else None

    def result(self, port: int = 0) -> Shape:
        return self.shape(self.node.outputs[port])

    def shape(self, value: Value | None) -> Shape:
        shape = self.shape_of(value) if value else None
        if shape is None:
            raise UncountableError
        return shape

    def integer(self, attribute: str, default: int | None = None) -> int:
        given = self.node.attributes.get(attribute, default)
        if not isinstance(given, int):
            raise UncountableError
        return given

    def integers(self, attribute: str) -> list[int]:
        """Empty if the attribute is absent."""
        given = self.node.attributes.get(attribute, [])
        listed = given if isinstance(given, list) else [given]
        if not all(isinstance(item, int) for item in listed):
            raise UncountableError
        return listed

    def text(self, attribute: str, default: str | None = None) -> str:
        given = self.node.attributes.get(attribute, default)
        if not isinstance(given, str):
            raise UncountableError
        return given

    def remark(self, label: str, default: str) -> str:
        """From the node's metadata."""
        self.is_singular = True
        return (self.node.metadata or {}).get(label, default)

    def switch(self, slot: int) -> bool:
        """An operand that is a constant truth value."""
        self.is_singular = True
        value = self.node.inputs[slot]
        written = (value.data.preview or "").lower() if value and value.data else ""
        if written not in ("0", "1", "false", "true"):
            raise UncountableError
        return written in ("1", "true")


Rule = Callable[[Site], Size]


class Rules(dict[str, Rule]):
    def define(self, ops: str, rule: Rule) -> None:
        self.update(dict.fromkeys(ops.split(), rule))


def product(*factors: Size) -> Size:
    return sizes.product(factors)


def elements(shapes: Iterable[Shape]) -> Size:
    return sizes.total(map(sizes.product, shapes))
