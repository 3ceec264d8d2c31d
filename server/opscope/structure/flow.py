"""The edges among the nodes that are drawn, and an order in which data flows through them."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from opscope import formats
from opscope.ir import Model
from opscope.ir.node_columns import Mask, NodeColumns, as_mask, listed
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

    def __init__(self, model: Model, columns: NodeColumns | None = None) -> None:
        self.model = model
        self.columns = columns = columns or NodeColumns(model.nodes)
        nodes = model.nodes
        self.format = format = formats.named(model.format)
        self._by_type = {type: format.operators(type.domain).meaning(type.op) for type in columns.types}
        self.operations = {meaning.operation for meaning in self._by_type.values()}  # in any graph
        self._by_type |= {type: _NOT_OPERATORS[type.kind] for type in columns.types if type.kind != "op"}
        self.meanings = columns.by_node(list(self._by_type.values()))
        if "varies" in self.operations:
            self._mark_operations()
        self._mark_handles()
        self.constants = Constants(model, columns, self.meanings)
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

    def typed(self, test: Callable[[Meaning], object]) -> Mask:
        """The nodes whose type has such a meaning. The few that `_mark_…` change may have another by now."""
        return self.columns.having(lambda type: test(self._by_type[type]))

    def _mark_operations(self) -> None:
        for index in listed(self.typed(lambda meaning: meaning.operation == "varies")):
            node = self.model.nodes[index]
            operation = self.format.operators(node.domain).operation_of(node)
            self.meanings[index] = replace(self.meanings[index], operation=operation)
            self.operations.add(operation)

    def _mark_handles(self) -> None:
        """A placeholder that stands for a variable is a weight, not an input."""
        for index in listed(self.typed(lambda meaning: meaning.role == "input")):
            node = self.model.nodes[index]
            if node.kind == "op" and not node.inputs and any(value.data for value in node.outputs):
                self.meanings[index] = _NOT_OPERATORS["weight"]

    def _mark_selections(self) -> None:
        """A Gather is an embedding only if it picks from a table, and not from a computed tensor."""
        nodes, constant = self.model.nodes, self.constants.constant
        for index in listed(self.typed(lambda meaning: meaning.category == "embedding")):
            slots = self.meanings[index].weight_slots
            operands = (value for slot, value in enumerate(nodes[index].inputs) if slot in slots)
            tables = [value.producer for value in operands if value and value.producer >= 0]
            if tables and all(not constant[at] and self.meanings[at].role == "compute" for at in tables):
                self.meanings[index] = replace(self.meanings[index], category="layout")

    def _waits_of_rows(self) -> dict[int, list[int]]:
        """What each folded node waits for. Its readers must wait for the same."""
        nodes, folded = self.model.nodes, self.constants.folded
        waits: dict[int, list[int]] = {}
        controlled = [index for index in self.columns.controlled if not nodes[index].inputs]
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
        columns, folded, inherited = self.columns, self.constants.folded, self._inherited
        is_drawn = ~as_mask(folded)
        kept = is_drawn[columns.producer] & is_drawn[columns.reader]
        drawn, producers = np.flatnonzero(is_drawn), columns.producer[kept].tolist()
        ends, start = columns.reader[kept].searchsorted(drawn, "right").tolist(), 0
        for index, end in zip(drawn.tolist(), ends, strict=True):
            self.feeders[index] = self.sources[index] = producers[start:end]
            start = end

        nodes = self.model.nodes
        for index in listed(is_drawn & self.typed(lambda meaning: meaning.forwards is not None)):
            passed = {value.producer for value in passed_operands(nodes[index], self.meanings[index])}
            self.feeders[index] = [source for source in self.sources[index] if source in passed]
        for index in columns.controlled:
            if not folded[index]:
                awaited = [source for source in nodes[index].controls if not folded[source]]
                self.sources[index] = [*self.sources[index], *awaited]
        inherits = is_drawn[columns.reader] & np.isin(columns.producer, list(inherited))
        for index in set(columns.reader[inherits].tolist()):
            rows = [value.producer for value in nodes[index].inputs if value]
            awaited = [source for row in rows for source in inherited.get(row, ())]
            self.sources[index] = [*self.sources[index], *awaited]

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
        inputs = [index for index in drawn if not sources[index] and self.meanings[index].role == "input"]
        drawn = list(dict.fromkeys(inputs + drawn))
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
