"""Sorts what a document's modules hold into functions, globals and the rest."""

from collections import ChainMap
from dataclasses import dataclass, field

from opscope.formats.common.mlir.document import Operation, Traits, is_function, is_module
from opscope.ir import Json


@dataclass(eq=False)
class Function:
    name: str
    operation: Operation
    visible: "Table"
    around: dict[str, Json]  # the attributes of the modules that hold it
    graph: int | None = None  # None if it is only declared


Table = ChainMap[str, Function | Traits]  # the traits are a global's


@dataclass
class Symbols:
    functions: list[Function] = field(default_factory=list)
    loose: list[Operation] = field(default_factory=list)  # outside any function
    # Each name's first definition in any module, for references that reach into another one.
    anywhere: Table = field(default_factory=ChainMap)
    attributes: dict[str, Json] = field(default_factory=dict)  # of the first module

    def collect(self, operations: list[Operation], visible: Table, around: dict[str, Json]) -> None:
        for operation in operations:
            traits = operation.traits
            if is_function(traits.name):
                self.functions.append(Function(_name(traits), operation, visible, around))
                self._define(_name(traits), self.functions[-1], visible)
            elif traits.name.endswith((".global", ".global_tensor")):
                self._define(_name(traits), traits, visible)
            elif inner := _members(operation):
                self.attributes = self.attributes or traits.attributes
                self.collect(inner, visible.new_child(), around | traits.attributes)
            elif not is_module(traits.name):
                self.loose.append(operation)

    def _define(self, name: str, symbol: Function | Traits, visible: Table) -> None:
        visible.maps[0].setdefault(name, symbol)
        self.anywhere.setdefault(name, symbol)

    def main(self) -> Function | None:
        """By its name, or else the largest of those that may be called from outside."""

        def rank(function: Function) -> tuple[bool, bool, int]:
            operation = function.operation
            is_public = operation.traits.attributes.get("sym_visibility") != "private"
            size = sum(len(block.operations) for block in operation.regions[0])
            return function.name in ("main", "forward", "main_graph"), is_public, size

        return max((each for each in self.functions if each.operation.regions), key=rank, default=None)


def _name(traits: Traits) -> str:
    return str(traits.attributes.get("sym_name", traits.symbols[0][1] if traits.symbols else ""))


def _members(operation: Operation) -> list[Operation]:
    """Of a module, or of anything else that holds functions."""
    inner = [each for region in operation.regions for block in region for each in block.operations]
    holds = any(is_function(each.traits.name) or is_module(each.traits.name) for each in inner)
    return inner if holds or is_module(operation.traits.name) else []
