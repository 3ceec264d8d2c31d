"""The nodes that a format is asked to write: a whole model, or one part with the graphs that it calls."""

from collections.abc import Iterable, Iterator

from opscope.analysis import Analysis, costs
from opscope.bundle.documents.graph_json import main_first
from opscope.export.parts import Part
from opscope.formats.record import Excerpt
from opscope.ir import Model, Node, Value


def of(model: Model, analysis: Analysis, part: Part | None) -> Excerpt:
    def counts(index: int) -> tuple[str, str]:
        cost = analysis.costs.of(index)
        macs = costs.formula(cost.macs) or costs.number(cost.macs)
        return _count(cost.params, cost.unknown_weights), _count(macs, cost.uncounted)

    graphs = main_first(model.main, len(model.graphs))
    if part:
        nodes, borders = _nodes_of(model, part)
    else:
        nodes, borders = [node for graph in graphs for node in model.graphs[graph].nodes], ([], [])
    listed: list[tuple[int | None, Node]] = [(None, node) for node in borders[0]]
    listed += [(index, model.nodes[index]) for index in nodes]
    listed += [(None, node) for node in borders[1]]
    return Excerpt(model, graphs, listed, lambda value: analysis.shapes.of(value)[0], counts)


def _count(size: int | str | None, left_out: int) -> str:
    """A plus marks a sum that leaves something out."""
    if size is None or (left_out and not size):
        return "?"
    return f"{size}{'+' * bool(left_out)}" if size else ""


def _nodes_of(model: Model, part: Part) -> tuple[list[int], tuple[list[Node], list[Node]]]:
    """With inputs and outputs that stand for the tensors which cross its border."""
    nodes = part.nodes()
    graphs = {part.graph}
    for index in nodes:
        for call in model.nodes[index].calls:
            if call.graph not in graphs:
                graphs.add(call.graph)
                nodes += model.graphs[call.graph].nodes
    inside = set(nodes)
    outside = (index for index in range(len(model.nodes)) if index not in inside)
    inputs = [
        Node("weight" if value.data else "input", value.name, outputs=[value], graph=part.graph)
        for value in _operands(model, nodes)
        if value.producer not in inside
    ]
    outputs = [
        Node("output", value.name, inputs=[value], graph=part.graph)
        for value in _operands(model, outside)
        if value.producer in inside and model.nodes[value.producer].graph == part.graph
    ]
    return nodes, (inputs, outputs)


def _operands(model: Model, nodes: Iterable[int]) -> Iterator[Value]:
    operands = (value for index in nodes for value in model.nodes[index].inputs)
    return iter(dict.fromkeys(value for value in operands if value and value.producer >= 0))
