"""Where in a model its operators are being added, and what names mean there."""

from collections import ChainMap
from dataclasses import dataclass, field, replace

from opscope.ir import Node, Value
from opscope.parsing.assembly import Assembly


@dataclass
class Place:
    assembly: Assembly
    graph: int
    path: tuple[str, ...] = ()  # the stages of pipelines that it lies in
    depth: int = 0
    names: ChainMap[str, Value] = field(default_factory=ChainMap)

    def add(self, node: Node) -> int:
        """Its results take their names from any earlier ones."""
        index = self.assembly.model.add(self.graph, node)
        for value in node.inputs:
            if value and value.producer < 0:
                self.assembly.report_dangling(value.name, index)
        own = self.names.maps[0]
        for value in node.outputs:
            own[value.name] = value
        return index

    def value(self, name: str) -> Value:
        return self.names.maps[0].get(name) or self.names.get(name) or Value(name)

    def stage(self, name: str) -> "Place":
        return replace(self._inner(), path=(*self.path, name))

    def body(self, name: str) -> "Place":
        """A graph of its own, which sees the names of this one."""
        return replace(self._inner(), graph=self.assembly.model.add_graph(name), path=())

    def _inner(self) -> "Place":
        self.assembly.check_nesting(self.depth + 1)
        return replace(self, depth=self.depth + 1, names=self.names.new_child())
