"""Which nodes a run needs."""

import re
from collections import defaultdict
from collections.abc import Iterator

from opscope.ir import Model, Node
from opscope.structure.flow import Flow

_EFFECTS = re.compile(
    r"assign|write|print|assert|summary|send|import|enqueue|scatter_?update|_\.", re.IGNORECASE
)


def needed(flow: Flow) -> bytearray:
    """1 for each node that its graph's results or effects depend on."""
    return _needed_without_a_walk(flow) or _needed(flow)[0]


def _needed_without_a_walk(flow: Flow) -> bytearray | None:
    """In one graph without a cycle, every operator leads to an output if each has a reader."""
    nodes, readers = flow.model.nodes, flow.readers
    if len(flow.model.graphs) != 1 or flow.looped:
        return None
    for index in flow.constants.carriers:  # rows that wait for each other are no part of `looped`
        if flow.meanings[index].forwards is not None and len(nodes[index].inputs) > 1:
            return None
    reached = bytearray(b"\1") * len(nodes)
    has_result = False
    for index in [index for index in flow.orders[0] if not readers[index]]:
        node = nodes[index]
        if node.kind == "output":
            has_result = has_result or bool(sources(node))
        elif node.kind == "op" or sources(node):
            return None
        else:
            reached[index] = 0
    return reached if has_result else None


def _needed(flow: Flow) -> tuple[bytearray, list[int]]:
    """With those results and effects."""
    model = flow.model
    nodes = model.nodes
    reached = bytearray(len(nodes))
    results = list(_results(flow))
    reach(nodes, results[:], reached)
    unread = [index for index, is_reached in enumerate(reached) if not is_reached]
    read = {value.producer for index in unread for value in nodes[index].inputs if value}
    acting = [
        index
        for index in unread
        if index not in read and nodes[index].kind == "op" and _has_effect(flow, nodes[index])
    ]
    reach(nodes, acting[:], reached)
    return reached, results + acting


class Liveness:
    """Across calls. What only feeds a dead branch, or an operand that a function ignores, is dead too."""

    def __init__(self, flow: Flow) -> None:
        self._model = model = flow.model
        self.is_needed, ends = _needed(flow) if len(model.graphs) > 1 else (needed(flow), [])
        self.is_live = self.is_needed
        self.graphs = dict.fromkeys(range(len(model.graphs)))  # those that can run, callers first
        if len(model.graphs) > 1:
            self._ends: dict[int, list[int]] = defaultdict(list)
            for index in ends:
                self._ends[model.nodes[index].graph].append(index)
            self._ports: dict[tuple[int, str], list[int]] = defaultdict(list)
            for index, node in enumerate(model.nodes):
                if node.kind in ("input", "output"):
                    self._ports[node.graph, node.kind].append(index)
            self._callers: dict[int, list[Node]] = defaultdict(list)
            self.is_live = bytearray(len(model.nodes))
            self._reach([index for graph in _entries(model) for index in self._enter(graph, True)])
            self.graphs = _callers_first(model, self.is_live)

    def runs(self) -> bytearray:
        """The live nodes, and in a graph that nothing enters those that would run if it were."""
        found = bytearray(self.is_live)
        for at, graph in enumerate(self._model.graphs):
            for index in () if at in self.graphs else graph.nodes:
                found[index] = self.is_needed[index]
        return found

    def _enter(self, graph: int, returns_all: bool) -> list[int]:
        ends = self._ends.pop(graph, [])
        if not returns_all:
            self._ends[graph] = [index for index in ends if self._model.nodes[index].kind == "output"]
            return [index for index in ends if self._model.nodes[index].kind != "output"]
        return ends

    def _function(self, node: Node) -> int | None:
        """The graph that it calls, if operands and results correspond one to one."""
        if len(node.calls) != 1 or (call := node.calls[0]).role != "function":
            return None
        inputs, outputs = (self._ports[call.graph, kind] for kind in ("input", "output"))
        fits = len(node.inputs) <= len(inputs) and len(node.outputs) <= len(outputs)
        return call.graph if fits and call.first_operand == call.first_result == 0 else None

    def _reach(self, waiting: list[int]) -> None:
        nodes, is_live = self._model.nodes, self.is_live
        for index in waiting:
            if is_live[index]:
                continue
            is_live[index] = 1
            node = nodes[index]
            operands = node.inputs
            if node.kind == "input":
                callers = self._callers[node.graph]
                operands = [value for at in callers for value in at.inputs[node.ordinal : node.ordinal + 1]]
            elif node.calls and (graph := self._function(node)) is not None:
                if not self._callers[graph]:
                    waiting += self._enter(graph, False)
                self._callers[graph].append(node)
                if not self._ports[node.graph, "output"]:  # any result may be meant
                    waiting += self._ports[graph, "output"]
                pairs = zip(node.inputs, self._ports[graph, "input"], strict=False)
                operands = [value for value, target in pairs if is_live[target]]
            else:
                for call in node.calls:
                    waiting += self._enter(call.graph, True)
            waiting += node.controls
            for value in operands:
                if value is not None and (source := value.producer) >= 0:
                    waiting.append(source)
                    if nodes[source].calls and (graph := self._function(nodes[source])) is not None:
                        waiting.append(self._ports[graph, "output"][value.port])


