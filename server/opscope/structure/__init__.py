"""Gives every model a small, meaningful tree of scopes. docs/structure.md describes the passes."""

from opscope.ir import Model
from opscope.structure.arrange import arrange
from opscope.structure.declared import declared_tree
from opscope.structure.finish import Finisher
from opscope.structure.flow import Flow
from opscope.structure.noise import find_static, mark_noise
from opscope.structure.params import count_params
from opscope.structure.parts import Parts
from opscope.structure.strays import place_strays
from opscope.structure.tree import Noise, Origin, Scope, Structure

__all__ = ["Noise", "Origin", "Scope", "Structure", "build"]


def build(model: Model) -> Structure:
    flow = Flow(model)
    statics = [find_static(flow, order) for order in flow.orders]
    noise = bytearray(len(model.nodes))
    for order, static in zip(flow.orders, statics, strict=True):
        mark_noise(flow, order, static, noise)

    maker = Parts(flow, noise, {index for static in statics for index in static})
    finisher = Finisher(maker)
    full = []
    for graph, (order, static) in enumerate(zip(flow.orders, statics, strict=True)):
        place_strays(maker, order, static)
        full.append(finisher.tree(graph, arrange(maker, order)))

    declared = [declared_tree(model, graph) for graph in model.graphs]
    params = count_params(model, flow.meanings, flow.constants, noise)
    unknown_weights = [0] * len(model.nodes)
    for finding in model.findings:
        if finding.code == "unknown-weights" and finding.node is not None:
            unknown_weights[finding.node] = 1
    return Structure(flow.constants.folded, noise, params, full, declared, unknown_weights)
