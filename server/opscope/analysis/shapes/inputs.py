"""The symbols that a user can bind: those of the model's inputs, and names for their unnamed sizes."""

import re

from opscope.analysis.shapes.given import Given
from opscope.ir import Node, TensorType
from opscope.operators.shapes import UNKNOWN, formulas
from opscope.operators.shapes.sizes import symbols_in


class Inputs:
    """An unnamed first axis is called `batch`, and axis 2 of an input `x` is called `x_2`."""

    def __init__(self, given: Given) -> None:
        self.named: dict[str, None] = {}
        self.unnamed: dict[int, dict[int, str]] = {}  # by node and axis
        for index, node in given.inputs.items():
            self._add(index, node, given.type_of(node.outputs[0]))

    @property
    def symbols(self) -> list[str]:
        given = [name for axes in self.unnamed.values() for name in axes.values()]
        return list(dict.fromkeys([*self.named, *given]))

    def _add(self, index: int, node: Node, type: TensorType) -> None:
        for axis, dim in enumerate(type.shape or ()):
            size = formulas.parse(dim, {})
            self.named.update(dict.fromkeys(symbols_in(size)))
            if size is UNKNOWN:
                self.unnamed.setdefault(index, {})[axis] = axis_name(node.name, axis) if axis else "batch"


def axis_name(tensor: str, axis: int) -> str:
    stem = re.sub(r"\W+", "_", tensor[-60:]).strip("_")
    return f"{stem}_{axis}" if stem.isidentifier() else f"input{stem}_{axis}"
