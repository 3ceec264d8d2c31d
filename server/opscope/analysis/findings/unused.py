"""Operators, weights and inputs that no result depends on."""

from collections.abc import Iterator
from math import prod

from opscope.analysis.findings.wording import counted, label
from opscope.ir import Finding, Node
from opscope.structure.flow import Flow
from opscope.structure.liveness import computes, reach, sources


def find(flow: Flow, is_needed: bytearray) -> Iterator[Finding]:
    """Only the end of each dead branch is reported, since all that feeds it is dead because of it."""
    model = flow.model
    if model.provenance != "file":  # its reader has accounted for every tensor
        return
    nodes = model.nodes
    reached = bytearray(is_needed)
    dead = [index for index, is_reached in enumerate(reached) if not is_reached]
    read = {source for index in dead for source in sources(nodes[index])}
    redefined = _redefined_names(flow)
    for index in dead:
        node, meaning = nodes[index], flow.meanings[index]
        if index in read or any(value.name in redefined for value in node.outputs):
            continue
        behind = reach(nodes, [index], reached)
        if meaning.role == "input":
            if node.graph == model.main:  # a called graph's inputs are fixed by its caller
                yield Finding("unused-input", "warning", f"Nothing reads the input {label(node)}.", index)
        elif flow.constants.constant[index]:
            if any(_is_sizeable(nodes[source]) for source in behind):
                yield Finding("unused-weight", "warning", f"Nothing reads the weight {label(node)}.", index)
        elif computing := sum(computes(flow, source) for source in behind):
            others = computing - computes(flow, index)
            before = "operator" if others == 1 else counted(others, "operator")
            tail = f", or on the {before} before it" if others else ""
            message = f"No output of the graph depends on {label(node)}{tail}."
            yield Finding("dead-operator", "warning", message, index)


def _redefined_names(flow: Flow) -> set[str]:
    """Of two nodes with one name only one is read, and the reader has said so."""
    model = flow.model
    clashes = [
        finding.node for finding in model.findings if finding.code in ("duplicate-output", "duplicate-name")
    ]
    return {value.name for index in clashes if index is not None for value in model.nodes[index].outputs}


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
