"""Tidies a level that the file's own scopes dominate: numbered families, and the operators between scopes."""

from collections import defaultdict

from opscope.ir.topology import connected_components, longest_paths
from opscope.structure.level import Level, Members
from opscope.structure.names import span, without_last_number
from opscope.structure.parts import Part, enclose
from opscope.structure.tree import Noise

SMALLEST_GLUE = 4

_SMALLEST_FAMILY = 3
_LAYERS_FROM = 10  # boxes; among fewer, a layer is worth seeing by itself
_BUSY_COUNT = 16
_BUSY_DEPTH = 11
_SCOPED_SHARE = 0.75


def is_mostly_scoped(parts: list[Part]) -> bool:
    scoped = sum(part.shown for part in parts if part.origin)
    return scoped >= _SCOPED_SHARE * sum(part.shown for part in parts)


def gather_families(level: Level) -> Level:
    """Gather scopes that differ and are numbered alike, `decode.0` to `decode.3`, with what joins them."""
    if not level.exceeds(_BUSY_COUNT, _BUSY_DEPTH):
        return level
    found: dict[str, Members] = defaultdict(list)
    for position, part in enumerate(level.parts):
        if part.origin == "declared" and part.layers > 1:
            found[without_last_number(part.name)].append(position)
    families = [members for members in found.values() if len(members) >= _SMALLEST_FAMILY]
    taken = {position for members in families for position in members}
    total = sum(part.shown for part in level.parts)
    sets = []
    for members in families:
        joints = _joints(level, members) - taken
        taken |= joints
        if sum(level.parts[position].shown for position in members) < _SCOPED_SHARE * total:
            sets.append(sorted([*members, *joints]))
    return level.gather(sets, _family, absorb=True)


def _joints(level: Level, members: Members) -> set[int]:
    """The single operators that one member feeds and another reads."""
    fed = {other for position in members for other in level.after[position]}
    read = {other for position in members for other in level.before[position]}
    return {
        position for position in fed & read if level.visible[position] and not level.parts[position].origin
    }


def _family(parts: list[Part]) -> Part:
    return enclose(parts, "inferred", span([part.name for part in parts if part.origin and part.layers]))


def gather_glue(level: Level) -> Level:
    """Wrap connected operators that lie loose among scopes, such as a stem or the making of a mask."""
    nodes = level.maker.flow.model.nodes
    scopes = [int(bool(part.origin and part.shown)) for part in level.parts]
    # No scope can lie between two operators that have equally many scopes before them.
    stages = longest_paths(range(len(scopes)), level.before, scopes)
    takes_layers = level.count >= _LAYERS_FROM
    loose: dict[int, Members] = defaultdict(list)
    for position, part in enumerate(level.parts):
        if part.origin or nodes[part.nodes[0]].kind != "op" or (part.layers and not takes_layers):
            continue
        if part.shown or level.noise(position) in (Noise.PLUMBING, Noise.QUANTIZE):
            loose[stages[position]].append(position)

    def is_worth_a_box(piece: Members) -> bool:
        count = sum(map(level.visible.__getitem__, piece))
        has_layer = any(level.parts[position].layers for position in piece)
        return count + has_layer >= SMALLEST_GLUE and count < level.count

    pieces = (connected_components(found, level.before, level.after) for found in loose.values())
    sets = [piece for found in pieces for piece in found if is_worth_a_box(piece)]
    return level.gather(sets, lambda parts: enclose(parts, "inferred"), absorb=True)
