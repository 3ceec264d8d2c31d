"""What each operator needs in order to run, and an order in which to run them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from opscope import formats
from opscope.ir import Model, Node, Value
from opscope.ir.topology import post_order


class Wiring:
    """Lists by node index. An operator with branches or a body also reads what those take from outside."""

    def __init__(self, model: Model, is_random: Callable[[Node], bool]) -> None:
        self.model = model
        nodes = model.nodes
        format = formats.named(model.format)
        self.meanings = [format.meaning(node) for node in nodes]
        self.reads = [self._reads(node) for node in nodes]
        self.readers: dict[Value, list[int]] = defaultdict(list)
        for index, reads in enumerate(self.reads):
            for value in reads:
                self.readers[value].append(index)
        self.random = [any(map(is_random, self._with_called(node))) for node in nodes]
        # Weights and constants, which go wherever they are read.
        self.stored = [
            node.kind == "weight" or (meaning.role == "constant" and not node.inputs)
            for node, meaning in zip(nodes, self.meanings, strict=True)
        ]
        # Those, and what is computed from them alone.
        self.static = self.stored[:]
        for index in self.ordered(range(len(nodes))):
            if nodes[index].kind == "op" and not self.random[index]:
                self.static[index] = all(self.static[source] for source in self.sources(index))

    def of_kind(self, kind: str) -> list[int]:
        """In the main graph."""
        nodes = self.model.nodes
        return [index for index in self.model.graphs[self.model.main].nodes if nodes[index].kind == kind]

    def sources(self, index: int) -> list[int]:
        return [value.producer for value in self.reads[index] if value.producer >= 0]

    def results(self, index: int) -> list[Value]:
        return [value for value in self.model.nodes[index].outputs if value.name]

    def ordered(self, starts: Iterable[int], within: Callable[[int], bool] = lambda _: True) -> list[int]:
        """The starts and what they need, each as late as it can be, so that few results wait at a time."""
        seen: set[int] = set()
        return [
            index
            for start in starts
            for index in post_order(start, lambda at: filter(within, self.sources(at)), seen)
        ]

    def between(self, starts: Iterable[int], ends: Iterable[int]) -> list[int]:
        """Every node on a path from one of those to one of these. Empty if there is none."""
        found = set(starts)
        before = self.ordered(ends)
        for index in before:
            if not found.isdisjoint(self.sources(index)):
                found.add(index)
        return [index for index in before if index in found]

    def inputs_of(self, nodes: Collection[int]) -> list[Value]:
        inside = set(nodes)
        reads = (value for index in nodes for value in self.reads[index])
        return list(dict.fromkeys(value for value in reads if value.producer not in inside))

    def _reads(self, node: Node) -> list[Value]:
        operands = [value for value in node.inputs if value]
        if node.calls:
            inner = self._with_called(node)[1:]
            graphs = {each.graph for each in inner}
            operands += [
                value
                for each in inner
                for value in each.inputs
                if value and value.producer >= 0 and self.model.nodes[value.producer].graph not in graphs
            ]
        return list(dict.fromkeys(operands))

    def _with_called(self, node: Node) -> list[Node]:
        found, seen = [node], set[int]()
        for each in found:
            for call in each.calls:
                if call.graph not in seen:
                    seen.add(call.graph)
                    found += [self.model.nodes[index] for index in self.model.graphs[call.graph].nodes]
        return found
