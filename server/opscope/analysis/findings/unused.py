"""Operators, weights and inputs that no result depends on."""

from collections.abc import Iterator
from math import prod

from opscope.analysis.findings.wording import counted, label
from opscope.ir import Finding, Model, Node
from opscope.opsets import validity
from opscope.structure.flow import Flow


def find(flow: Flow) -> Iterator[Finding]:
    """Only the end of each dead branch is reported, since all that feeds it is dead because of it."""
    model = flow.model
    nodes = model.nodes
    reached, dead = _live_and_dead(flow)
    read = {source for index in dead for source in _sources(nodes[index])}
    redefined = _redefined_names(flow)
    for index in dead:
        node, meaning = nodes[index], flow.meanings[index]
        if index in read or any(value.name in redefined for value in node.outputs):
            continue
        behind = _reach(nodes, [index], reached)
        if meaning.role == "input":
            if node.graph == model.main:  # a called graph's inputs are fixed by its caller
                yield Finding("unused-input", "warning", f"Nothing reads the input {label(node)}.", index)
        elif flow.constants.constant[index]:
            if any(_is_sizeable(nodes[source]) for source in behind):
                yield Finding("unused-weight", "warning", f"Nothing reads the weight {label(node)}.", index)
        elif computing := sum(_computes(flow, source) for source in behind):
            others = computing - _computes(flow, index)
            before = "operator" if others == 1 else counted(others, "operator")
            tail = f", or on the {before} before it" if others else ""
            message = f"No output of the graph depends on {label(node)}{tail}."
            yield Finding("dead-operator", "warning", message, index)


def dead_nodes(flow: Flow) -> list[int]:
    return _live_and_dead(flow)[1]


def _live_and_dead(flow: Flow) -> tuple[bytearray, list[int]]:
    nodes = flow.model.nodes
    reached = bytearray(len(nodes))
    _reach(nodes, list(_needed(flow)), reached)
    unread = [index for index, is_reached in enumerate(reached) if not is_reached]
    _reach(nodes, _with_effects(flow.model, unread), reached)
    return reached, [index for index in unread if not reached[index]]


def _needed(flow: Flow) -> Iterator[int]:
    """Outputs and training steps. Where a graph does not say what it returns, any may be meant."""
    model = flow.model
    nodes = model.nodes
    for graph in model.graphs:
        outputs = [index for index in graph.nodes if nodes[index].kind == "output"]
        operators = [index for index in graph.nodes if nodes[index].kind == "op"]
        if any(_sources(nodes[index]) for index in outputs):
            yield from outputs
            yield from [index for index in operators if flow.meanings[index].trains]
        elif outputs or not any(_computes(flow, index) for index in operators):
            yield from graph.nodes  # if every output dangles, that is the one fault
        else:
            yield from (index for index in operators if flow.meanings[index].role != "constant")


def _with_effects(model: Model, unread: list[int]) -> list[int]:
    """Of the nodes that no output needs, the ends that act, as an assignment or an assertion does."""
    nodes = model.nodes
    read = {value.producer for index in unread for value in nodes[index].inputs if value}
    return [
        index
        for index in unread
        if index not in read and nodes[index].kind == "op" and validity.has_effect(model.format, nodes[index])
    ]


def _sources(node: Node) -> list[int]:
    return [*(value.producer for value in node.inputs if value and value.producer >= 0), *node.controls]


def _reach(nodes: list[Node], starts: list[int], reached: bytearray) -> list[int]:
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


def _redefined_names(flow: Flow) -> set[str]:
    """Of two nodes with one name only one is read, and the reader has said so."""
    model = flow.model
    clashes = [
        finding.node for finding in model.findings if finding.code in ("duplicate-output", "duplicate-name")
    ]
    return {value.name for index in clashes if index is not None for value in model.nodes[index].outputs}


def _computes(flow: Flow, index: int) -> bool:
    meaning = flow.meanings[index]
    if flow.model.nodes[index].kind != "op":
        return False
    if meaning.category == "control" and not flow.model.nodes[index].calls:  # such as a loop counter's exit
        return False
    return meaning.role == "compute" and not flow.constants.constant[index]


def _is_sizeable(node: Node) -> bool:
    """Exporters leave stray scalars and shapes behind, and those are not weights."""
    if node.inputs:
        return False
    if node.kind == "weight":
        return True
    return any(
        "float" in (value.type.dtype or "") and prod(size for size in shape if isinstance(size, int)) > 1
        for value in node.outputs
        if (shape := value.type.shape)
    )
