"""The weights that the parameter count covers, and their bytes."""

from functools import cache

from opscope.analysis.costs.cost import Cost
from opscope.analysis.costs.storage import bits
from opscope.analysis.shapes import Shapes
from opscope.opsets.costs import assumed_dtype
from opscope.structure import Structure
from opscope.structure.flow import Flow
from opscope.structure.params import counted_weights


def weight_costs(flow: Flow, structure: Structure, shapes: Shapes) -> dict[int, Cost]:
    """By the node where each weight counts. A quantized weight counts as it is stored, not as it is used."""
    assumed = bits(assumed_dtype(flow.model.format))
    sizes: dict[int, int] = {}
    for index, stored, used, count in counted_weights(
        flow.model, flow.meanings, flow.constants, structure.noise
    ):
        # A variable's handle has no width, so what is read from it must tell.
        width = (
            bits(stored.type.dtype or shapes.of(stored).type.dtype)
            or bits(shapes.of(used).type.dtype)
            or assumed
            or 0
        )
        sizes[index] = sizes.get(index, 0) + (count * width + 7) // 8
    cost = cache(Cost)  # layers repeat
    return {
        index: cost(params, sizes.get(index, 0), unknown_weights=unknown)
        for index, (params, unknown) in enumerate(
            zip(structure.params, structure.unknown_weights, strict=True)
        )
        if params or unknown
    }
