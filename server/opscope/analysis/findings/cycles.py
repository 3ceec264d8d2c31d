"""Cycles among operators and among functions."""

from collections.abc import Iterator

from opscope.analysis.findings.wording import counted, label, quoted
from opscope.ir import Finding, Model
from opscope.ir.topology import strong_components
from opscope.structure.flow import Flow


def find(flow: Flow) -> Iterator[Finding]:
    model = flow.model
    for cycle in () if flow.format.conventions.allows_cycles else _cycles(flow):
        name = label(model.nodes[cycle[0]])
        others = f", through {counted(len(cycle) - 1, 'other operator')}" if len(cycle) > 1 else ""
        message = f"{name} depends on its own result{others}, so it can never run."
        yield Finding("cycle", "error", message, cycle[0])
    if len(model.graphs) > 1 and not flow.format.conventions.allows_recursion:
        yield from _recursion(model)


def _cycles(flow: Flow) -> list[list[int]]:
    """Sets of nodes that all depend on each other, and not through the end of a loop."""
    if not flow.looped:
        return []
    model = flow.model
    ends = flow.format.operators().loop_ends
    before = [
        () if node.op in ends else (*flow.sources[index], *flow.looped.get(index, ()))
        for index, node in enumerate(model.nodes)
    ]
    components = strong_components(before, flow.looped)
    return [members for members in components if len(members) > 1 or members[0] in before[members[0]]]


def _recursion(model: Model) -> Iterator[Finding]:
    callers: list[dict[int, int]] = [{} for _ in model.graphs]  # by graph, then by the graph it calls
    for index, node in enumerate(model.nodes):
        for call in node.calls:
            callers[node.graph].setdefault(call.graph, index)
    for members in strong_components(callers, range(len(callers))):
        first = members[0]
        if inner := [callers[first][graph] for graph in members if graph in callers[first]]:
            message = f"The function {quoted(model.graphs[first].name)} calls itself, which is not allowed."
            yield Finding("recursive-function", "error", message, min(inner))
