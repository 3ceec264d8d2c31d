"""Finds the inputs and outputs that are a key-value cache."""

import re

from opscope.structure.flow import Flow
from opscope.structure.operands import is_idle

FEWEST_CACHED = 4  # tensors: the keys and values of two layers

_NAME = re.compile(
    r"(past|present)(?!.*(conv|ssm|state)).*(key|val)|^(past|present)s?[._]?\d+$|(\b|_)(k|v|kv|key|value)s?_?cache",
    re.IGNORECASE,
)
_MOST_READERS = 10
_MOST_VISITS = 60
_PASSES_ON = ("layout", "arithmetic", "quantization")


def cached(flow: Flow, terminals: list[int]) -> list[int]:
    """Those that are named so, or that carry what attention reads from one run to the next."""
    if len(terminals) < FEWEST_CACHED:
        return []
    nodes = flow.model.nodes
    found = [index for index in terminals if _NAME.search(nodes[index].name) or _is_carried(flow, index)]
    return found if len(found) >= FEWEST_CACHED else []


def _is_carried(flow: Flow, terminal: int) -> bool:
    is_output = flow.model.nodes[terminal].kind == "output"
    joins = (flow.feeders if is_output else flow.readers)[terminal]
    if not is_output:
        joins = [past for join in joins for past in (flow.readers[join] if is_idle(flow, join) else (join,))]
    return any(_extends_cache(flow, join, terminal) for join in joins[:_MOST_READERS])


def _extends_cache(flow: Flow, index: int, terminal: int) -> bool:
    """Whether an operator appends to an input, returns the result, and attention reads it."""
    nodes, meaning = flow.model.nodes, flow.meanings[index]
    node = nodes[index]
    if meaning.category == "attention":
        fused = flow.format.operators(node.domain).fused_cache(node)
        if fused is None:
            return False
        if nodes[terminal].kind == "output":
            return any(value and value.port > 0 for value in nodes[terminal].inputs)
        return any(
            value and value.producer == terminal for at, value in enumerate(node.inputs) if at in fused.slots
        )
    first = flow.feeders[index][0] if flow.feeders[index] else index
    if is_idle(flow, first) and flow.feeders[first]:
        first = flow.feeders[first][0]
    return (
        (meaning.concatenates or meaning.operation == "scatter")
        and flow.meanings[first].role == "input"
        and (terminal == first or nodes[terminal].kind == "output")
        and any(nodes[reader].kind == "output" for reader in flow.readers[index])
        and _is_attended(flow, index)
    )


def _is_attended(flow: Flow, start: int) -> bool:
    """Whether it reaches attention, or a product of two computed tensors, with no layer between."""
    found = [start]
    for index in found:
        for reader in flow.readers[index]:
            meaning = flow.meanings[reader]
            if meaning.category == "attention" or (
                meaning.category == "linear" and len(flow.feeders[reader]) > 1
            ):
                return True
            if meaning.category in _PASSES_ON and not meaning.reads_shape and len(found) < _MOST_VISITS:
                found.append(reader)
    return False
