"""Gives every model a small, meaningful tree of scopes. docs/structure-passes.md describes the passes."""

from opscope.ir import Model
from opscope.structure.arrange import arrange
from opscope.structure.declared import DeclaredTrees
from opscope.structure.finish import Finisher
from opscope.structure.flow import Flow
from opscope.structure.noise import find_static, mark_noise
from opscope.structure.parts import Parts
from opscope.structure.regroup import Regrouper
from opscope.structure.stages import note_stages
from opscope.structure.stored import take_stock
from opscope.structure.strays import place_strays
from opscope.structure.tree import Noise, Origin, Scope, Stored, Structure
from opscope.structure.variant_labels import label_by_blocks

__all__ = ["Noise", "Origin", "Scope", "Stored", "Structure", "build"]


def build(model: Model, described: int | None = None) -> Structure:
    """With `described`, titles count only so many nodes, in any scope that has one of those."""
    flow = Flow(model)
    statics = [find_static(flow, order) for order in flow.orders]
    noise = bytearray(len(model.nodes))
    for order, static in zip(flow.orders, statics, strict=True):
        mark_noise(flow, order, static, noise)

    maker = Parts(flow, noise, {index for static in statics for index in static})
    regrouper = Regrouper(maker)
    finisher = Finisher(
        maker, regrouper.recogniser.wiring.small, len(model.nodes) if described is None else described
    )
    full = []
    for graph, (order, static) in enumerate(zip(flow.orders, statics, strict=True)):
        place_strays(maker, order, static)
        full.append(finisher.tree(graph, arrange(maker, regrouper, order)))
        note_stages(maker, full[-1])
        label_by_blocks(full[-1])
    regrouper.recogniser.wiring.forget()

    stored = take_stock(flow, noise)
    return Structure(flow.constants.folded, noise, stored, full, DeclaredTrees(model), flow.columns)
