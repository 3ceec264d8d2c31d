"""How often the operators in version 1's loops run. Those loops are cycles in one graph, not calls."""

from collections import defaultdict
from collections.abc import Callable
from functools import reduce

from opscope.ir import Model, Node, Value
from opscope.operators.shapes.sizes import UNKNOWN, Size, maximum, minimum

_MAX_CONDITIONS = 8
_MAX_IDENTITIES = 16


def rounds(model: Model, graph: int, size_of: Callable[[Value], Size]) -> dict[int, Size]:
    """By node, for those inside loops; UNKNOWN unless every loop around it counts up to a limit.

    `size_of` gives a scalar's value if that is the same in every round.
    """
    loops, outer = _loops(model, graph)
    counter = _Counter(model, size_of)
    own = {
        loop: counter.trips(model.nodes[at]) for at, loop in loops.items() if model.nodes[at].op == "LoopCond"
    }
    times: dict[str | None, Size] = {None: 1}
    for loop, around in outer.items():
        times[loop] = times[around] * own.get(loop, UNKNOWN)
    return {index: times[loop] for index, loop in loops.items() if loop is not None}


def _loops(model: Model, graph: int) -> tuple[dict[int, str | None], dict[str, str | None]]:
    """The innermost loop around each node's results, and around each loop, outer ones first."""
    nodes, members = model.nodes, model.graphs[graph].nodes
    if not any(nodes[index].op == "LoopCond" for index in members):
        return {}, {}
    readers = defaultdict(list)
    for index in members:
        sources = [value.producer for value in nodes[index].inputs if value] + list(nodes[index].controls)
        for source in sources or [-1]:
            readers[source].append(index)
    loops: dict[int, str | None] = {}
    outer: dict[str, str | None] = {}
    reached = [-1]
    for source in reached:
        for index in readers[source]:
            if index in loops:
                continue
            loop, kind = loops.get(source), nodes[index].op.removeprefix("Ref")
            if kind == "Enter":
                name = str(nodes[index].attributes.get("frame_name"))
                outer.setdefault(name, loop)
                loop = name
            elif kind == "Exit" and loop is not None:
                loop = outer[loop]
            loops[index] = loop
            reached.append(index)
    return loops, outer


class _Counter:
    def __init__(self, model: Model, size_of: Callable[[Value], Size]) -> None:
        self._nodes = model.nodes
        self._size_of = size_of

    def trips(self, loop_condition: Node) -> Size:
        tests, counts = list(loop_condition.inputs), []
        for _ in range(_MAX_CONDITIONS):
            match self._source(tests.pop() if tests else None):
                case Node(op="LogicalAnd", inputs=[_, _] as both):
                    tests += both
                case Node(op="Less" | "LessEqual" as op, inputs=[counter, Value() as limit]):
                    counts.append(self._size_of(limit) + int(op == "LessEqual") - self._start(counter))
                case _:
                    break
            if not tests:
                return maximum(reduce(minimum, counts), 0)
        return UNKNOWN

    def _start(self, counter: Value | None) -> Size:
        """The first value of a loop variable, if each round adds 1 to it."""
        merge = self._source(counter)
        if merge is None or merge.op != "Merge":
            return UNKNOWN
        match [self._source(value) for value in merge.inputs]:
            case [Node(op="Enter", inputs=[Value() as first]), Node(op="NextIteration", inputs=[following])]:
                match self._source(following):
                    case Node(op="Add" | "AddV2", inputs=[before, Value() as step]) if (
                        self._size_of(step) == 1
                    ):
                        switch = self._source(before)
                        if switch and switch.op == "Switch" and switch.inputs[:1] == merge.outputs[:1]:
                            return self._size_of(first)
        return UNKNOWN

    def _source(self, value: Value | None) -> Node | None:
        for _ in range(_MAX_IDENTITIES):
            if value is None or value.producer < 0:
                break
            node = self._nodes[value.producer]
            if node.op != "Identity" or not node.inputs:
                return node
            value = node.inputs[0]
        return None
