"""The symbols that a user can bind: those of the model's inputs, and names for their unnamed sizes."""

import re

from opscope import formats
from opscope.ir import Model, Node
from opscope.operators.shapes import UNKNOWN, formulas
from opscope.operators.shapes.sizes import symbols_in


class Inputs:
    """An unnamed first axis is called `batch`, and axis 2 of an input `x` is called `x_2`."""

    def __init__(self, model: Model) -> None:
        self.named: dict[str, None] = {}
        self.unnamed: dict[int, dict[int, str]] = {}  # by node and axis
        for index in model.graphs[model.main].nodes if model.graphs else ():
            node = model.nodes[index]
            if not node.inputs and node.kind != "weight" and _is_input(model, node):
                self._add(index, node)

    @property
    def symbols(self) -> list[str]:
        given = [name for axes in self.unnamed.values() for name in axes.values()]
        return list(dict.fromkeys([*self.named, *given]))

    def _add(self, index: int, node: Node) -> None:
        for axis, dim in enumerate(node.outputs[0].type.shape or ()):
            size = formulas.parse(dim, {})
            self.named.update(dict.fromkeys(symbols_in(size)))
            if size is UNKNOWN:
                self.unnamed.setdefault(index, {})[axis] = axis_name(node.name, axis) if axis else "batch"


def axis_name(tensor: str, axis: int) -> str:
    stem = re.sub(r"\W+", "_", tensor[-60:]).strip("_")
    return f"{stem}_{axis}" if stem.isidentifier() else f"input{stem}_{axis}"


def _is_input(model: Model, node: Node) -> bool:
    if not node.outputs or node.outputs[0].data is not None:
        return False
    return node.kind == "input" or formats.named(model.format).meaning(node).role == "input"
