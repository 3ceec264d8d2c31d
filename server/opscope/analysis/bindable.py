"""The symbols that a user is asked to give sizes to."""

from collections import defaultdict
from collections.abc import Mapping

from opscope.analysis.costs import Costs
from opscope.analysis.shapes import Shapes
from opscope.ir import Model
from opscope.operators.shapes import formulas, sizes
from opscope.structure.flow import Flow


def bindable(flow: Flow, shapes: Shapes, costs: Costs, dims: Mapping[str, int]) -> list[str]:
    """Symbols that only later tensors declare come last, because they often follow from the others.

    A size that is unknown only because of an error is none of them: no value of it would be true.
    """
    spoiled = _after_errors(flow, shapes)
    names = shapes.symbols + shapes.run_time_symbols(set(costs.uncounted()) - spoiled)
    if dims.keys() - names:
        names += [name for name in declared_symbols(flow.model) if name in dims]
    if all(name in dims for name in names[len(shapes.symbols) :]):
        later = sizes.symbols_in(costs.totals.macs) + sizes.symbols_in(costs.totals.activation_bytes)
        if later and spoiled:
            sound = set(declared_symbols(flow.model, spoiled))
            later = [name for name in later if name in sound]
        names += later
    return list(dict.fromkeys(names))


def declared_symbols(model: Model, left_out: set[int] | None = None) -> list[str]:
    nodes = [node for at, node in enumerate(model.nodes) if at not in left_out] if left_out else model.nodes
    shapes = dict.fromkeys(value.type.shape for node in nodes for value in node.outputs)
    declared = dict.fromkeys(dim for shape in shapes for dim in shape or () if isinstance(dim, str))
    return [name for dim in declared for name in sizes.symbols_in(formulas.parse(dim, {}))]


def _after_errors(flow: Flow, shapes: Shapes) -> set[int]:
    """The operators that cannot run, those that call their graphs, and all that follow from either."""
    todo = [f.node for f in shapes.findings if f.severity == "error" and f.node is not None]
    nodes, found = flow.model.nodes, set(todo)
    callers = defaultdict(list)
    for index, node in enumerate(nodes if todo else ()):
        for call in node.calls:
            callers[call.graph].append(index)
    for index in todo:
        following = {*flow.readers[index], *callers.pop(nodes[index].graph, ())} - found
        found |= following
        todo += following
    return found
