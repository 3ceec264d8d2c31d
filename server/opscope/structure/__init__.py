"""Gives every model a small, meaningful tree of scopes. docs/structure-passes.md describes the passes."""

from collections.abc import Mapping

from opscope.ir import Model
from opscope.structure.arrange import arrange
from opscope.structure.declared import DeclaredTrees
from opscope.structure.finish import Finisher
from opscope.structure.flow import Flow
from opscope.structure.noise import find_static, mark_noise
from opscope.structure.parts import Parts
from opscope.structure.regroup import Regrouper
from opscope.structure.replacements import Replacements
from opscope.structure.stages import note_stages
from opscope.structure.stored import take_stock
from opscope.structure.strays import Path, place_strays
from opscope.structure.tree import Noise, Origin, Removed, Scope, Stored, Structure
from opscope.structure.variant_labels import label_by_blocks

__all__ = ["Noise", "Origin", "Removed", "Scope", "Stored", "Structure", "build"]


def build(model: Model, paths: Mapping[int, Path] | None = None, removed: Removed | None = None) -> Structure:
    """`paths` are scopes for nodes that the file gives none. Only a comparison has `removed` nodes."""
    removed = removed or Removed(len(model.nodes), {})
    flow = Flow(model)
    statics = [find_static(flow, order) for order in flow.orders]
    noise = bytearray(len(model.nodes))
    for order, static in zip(flow.orders, statics, strict=True):
        mark_noise(flow, order, static, noise)

    maker = Parts(flow, noise, {index for static in statics for index in static})
    for index, path in (paths or {}).items():
        maker.paths[index] = path
    regrouper = Regrouper(maker, removed)
    Replacements(maker, regrouper.recogniser.wiring).place()
    finisher = Finisher(maker, regrouper.recogniser.wiring.small, removed.first)
    full = []
    for graph, (order, static) in enumerate(zip(flow.orders, statics, strict=True)):
        place_strays(maker, order, static)
        full.append(finisher.tree(graph, arrange(maker, regrouper, order)))
        note_stages(maker, full[-1])
        label_by_blocks(full[-1])
    regrouper.recogniser.wiring.forget()

    stored = take_stock(flow, noise)
    return Structure(flow.constants.folded, noise, stored, full, DeclaredTrees(model), flow.columns)
