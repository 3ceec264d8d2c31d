"""The order to visit a graph's nodes in, and what it reads of the graphs around it."""

from opscope import formats
from opscope.ir import Model
from opscope.ir.topology import post_order


class Order:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._orders: dict[int, list[int]] = {}
        self._captures = _captures(model)
        self.loop_ends: dict[int, set[int]] = {}  # by graph: the nodes that feed a loop's next round
        ends = formats.named(model.format).operators().loop_ends
        for index, node in enumerate(model.nodes if ends else ()):
            if node.op in ends and node.outputs:
                self.loop_ends.setdefault(node.graph, set()).add(index)

    def captured(self, graph: int) -> list[int]:
        """The nodes of other graphs that this one reads, itself or in a graph that it calls."""
        return sorted(self._captures[graph])

    def nodes(self, graph: int) -> list[int]:
        """Producers first, and otherwise as the file lists them. A cycle is cut where it closes."""
        if graph not in self._orders:
            self._orders[graph] = self._sorted(graph)
        return self._orders[graph]

    def _sorted(self, graph: int) -> list[int]:
        listed = self._model.graphs[graph].nodes
        if self._is_in_order(listed):
            return listed
        nodes = self._model.nodes

        def needs(index: int) -> list[int]:
            return [need for need in self._needs(index) if need >= 0 and nodes[need].graph == graph]

        seen: set[int] = set()
        return [index for start in listed for index in post_order(start, needs, seen)]

    def _is_in_order(self, listed: list[int]) -> bool:
        nodes = self._model.nodes
        for index in listed:
            node = nodes[index]
            for value in node.inputs:
                if value is not None and value.producer >= index:
                    return False
            if node.calls and max(self._needs(index), default=-1) >= index:
                return False
        return True

    def _needs(self, index: int) -> list[int]:
        node = self._model.nodes[index]
        needs = [value.producer for value in node.inputs if value is not None]
        if ends := self.loop_ends.get(node.graph):
            needs = [need for need in needs if need not in ends]
        for call in node.calls:
            needs += self.captured(call.graph)
        return needs


def _captures(model: Model) -> list[set[int]]:
    captures: list[set[int]] = [set() for _ in model.graphs]
    if len(model.graphs) < 2:
        return captures
    nodes = model.nodes
    callers: list[set[int]] = [set() for _ in model.graphs]
    todo = []
    for node in nodes:
        for call in node.calls:
            callers[call.graph].add(node.graph)
        for value in node.inputs:
            if value is not None and value.producer >= 0 and nodes[value.producer].graph != node.graph:
                todo.append((node.graph, value.producer))
    while todo:
        graph, producer = todo.pop()
        if nodes[producer].graph != graph and producer not in captures[graph]:
            captures[graph].add(producer)
            todo += [(caller, producer) for caller in callers[graph]]
    return captures
