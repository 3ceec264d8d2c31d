"""The bytes of the weights that the parameter count covers."""

from opscope.analysis.costs.storage import bits
from opscope.analysis.shapes import Shapes
from opscope.opsets.costs import assumed_dtype
from opscope.structure import Structure
from opscope.structure.flow import Flow


def weight_bytes(flow: Flow, structure: Structure, shapes: Shapes) -> dict[int, int]:
    """By the node where each weight's parameters count. A quantized weight counts as it is stored."""
    found: dict[int, int] = {}
    for index, params in enumerate(structure.params):
        if params:
            node = flow.model.nodes[index]
            dtypes = (shapes.of(flow.constants.stored.get(v, v)).type.dtype for v in node.inputs[1:] if v)
            found[index] = params * (bits(next(dtypes, None) or assumed_dtype(flow.model.format)) or 0) // 8
    return found
