"""What makes operators, and sets of them, identical or of one kind."""

from collections.abc import Hashable
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from opscope.ir import Node, Value
from opscope.ir.topology import strong_components
from opscope.structure.fingerprints import Fingerprints
from opscope.structure.flow import Flow
from opscope.structure.operands import (
    COUNTING,
    WEIGHTED,
    Row,
    Shape,
    attributes_of,
    commutes,
    is_learned,
    is_matrix,
    is_table,
    row_of,
    unpacked,
    unshown_of,
)
from opscope.structure.tree import Noise

_LAYERS = WEIGHTED - {"normalization"}
_SIZED_BY_ATTRIBUTES = ("convolution", "linear", "recurrent", "embedding", "attention")
_CALIBRATED = ("scale", "zero_point", "min", "max")
_MOST_STEPS = 6
_MOST_BEFORE_COSINE = 16


def _digest(what: object) -> int:
    """A hash that is the same in every process."""
    return crc32(ascii(what).encode())


class Form(NamedTuple):
    number: int  # shared by sets with the same operators, settings and wiring
    order: list[int]  # the members, in an order in which those of such sets correspond
    ports: list[int]  # in that order, the members that read from outside the set or from a table


class _Label(NamedTuple):
    number: int
    hash: int
    type_hash: int
    kin: int
    tables: tuple[int, ...]  # slots


