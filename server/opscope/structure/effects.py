"""What each operator can be relied on to do with its operands, which its name alone does not settle."""

from graphlib import CycleError, TopologicalSorter

from opscope.ir import Model, Value
from opscope.ir.node_columns import listed
from opscope.operators import Meaning
from opscope.structure.flow import Flow

_MAX_STEPS = 4
_UNDESCRIBED = Meaning()


class Effects:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self.meanings = flow.meanings[:]
        # The nodes that read nothing, each with its first result.
        nodes, idle = flow.model.nodes, listed(flow.columns.operand_count == 0)
        self.leaves = {index: results[0] for index in idle if (results := nodes[index].outputs)}
        self.graph_order = _callers_first(flow.model)
        self.moving: dict[int, Meaning | None] = {}  # by function, if it only rearranges one operand
        for graph in reversed(self.graph_order if len(self.graph_order) > 1 else ()):
            self._see_through_calls(graph)

    def operands(self, index: int, most: int | None = None) -> list[Value]:
        """Those whose values it computes with, among the first `most`."""
        meaning = self.meanings[index]
        scales = dict(meaning.scale_slots)
        return [
            value
            for slot, value in enumerate(self._flow.model.nodes[index].inputs[:most])
            if value and value.producer >= 0 and slot not in meaning.shape_slots
            if slot not in meaning.setting_slots and slot not in scales
        ]

    def is_stored(self, index: int) -> bool:
        return index in self.leaves and bool(self._flow.constants.constant[index])

    def is_scalar(self, index: int) -> bool:
        """Whether it is one stored number, or is made from one alone."""
        for _ in range(_MAX_STEPS):
            inputs = self._flow.model.nodes[index].inputs
            if len(inputs) != 1 or not inputs[0] or inputs[0].producer < 0:
                break
            if self.meanings[index].shape_slots or self.meanings[index].reads_shape:
                return False
            index = inputs[0].producer
        if not self.is_stored(index):
            return False
        shape = self._flow.constants.shape(self._flow.model.nodes[index].outputs[0])
        return shape is not None and all(size == 1 for size in shape)

    def is_known(self, index: int) -> bool:
        node = self._flow.model.nodes[index]
        if node.kind != "op" or node.calls or (not node.domain and self.meanings[index] != _UNDESCRIBED):
            return True
        return self._flow.format.operators(node.domain).standing(node.op, node.domain) == "known"

    def _see_through_calls(self, graph: int) -> None:
        model = self._flow.model
        for index in model.graphs[graph].nodes:
            calls = model.nodes[index].calls
            if len(calls) == 1 and calls[0].role == "function":
                if (callee := calls[0].graph) not in self.moving:
                    self.moving[callee] = self._move(callee)
                self.meanings[index] = self.moving[callee] or self.meanings[index]

    def _move(self, graph: int) -> Meaning | None:
        """What a call of the graph means, if its result is one of its operands, rearranged."""
        nodes = self._flow.model.nodes
        members = self._flow.model.graphs[graph].nodes
        inputs = [index for index in members if nodes[index].kind == "input"]
        way = [index for index in members if nodes[index].kind == "output"]
        if len(way) != 1:
            return None
        while len(way) <= len(members) and len(operands := self.operands(way[-1])) == 1:
            way.append(source := operands[0].producer)
            if nodes[source].kind == "input":
                settings = frozenset(slot for slot, index in enumerate(inputs) if index != source)
                return Meaning("layout", "plumbing", ("X",) * len(inputs), shape_slots=settings)
            meaning = self.meanings[source]
            is_plain = meaning.category == "layout" and not meaning.reads_shape and self.is_known(source)
            # Anything else that it reads might be computed from weights.
            others = {value.producer for value in nodes[source].inputs[1:] if value and value.producer >= 0}
            if not is_plain or any(nodes[other].inputs for other in others):
                break
        return None


def _callers_first(model: Model) -> list[int]:
    callers: dict[int, set[int]] = {graph: set() for graph in range(len(model.graphs))}
    for node in model.nodes if len(callers) > 1 else ():
        for call in node.calls:
            callers[call.graph].add(node.graph)
    try:
        return list(TopologicalSorter(callers).static_order())
    except CycleError:  # what is not worked out yet is taken for data
        return list(callers)
