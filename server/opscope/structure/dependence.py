"""What each node's results depend on, and whether anything depends on them."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from opscope.ir import Call, Node, Value
from opscope.operators.name_hints import hint
from opscope.structure.constants import passed_operands
from opscope.structure.effects import Effects
from opscope.structure.flow import Flow


class Depends(IntEnum):
    STORED = 0  # on stored tensors alone, so that a runtime can work it out once
    SIZES = 1  # also on the sizes of inputs, as masks and positions do
    DATA = 2


class Dependence:
    def __init__(self, flow: Flow, effects: Effects) -> None:
        self._flow = flow
        self._meanings = effects.meanings
        # For each input of a called graph: the callers, and the slots of what they pass.
        self.passed: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.handed: set[tuple[int, int]] = set()  # those callers and slots, and a loop's first states
        self._connect_calls()
        self.on = bytearray(flow.constants.constant.translate(bytes([Depends.DATA]).ljust(256, b"\0")))
        for graph in effects.graph_order:
            self._spread(flow.orders[graph])

    def may_read_stored(self) -> list[bool]:
        """By node: whether some operand does not depend on data, or is passed by a caller."""
        producers = np.frombuffer(self.on, np.uint8) != Depends.DATA
        producers[list(self.passed)] = True
        found: list[bool] = self._flow.columns.reading(producers).tolist()
        return found

    def _connect_calls(self) -> None:
        model = self._flow.model
        if len(model.graphs) == 1:
            return
        inputs = [[i for i in graph.nodes if model.nodes[i].kind == "input"] for graph in model.graphs]
        for index, node in enumerate(model.nodes):
            states = set(self._states(node, inputs)) if node.calls else ()
            for call in node.calls:
                if call.first_operand is not None:
                    slots = range(call.first_operand, len(node.inputs))
                    for target, slot in zip(inputs[call.graph], slots, strict=False):
                        if self._meanings[index].role != "plumbing":
                            self.handed.add((index, slot))
                        if slot not in states and (value := node.inputs[slot]) and value.producer >= 0:
                            self.passed[target].append((index, slot))

    def _states(self, node: Node, inputs: list[list[int]]) -> Iterator[int]:
        """The operands that a loop replaces in each round."""
        if hint(node.op) == "loop" or "num_scan_inputs" in node.attributes:
            for call in node.calls:
                if call.first_operand is not None and call.first_result is not None:
                    returned = self._returned(call)
                    scanned = node.attributes.get("num_scan_inputs")  # a slice of each of these in turn
                    end = -scanned if type(scanned) is int else len(returned) + call.first_result
                    carried = inputs[call.graph][:end]
                    unchanged = set(returned)
                    yield from (
                        slot for slot, at in enumerate(carried, call.first_operand) if at not in unchanged
                    )

    def _returned(self, call: Call) -> list[int]:
        """The node behind each of a graph's results, seen through plumbing."""
        flow, nodes = self._flow, self._flow.model.nodes
        behind: dict[int, int] = {}
        found = []
        for index in flow.orders[call.graph]:
            first = nodes[index].inputs[0] if nodes[index].inputs else None
            source = behind.get(first.producer, first.producer) if first else -1
            if nodes[index].kind == "output":
                found.append(source)
            elif flow.meanings[index].role == "plumbing":
                behind[index] = source
        return found

    def _spread(self, order: list[int]) -> None:
        nodes, meanings, on = self._flow.model.nodes, self._meanings, self.on
        data = int(Depends.DATA)
        for index in order:
            node, meaning = nodes[index], meanings[index]
            operands: list[Value | None] | list[Value] = node.inputs
            if meaning.reads_shape:
                on[index] = Depends.SIZES
                continue
            if not operands:
                if index in self.passed:
                    given = [nodes[caller].inputs[slot] for caller, slot in self.passed[index]]
                    on[index] = max(on[value.producer] for value in given if value)
                elif meaning.carries_constant and not node.calls:  # such as a range given by attributes
                    on[index] = Depends.STORED
                continue
            if meaning.forwards is not None:
                is_switch = meaning.steers and "condition" in meaning.slots
                operands = operands[:1] if is_switch else passed_operands(node, meaning)
            elif (first := operands[0]) is not None and on[first.producer] == data and first.producer >= 0:
                continue  # as most do, it sees data
            found = 0
            if meaning.slots[1:] == ("like",):  # it takes a type or a shape from that operand, and no values
                operands, found = operands[:1], Depends.SIZES
            for value in operands:
                if value is not None:
                    source = data if value.producer < 0 else on[value.producer]
                    if source > found and (found := source) == data:
                        break
            else:
                calls = node.calls and meaning.role != "plumbing"
                if not (calls or meaning.role == "input" or hint(node.op) == "random"):
                    on[index] = found
