"""Tied parameters, which an exported program lists once for each of their names."""

from collections import Counter
from math import prod

from msgspec.structs import replace

from opscope.formats.pt2 import arguments, schema
from opscope.ir import Node, TensorType


def find(weights: list[Node], payloads: dict[str, schema.Payload], graph: schema.Graph) -> dict[Node, Node]:
    """For each further name of a weight, the weight. `payloads` are those that hold values.

    Views that see the same bytes in another shape stay apart, and are marked as stored once.
    """
    tied: dict[Node, Node] = {}
    by_view: dict[str, Node] = {}
    for node in weights:
        if payload := payloads.get(node.name):
            if (first := by_view.setdefault(repr(payload), node)) is not node:
                tied[node] = first
            elif (value := node.outputs[0]).data:
                offset = (payload.tensor_meta or {}).get("storage_offset")
                place = f"{payload.path_name} {offset} {_elements(value.type)}"
                value.data = replace(value.data, storage=place)
    return tied | _by_reads([node for node in weights if node.name not in payloads], graph)


def _by_reads(weights: list[Node], graph: schema.Graph) -> dict[Node, Node]:
    """With no values to go by. Export reads a tied parameter under its last name, and leaves the others."""
    parameters = [node for node in weights if (data := node.outputs[0].data) and data.purpose == "parameter"]
    if not parameters:
        return {}
    operands = [given.arg for node in graph.nodes for given in node.inputs] + graph.outputs
    reads = Counter(name for operand in operands for name in arguments.names(operand))
    tied: dict[Node, Node] = {}
    unread: dict[tuple[TensorType, str], list[Node]] = {}
    for node in parameters:
        [value] = node.outputs
        alike = unread.setdefault((value.type, node.name.rpartition(".")[2]), [])
        if not reads[value.name]:
            alike.append(node)
        elif alike and reads[value.name] > 1:
            first, *others = alike
            tied |= dict.fromkeys([*others, node], first)
            alike.clear()
    return tied


def _elements(type: TensorType) -> int:
    return prod(size if isinstance(size, int) else -1 for size in type.shape or ())
