"""What makes two operators, or two sets of them, identical."""

from collections.abc import Hashable
from zlib import crc32

from opscope.ir import Node, Value
from opscope.ir.topology import strong_components
from opscope.structure.flow import Flow
from opscope.structure.tree import Noise

_WEIGHTED = frozenset({"convolution", "linear", "recurrent", "normalization", "embedding"})
_WINDOWED = frozenset({"convolution", "pooling"})


def _digest(what: object) -> int:
    """A hash that is the same in every process."""
    return crc32(ascii(what).encode())


class Identity:
    """Operators are identical in type, attributes and weight shapes; sets of them also in wiring.

    Hashes only find candidates. Labels and forms are numbers given out by dictionaries, so two are
    equal only if all that they stand for is.
    """

    def __init__(self, flow: Flow, noise: bytearray) -> None:
        self._flow = flow
        self._noise = noise
        count = len(flow.model.nodes)
        self.hashes = [0] * count
        self.type_hashes = [0] * count  # of the operator type alone
        self._labels = [0] * count
        self._known_labels: dict[Hashable, tuple[int, int, int]] = {}
        self._known_forms: dict[tuple[int, ...], int] = {}
        self._graph_forms: dict[int, int] = {}

        nodes, orders = flow.model.nodes, flow.orders
        callees = [{call.graph for index in order for call in nodes[index].calls} for order in orders]
        called = set().union(*callees)
        for graphs in strong_components(callees, range(len(orders))):
            for graph in graphs:
                self._label(orders[graph])
                if graph in called:
                    self._graph_forms[graph] = self.form(orders[graph])[0]

    def form(self, members: list[int]) -> tuple[int, list[int]]:
        """A number that identical sets share, and the members in an order in which theirs correspond."""
        flow, labels, noise = self._flow, self._labels, self._noise
        nodes, feeders = flow.model.nodes, flow.feeders
        inside = set(members)
        order = self._ends(members, inside)
        numbers = {index: number for number, index in enumerate(order)}
        form = []
        for index in order:
            form.append(labels[index])
            sources = feeders[index]
            if flow.looped and index in flow.looped:
                sources = [*sources, *flow.looped[index]]
            form.append(len(sources))
            for source in sources:
                number = numbers.get(source)
                if number is None:
                    if source in inside:
                        number = numbers[source] = len(order)
                        order.append(source)
                    elif noise[source] == Noise.SHAPE:
                        number = -1  # exporters merge equal sizes in some layers and not in others
                    else:
                        number = numbers[source] = -2 - len(numbers)
                form.append(number)
                if number >= 0 and len(nodes[source].outputs) > 1:
                    form += [
                        value.port for value in nodes[index].inputs if value and value.producer == source
                    ]
        return self._known_forms.setdefault(tuple(form), len(self._known_forms)), order

    def _ends(self, members: list[int], inside: set[int]) -> list[int]:
        """The members that feed no other, in an order that does not depend on the file's."""
        feeders = self._flow.feeders
        ends = list(inside.difference(*map(feeders.__getitem__, members)))
        if len(ends) == 1:
            return ends
        rank = self._flow.rank
        history: dict[int, int] = {}
        for index in sorted(members, key=rank.__getitem__):
            history[index] = hash(
                (self.hashes[index], *[history.get(source, 0) for source in feeders[index]])
            )
        return sorted(ends, key=lambda index: (history[index], rank[index]))

    def _label(self, order: list[int]) -> None:
        flow, known = self._flow, self._known_labels
        nodes, folded, stored = flow.model.nodes, flow.constants.folded, flow.constants.stored
        for index in order:
            node = nodes[index]
            label: list[Hashable] = [node.op or node.kind, node.domain]
            unshaped = False
            for slot, value in enumerate(node.inputs):
                if value is None or value.producer < 0:
                    label.append(None)
                elif folded[value.producer]:
                    kind = value.type
                    if kind.shape is None:
                        unshaped = unshaped or flow.meanings[index].category in _WEIGHTED
                    label.append(
                        self._row(value)
                        if value in stored or kind.shape is None
                        else (kind.dtype, kind.shape)
                    )
                elif not flow.feeders[value.producer] and self._is_fed_weight(index, slot):
                    label.append(value.type.shape)
                else:
                    label.append(True)
            if unshaped or flow.meanings[index].category in _WINDOWED:
                label += self._details(index)
            if node.attributes or node.calls:
                label.append(self._settings(node))
            key = tuple(label)
            found = known.get(key)
            if found is None:
                found = known[key] = len(known), _digest(key), _digest(node.op)
            self._labels[index], self.hashes[index], self.type_hashes[index] = found

    def _row(self, value: Value) -> tuple[Hashable, Hashable]:
        constants = self._flow.constants
        stored = constants.stored.get(value, value)
        shape = constants.shape(stored)
        return stored.type.dtype, constants.shape(value) if shape is None else shape

    def _details(self, index: int) -> list[Hashable]:
        """Strides and the like where they are operands, and the result's shape if a weight's is unknown."""
        flow = self._flow
        node, meaning = flow.model.nodes[index], flow.meanings[index]
        details: list[Hashable] = []
        for slot, value in enumerate(node.inputs):
            if value and value.producer >= 0 and flow.constants.folded[value.producer]:
                if slot not in meaning.weight_slots:
                    if value.data and not (value.type.dtype or "").startswith(("float", "int8", "uint8")):
                        details.append(value.data.preview)
                elif value.type.shape is None and self._row(value)[1] is None and node.outputs:
                    details.append(node.outputs[0].type.shape)
        return details

    def _is_fed_weight(self, index: int, slot: int) -> bool:
        """Whether an operand is a weight even though it arrives as an input, as in a function."""
        meaning = self._flow.meanings[index]
        return slot > 0 and slot in meaning.weight_slots and meaning.category in _WEIGHTED

    def _settings(self, node: Node) -> str:
        """The attributes that are not names or private notes, and what the called graphs hold."""
        settings = [item for item in node.attributes.items() if item[0] != "name" and item[0][:1] != "_"]
        if not node.calls:
            return repr(sorted(settings))
        graphs = self._flow.model.graphs
        names = [graphs[call.graph].name for call in node.calls]
        settings = [item for item in settings if not any(name and name in str(item[1]) for name in names)]
        forms = [self._graph_forms.get(call.graph, -1 - call.graph) for call in node.calls]
        return repr((sorted(settings), forms))