def _entries(model: Model) -> list[int]:
    called = {call.graph for node in model.nodes for call in node.calls}
    others = [at for at, graph in enumerate(model.graphs) if at not in called and not graph.is_function]
    return [model.main, *others]


def _callers_first(model: Model, is_live: bytearray) -> dict[int, None]:
    """The graphs that can run, each after the one that first calls it, and the main one first."""
    found: dict[int, None] = {}
    for entry in _entries(model):
        graphs = [entry]
        for graph in graphs:
            if graph not in found:
                found[graph] = None
                members = filter(is_live.__getitem__, model.graphs[graph].nodes)
                graphs += [call.graph for index in members for call in model.nodes[index].calls]
    return found


def _results(flow: Flow) -> Iterator[int]:
    """Outputs and training steps. Where a graph does not say what it returns, any may be meant."""
    model = flow.model
    nodes = model.nodes
    for graph in model.graphs:
        outputs = [index for index in graph.nodes if nodes[index].kind == "output"]
        operators = [index for index in graph.nodes if nodes[index].kind == "op"]
        if any(sources(nodes[index]) for index in outputs):
            yield from outputs
            yield from [index for index in operators if flow.meanings[index].trains]
        elif outputs or not any(computes(flow, index) for index in operators):
            yield from graph.nodes  # if every output dangles, that is the one fault
        else:
            yield from (index for index in operators if flow.meanings[index].role != "constant")


def sources(node: Node) -> list[int]:
    return [*(value.producer for value in node.inputs if value and value.producer >= 0), *node.controls]


def reach(nodes: list[Node], starts: list[int], reached: bytearray) -> list[int]:
    """Mark and return `starts` and all that they depend on, as far as it is not marked yet."""
    for index in starts:
        reached[index] = 1
    for index in starts:
        node = nodes[index]
        for value in node.inputs:
            if value is not None and (source := value.producer) >= 0 and not reached[source]:
                reached[source] = 1
                starts.append(source)
        for source in node.controls:
            if not reached[source]:
                reached[source] = 1
                starts.append(source)
    return starts


def computes(flow: Flow, index: int) -> bool:
    meaning = flow.meanings[index]
    if flow.model.nodes[index].kind != "op":
        return False
    if meaning.category == "control" and not flow.model.nodes[index].calls:  # such as a loop counter's exit
        return False
    return meaning.role == "compute" and not flow.constants.constant[index]


def _has_effect(flow: Flow, node: Node) -> bool:
    """Whether an operator can be of use although nothing reads its results."""
    may_act = flow.format.conventions.has_effects and (node.calls or _EFFECTS.search(node.op))
    return bool(may_act or not node.outputs)