class Identity:
    """Tells operators apart, in four grades.

    Labels and forms are numbers given out by dictionaries, so two are equal only if all that they stand
    for is. The others are hashes that add up over a set, and only propose the members of a stack.
    """

    def __init__(self, flow: Flow, noise: bytearray, static: set[int]) -> None:
        self._flow = flow
        self._noise = noise
        self._static = static
        count = len(flow.model.nodes)
        self.labels = [0] * count  # type, attributes, weight shapes and settings
        self.hashes = [0] * count  # type and weight shapes
        self.type_hashes = [0] * count
        self.kins = [0] * count  # a layer's weight shapes alone, and 0 for what has no such weights
        self.tables: dict[int, list[Value]] = {}  # the masks and the like that a node reads, as stored
        self.fingerprints = Fingerprints(flow.model)
        self.graph_forms: dict[int, int] = {}
        self._graph_kins: dict[int, int] = {}
        self._known_labels: dict[Hashable, _Label] = {}
        self._known_forms: dict[tuple[int, ...], int] = {}

        nodes, orders = flow.model.nodes, flow.orders
        callees: list[set[int]] = [set()]
        if len(orders) > 1:
            callees = [{call.graph for index in order for call in nodes[index].calls} for order in orders]
        called = set().union(*callees)
        for graphs in strong_components(callees, range(len(orders))):
            for graph in graphs:
                self._label(orders[graph])
                if "cos" in flow.operations:
                    self._note_frequencies(orders[graph])
                if graph in called:
                    self.graph_forms[graph] = self.form(orders[graph]).number
                    self._graph_kins[graph] = sum(map(self.kins.__getitem__, orders[graph]))

    def form(self, members: list[int]) -> Form:
        flow, labels, noise, tables = self._flow, self.labels, self._noise, self.tables
        nodes, feeders, looped = flow.model.nodes, flow.feeders, flow.looped
        inside = set(members)
        order = self._ends(members, inside)
        numbers = {index: number for number, index in enumerate(order)}
        form: list[int] = []
        ports = []
        for index in order:
            sources = feeders[index]
            if looped and index in looped:
                sources = [*sources, *looped[index]]
            form += labels[index], len(sources)
            is_port = index in tables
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
                if number < 0:
                    is_port = True
                elif len(nodes[source].outputs) > 1:
                    form += [
                        value.port for value in nodes[index].inputs if value and value.producer == source
                    ]
            if is_port:
                ports.append(index)
        return Form(self._known_forms.setdefault(tuple(form), len(self._known_forms)), order, ports)

    def _ends(self, members: list[int], inside: set[int]) -> list[int]:
        """The members that feed no other, in an order that does not depend on the file's."""
        feeders, labels = self._flow.feeders, self.labels
        ends = list(inside.difference(*map(feeders.__getitem__, members)))
        if len(ends) == 1:
            return ends
        if len({labels[index] for index in ends}) == len(ends):
            return sorted(ends, key=labels.__getitem__)
        rank = self._flow.rank
        history: dict[int, int] = {}
        for index in sorted(members, key=rank.__getitem__):
            history[index] = hash((labels[index], *[history.get(source, 0) for source in feeders[index]]))
        return sorted(ends, key=lambda index: (history[index], rank[index]))

    def _label(self, order: list[int]) -> None:
        """The key holds all that `_describe` looks at, and is quick to make."""
        flow, known, static = self._flow, self._known_labels, self._static
        nodes, meanings, feeders = flow.model.nodes, flow.meanings, flow.feeders
        folded, stored = flow.constants.folded, flow.constants.stored
        labels, hashes, type_hashes, kins = self.labels, self.hashes, self.type_hashes, self.kins
        for index in order:
            node, meaning = nodes[index], meanings[index]
            key: list[Hashable] = [node.op or node.kind, node.domain]
            for slot, value in enumerate(node.inputs):
                if value is None or (source := value.producer) < 0:
                    key.append(None)
                elif folded[source]:
                    original = stored.get(value, value)
                    data, kind = original.data, original.type
                    is_copy = original is value or (
                        meanings[source].role == "plumbing" and nodes[source].inputs[0] is original
                    )
                    if (
                        not is_copy
                        or data is None
                        or (shape := kind.shape) is None
                        or kind.dtype == "resource"
                    ):
                        key.append(row := row_of(flow, index, slot, value))
                        if row.shape is None and meaning.category in WEIGHTED and node.outputs:
                            key.append(node.outputs[0].type.shape)
                    elif meaning.requantizes or (
                        shape
                        and shape[-1] != 1
                        and kind.dtype not in COUNTING
                        and slot not in meaning.shape_slots
                    ):
                        key.append((kind.dtype, shape))  # it is no setting
                    else:
                        key.append((kind.dtype, shape, data.preview or data.values, data.purpose))
                elif slot and slot in meaning.weight_slots and (source in static or not feeders[source]):
                    key.append(self._drawn_weight(index, value) or True)
                else:
                    key.append(True)
            if node.calls or node.unshown:
                key.append(self._settings(node))
            elif node.attributes:
                key.append(repr(attributes_of(node)))
            found = known.get(quick := tuple(key))
            if found is None:
                found = known[quick] = self._describe(index)
            labels[index], hashes[index], type_hashes[index], kins[index], slots = found
            if found.kin and index in static:
                kins[index] = 0  # a table of positions, which one layer may look up for all
            if slots:
                rows = [node.inputs[slot] for slot in slots]
                self.tables[index] = [stored.get(value, value) for value in rows if value]

    def _note_frequencies(self, order: list[int]) -> None:
        """A vector is a table, and no bias or scale, where a cosine is taken of what it makes."""
        flow, meanings = self._flow, self._flow.meanings
        for start in [index for index in order if meanings[index].operation == "cos"]:
            near = [start]
            for index in islice(near, _MOST_BEFORE_COSINE):
                if self.kins[index] or self._noise[index] == Noise.SHAPE or meanings[index].joins:
                    continue
                near += flow.feeders[index]
                for slot, value in enumerate(flow.model.nodes[index].inputs):
                    if value and value.producer >= 0 and flow.constants.folded[value.producer]:
                        stored = flow.constants.stored.get(value, value)
                        if row_of(flow, index, slot, value).setting is None and not is_learned(stored):
                            self.fingerprints.frequencies.add(stored)
                            if stored not in self.tables.setdefault(index, []):
                                self.tables[index].append(stored)

    def _describe(self, index: int) -> _Label:
        flow = self._flow
        node, meaning = flow.model.nodes[index], flow.meanings[index]
        is_layer = meaning.category in _LAYERS or bool(node.calls)
        operands: list[Hashable] = []
        sizes: list[Shape | None] = []
        weights: list[object] = []
        tables = []
        for slot, value in enumerate(node.inputs):
            is_weight = is_layer and (slot in meaning.weight_slots or not meaning.weight_slots)
            if value is None or value.producer < 0:
                operands.append(None)
                continue
            if flow.constants.folded[value.producer]:
                row = row_of(flow, index, slot, value)
                if is_table(meaning, slot, row):
                    tables.append(slot)
                if row.shape is None and slot in meaning.weight_slots and meaning.category in WEIGHTED:
                    row = row._replace(shape=node.outputs[0].type.shape if node.outputs else None)
                    weights += [row.shape] if is_layer and row.shape else []
                    is_weight = False
            elif slot and slot in meaning.weight_slots and (shape := self._drawn_weight(index, value)):
                row = Row(None, shape)
            else:
                operands.append(True)
                continue
            operands.append(row)
            if row.setting is None:
                sizes.append(row.shape)
            if is_weight and row.shape and (is_matrix(row.shape) or len(row.shape) > 3):
                weights.append(unpacked(flow, index, slot, row.shape))
        settings = self._settings(node)
        if not weights and meaning.category in _SIZED_BY_ATTRIBUTES and operands.count(True) < 2:
            weights += [] if any(sizes) else [settings]  # a configuration without weights
        if commutes(node, meaning):
            operands.sort(key=ascii)
        op = node.op or node.kind
        kin = _digest((meaning.category, weights)) if weights else 0
        kin += sum(self._graph_kins.get(call.graph, 0) for call in node.calls)
        known = self._known_labels
        label = _Label(len(known), _digest((op, sizes, kin)), _digest(node.op), kin, tuple(tables))
        # Operators that differ only in learned values, or in the order of their operands, share a number.
        same = known.setdefault((0, op, node.domain, tuple(operands), settings), label)
        return label._replace(number=same.number)

    def _drawn_weight(self, index: int, value: Value) -> Shape | None:
        """The shape of a weight that arrives as an input, as in a function, or is computed from others."""
        flow = self._flow
        if flow.meanings[index].category not in WEIGHTED:
            return None
        source = value.producer
        if source not in self._static:
            return None if flow.feeders[source] else value.type.shape
        for _ in range(_MOST_STEPS):
            for operand in flow.model.nodes[source].inputs:
                if operand and operand.producer >= 0 and flow.constants.folded[operand.producer]:
                    shape = flow.constants.shape(flow.constants.stored.get(operand, operand))
                    if is_matrix(shape):
                        return shape
            if not flow.feeders[source] or flow.meanings[source].reads_shape:
                break
            source = flow.feeders[source][0]
        return None

    def attributes(self, node: Node) -> list[tuple[str, object]]:
        """Those that decide what it does. Calibrated ranges do not, nor does the name of a called graph."""
        settings = attributes_of(node)
        if "zero_point" in node.attributes or (
            settings and self._flow.format.meaning(node).category == "quantization"
        ):
            settings = [item for item in settings if item[0] not in _CALIBRATED]
        for name, value in unshown_of(node):
            found = self.fingerprints[value]
            settings.append((f"{name} values" if name in node.attributes else name, found and found.digest))
        if not node.calls:
            return settings
        names = [self._flow.model.graphs[call.graph].name for call in node.calls]
        return [item for item in settings if not any(name and name in str(item[1]) for name in names)]

    def bodies(self, node: Node) -> list[int]:
        return [self.graph_forms.get(call.graph, -1 - call.graph) for call in node.calls]

    def _settings(self, node: Node) -> str:
        return repr((self.attributes(node), self.bodies(node)))
