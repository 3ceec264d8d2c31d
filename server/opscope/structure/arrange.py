"""Runs the passes over each scope of a graph, from the root down."""

from opscope.structure import blocks, glue, groups, layers, scopes
from opscope.structure.bands import cut_bands
from opscope.structure.level import READABLE_COUNT, READABLE_DEPTH, Level
from opscope.structure.parts import Part, Parts, enclose
from opscope.structure.regions import Regions
from opscope.structure.regroup import Regrouper
from opscope.structure.repeats import has_lookalikes, stack_repeats
from opscope.structure.tree import Noise

ROOT_LIMIT = 60
SCOPE_LIMIT = 100

_BANDED_COUNT = 48  # visible boxes; bands hide names, so they start later than the other passes
_BANDED_DEPTH = 32
_TIDY_COUNT = 32  # boxes, hidden or not, from which the hidden ones are gathered
_TANGLED_COUNT = 500
_VAST_COUNT = 4000
_MOTIF_ROUNDS = 3
_RECOVERED_DEPTH = 14  # blocks are taller than operators, so fewer fit on a screen
_DEEPEST_RECOVERY = 32


def arrange(maker: Parts, regrouper: Regrouper, order: list[int]) -> Part:
    """The tree over one graph's drawn nodes."""
    flow = maker.flow
    inputs = [
        index
        for index in order
        if flow.meanings[index].role == "input"
        and not flow.sources[index]
        and index not in flow.looped
        and not (maker.noise[index] == Noise.TRAINING and maker.paths[index])
    ]
    outputs = [
        index for index in order if flow.model.nodes[index].kind == "output" and not flow.readers[index]
    ]
    terminals = {*inputs, *outputs}
    first = groups.group_terminals(maker, inputs, "inputs")
    last = groups.group_terminals(maker, outputs, "outputs")

    root = maker.declared([index for index in order if index not in terminals], ())
    limit = ROOT_LIMIT - len(first) - len(last)
    middle = _arrange_scope(maker, regrouper, root, scopes.split(maker, root), limit, 0)
    root.parts = [*first, *middle, *last]

    pending = [(part, 1) for part in root.parts]
    while pending:
        part, depth = pending.pop()
        if part.origin is None:
            continue
        if part.origin == "declared" and not part.parts:
            scopes.merge_chain(maker, part)
        if part.twin is None:
            if part.origin != "repeat":
                children = part.parts or scopes.split(maker, part)
                part.parts = _arrange_scope(maker, regrouper, part, children, SCOPE_LIMIT, depth)
            pending += [(child, depth + 1) for child in part.parts]
    return root


def _arrange_scope(
    maker: Parts, regrouper: Regrouper, scope: Part, parts: list[Part], limit: int, depth: int
) -> list[Part]:
    """Blocks are recognised first, unless there is so much that stacking first saves most of that work."""
    is_vast = len(parts) > _VAST_COUNT and not scope.blocks and not scope.settled
    if not is_vast:
        parts = regrouper.regroup(scope, parts, depth == 0)
    settled = scope.settled or (depth > _DEEPEST_RECOVERY and scope.origin != "declared")
    scope.parts = parts = _arrange_level(maker, parts, limit, settled)
    return regrouper.regroup(scope, parts, depth == 0) if is_vast else parts


def _arrange_level(maker: Parts, parts: list[Part], limit: int, settled: bool) -> list[Part]:
    if len(parts) <= READABLE_DEPTH and (settled or not _may_simplify(maker, parts)):
        return parts
    level = Level(maker, parts)
    loops = groups.find_loops(level)
    if loops and len(loops[0]) < len(parts):
        # A scope that took in only some of a loop would put its other members on a cycle.
        if not level.crowded and len(parts) <= limit:
            return level.parts
        level = level.gather(loops, lambda members: enclose(members, "inferred", "loop"))
    if not settled:
        level = _simplify(level)
    if len(level.parts) > _TIDY_COUNT and level.count:
        level = groups.group_hidden(level, connected=True)
    if len(level.parts) > limit and level.count:
        level = groups.group_hidden(level, connected=False)
    if len(level.parts) > limit or level.exceeds(_BANDED_COUNT, _BANDED_DEPTH):
        return cut_bands(level, limit)
    return level.parts


def _may_simplify(maker: Parts, parts: list[Part]) -> bool:
    """A quick look that spares most small scopes the passes."""
    return (
        has_lookalikes(parts)
        or groups.has_many_of_a_type(maker, parts)
        or (len(parts) > glue.SMALLEST_GLUE and glue.is_mostly_scoped(parts))
    )


def _simplify(level: Level) -> Level:
    """Cuts find the layers of any network. Where they leave an attention unstacked, blocks tell."""
    level = stack_repeats(level)
    simpler = _by_outline(level)
    if layers.leaves_attention_out(level, simpler) and (layered := layers.gather_layers(level)) is not level:
        return _by_outline(stack_repeats(layered))
    return simpler


def _by_outline(level: Level) -> Level:
    if glue.is_mostly_scoped(level.parts):
        level = glue.gather_families(level)
        # Where this is not enough, the loose operators are likely the joins of blocks yet to be found.
        if not (tidied := glue.gather_glue(groups.group_by_type(level))).crowded:
            return tidied
    is_long = False
    if level.crowded:
        regions = Regions(level)
        level = _recover(regions)
        if regions.tangled and level.count > _TANGLED_COUNT:
            return groups.group_by_type(level)  # the passes below would only peel it again
        is_long = level.exceeds(READABLE_COUNT, _RECOVERED_DEPTH)
    level = groups.group_by_type(level)
    for _ in range(_MOTIF_ROUNDS):
        if not (is_long or level.crowded) or (fewer := blocks.gather_similar(level)) is level:
            break
        level, is_long = stack_repeats(fewer), False
    if level.crowded:
        level = stack_repeats(blocks.gather_branches(level))
    return level


def _recover(regions: Regions) -> Level:
    """Blocks between single cuts or, where that leaves much more to read, the steps of an unrolled loop."""
    level = regions.level
    cut = stack_repeats(blocks.recover_blocks(regions))
    if cut.crowded and (steps := blocks.gather_steps(level)) is not level:
        stacked = stack_repeats(steps)
        if len(stacked.parts) < len(steps.parts) and 2 * stacked.count < cut.count:
            return stacked
    return cut
