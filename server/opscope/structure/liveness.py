"""Which nodes a run needs."""

from collections.abc import Iterator

from opscope.ir import Node
from opscope.opsets import validity
from opscope.structure.flow import Flow


def needed(flow: Flow) -> bytearray:
    """1 for each node that its graph's results or effects depend on."""
    model = flow.model
    nodes = model.nodes
    reached = bytearray(len(nodes))
    reach(nodes, list(_results(flow)), reached)
    unread = [index for index, is_reached in enumerate(reached) if not is_reached]
    read = {value.producer for index in unread for value in nodes[index].inputs if value}
    acting = [
        index
        for index in unread
        if index not in read and nodes[index].kind == "op" and validity.has_effect(model.format, nodes[index])
    ]
    reach(nodes, acting, reached)
    return reached


def entered(flow: Flow, is_needed: bytearray) -> list[int]:
    """The graphs that can run, each after the one that first calls it, and the main one first."""
    model = flow.model
    if len(model.graphs) < 2:
        return list(range(len(model.graphs)))
    called = {call.graph for node in model.nodes for call in node.calls}
    others = [at for at, graph in enumerate(model.graphs) if at not in called and not graph.is_function]
    found: dict[int, None] = {}
    for entry in (model.main, *others):
        graphs = [entry]
        for graph in graphs:
            if graph not in found:
                found[graph] = None
                members = filter(is_needed.__getitem__, model.graphs[graph].nodes)
                graphs += [call.graph for index in members for call in model.nodes[index].calls]
    return list(found)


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
