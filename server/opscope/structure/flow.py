"""The edges among the nodes that are drawn, and an order in which data flows through them."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from opscope import formats
from opscope.ir import Model
from opscope.ir.topology import reverse, strong_components
from opscope.operators import Meaning
from opscope.structure.constants import Constants, passed_operands

_NOT_OPERATORS = {
    "input": Meaning("data", "input"),
    "output": Meaning("data"),
    "weight": Meaning("data", "constant"),
}


class Flow:
    """Lists by node index. Folded nodes have no edges, and the edges that close loops are kept apart."""

    def __init__(self, model: Model) -> None:
        self.model = model
        nodes = model.nodes
        self.format = format = formats.named(model.format)
        by_op = {key: format.operators(key[1]).meaning(key[0]) for key in {(n.op, n.domain) for n in nodes}}
        self.meanings = [by_op[n.op, n.domain] if n.kind == "op" else _NOT_OPERATORS[n.kind] for n in nodes]
        self.operations = {meaning.operation for meaning in by_op.values()}  # that occur, in any graph
        if "varies" in self.operations:
            self._mark_operations()
        self._mark_handles()
        self.constants = Constants(model, self.meanings)
        self._mark_selections()
        self.feeders: list[Sequence[int]] = [()] * len(nodes)  # the nodes whose data it uses
        self.sources: list[Sequence[int]] = [()] * len(nodes)  # those, and any that it only waits for
        self.looped: dict[int, list[int]] = {}  # sources that come later, round a loop
        self._inherited = self._waits_of_rows()
        self._connect()
        if len(model.graphs) > 1:
            self._lift_captures()
        self.orders = [self._sort(graph.nodes) for graph in model.graphs]
        self.rank = [0] * len(nodes)
        for order in self.orders:
            for rank, index in enumerate(order):
                self.rank[index] = rank
        self.readers = reverse(self.sources)

    def _mark_operations(self) -> None:
        for index, meaning in enumerate(self.meanings):
            if meaning.operation == "varies":
                node = self.model.nodes[index]
                operation = self.format.operators(node.domain).operation_of(node)
                self.meanings[index] = replace(meaning, operation=operation)
                self.operations.add(operation)

    def _mark_handles(self) -> None:
        """A placeholder that stands for a variable is a weight, not an input."""
        for index, meaning in enumerate(self.meanings):
            if meaning.role == "input":
                node = self.model.nodes[index]
                if node.kind == "op" and not node.inputs and any(value.data for value in node.outputs):
                    self.meanings[index] = _NOT_OPERATORS["weight"]

    def _mark_selections(self) -> None:
        """A Gather is an embedding only if it picks from a table, and not from a computed tensor."""
        nodes, constant = self.model.nodes, self.constants.constant
        for index, meaning in enumerate(self.meanings):
            if meaning.category == "embedding" and meaning.weight_slots:
                operands = (
                    value for slot, value in enumerate(nodes[index].inputs) if slot in meaning.weight_slots
                )
                tables = [value.producer for value in operands if value and value.producer >= 0]
                if tables and all(
                    not constant[table] and self.meanings[table].role == "compute" for table in tables
                ):
                    self.meanings[index] = replace(meaning, category="layout")

    def _waits_of_rows(self) -> dict[int, list[int]]:
        """What each folded node waits for. Its readers must wait for the same."""
        nodes, folded = self.model.nodes, self.constants.folded
        waits: dict[int, list[int]] = {}
        controlled = [index for index, node in enumerate(nodes) if node.controls and not node.inputs]
        for index in controlled + self.constants.carriers:
            if folded[index]:
                node = nodes[index]
                found: list[int] = []
                for source in (*node.controls, *(value.producer for value in node.inputs if value)):
                    if source >= 0:
                        found += waits.get(source, ()) if folded[source] else (source,)
                if found:
                    waits[index] = list(dict.fromkeys(found))
        return waits

    def _connect(self) -> None:
        folded, inherited = self.constants.folded, self._inherited
        for index, node in enumerate(self.model.nodes):
            if folded[index]:
                continue
            sources = feeders = [
                source
                for value in node.inputs
                if value and (source := value.producer) >= 0 and not folded[source]
            ]
            meaning = self.meanings[index]
            if meaning.forwards is not None:
                passed = {value.producer for value in passed_operands(node, meaning)}
                feeders = [source for source in sources if source in passed]
            if node.controls:
                sources = sources + [source for source in node.controls if not folded[source]]
            if inherited:
                rows = [value.producer for value in node.inputs if value]
                sources = sources + [source for row in rows for source in inherited.get(row, ())]
            self.feeders[index] = feeders
            self.sources[index] = sources

    def _lift_captures(self) -> None:
        """Make the operator that calls a graph the reader of the outer values that the graph reads."""
        nodes = self.model.nodes
        callers: dict[int, list[int]] = defaultdict(list)
        captures: list[tuple[int, int]] = []
        for index, node in enumerate(nodes):
            for call in node.calls:
                callers[call.graph].append(index)
            outer = [
                (node.graph, source) for source in self.sources[index] if nodes[source].graph != node.graph
            ]
            if outer:
                captures += outer
                for edges in (self.sources, self.feeders):
                    edges[index] = [source for source in edges[index] if nodes[source].graph == node.graph]
        seen = set()
        lifted: dict[int, list[int]] = defaultdict(list)
        for capture in captures:
            if capture not in seen:
                seen.add(capture)
                graph, source = capture
                for caller in callers[graph]:
                    if nodes[caller].graph == nodes[source].graph:
                        lifted[caller].append(source)
                    else:
                        captures.append((nodes[caller].graph, source))
        for caller, sources in lifted.items():
            for edges in (self.sources, self.feeders):
                edges[caller] = [*edges[caller], *sources]

    def _sort(self, graph_nodes: list[int]) -> list[int]:
        """Order a graph's drawn nodes, as the file does where it can. Within a loop the file decides."""
        folded, sources = self.constants.folded, self.sources
        drawn = [index for index in graph_nodes if not folded[index]]
        drawn.sort(key=lambda index: bool(sources[index]) or self.meanings[index].role != "input")
        done: set[int] = set()
        for index in drawn:
            if not done.issuperset(sources[index]):
                break
            done.add(index)
        else:
            return drawn
        order = []
        for component in strong_components(sources, drawn):
            order += component
            later = set(component)
            for index in component:
                if not later.isdisjoint(sources[index]):
                    self.looped[index] = [source for source in sources[index] if source in later]
                    for edges in (sources, self.feeders):
                        edges[index] = [source for source in edges[index] if source not in later]
                later.remove(index)
        return order
