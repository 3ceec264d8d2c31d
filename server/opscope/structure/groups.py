"""Gathers siblings that are of one kind."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from opscope.ir.topology import connected_components, longest_paths, strong_components
from opscope.structure.caches import cached
from opscope.structure.level import Level, Members, edges_among
from opscope.structure.names import stem
from opscope.structure.parts import Part, Parts, enclose
from opscope.structure.tree import Noise

SMALLEST_GROUP = 5
MOST_TERMINALS = 10  # inputs, or outputs, that stay boxes of their own

_NOISE_NAMES: dict[int, str] = {
    Noise.PLUMBING: "plumbing",
    Noise.SHAPE: "shape arithmetic",
    Noise.QUANTIZE: "quantize pairs",
    Noise.TRAINING: "training",
}


def _buckets(keyed: Iterable[tuple[Hashable, int]], smallest: int) -> list[Members]:
    found: dict[Hashable, Members] = defaultdict(list)
    for key, position in keyed:
        found[key].append(position)
    return [members for members in found.values() if len(members) >= smallest]


def _type(maker: Parts, part: Part) -> str | None:
    model = maker.flow.model
    node = model.nodes[part.nodes[0]]
    # In a tree of names, the weights are all that there is to see.
    return None if part.origin or model.provenance == "names" else node.op or node.kind


def has_many_of_a_type(maker: Parts, parts: list[Part]) -> bool:
    if len(parts) < SMALLEST_GROUP or maker.flow.model.provenance == "names":
        return False
    counts = Counter(_type(maker, part) for part in parts if not part.origin)
    return max(counts.values(), default=0) >= SMALLEST_GROUP


def group_by_type(level: Level) -> Level:
    """Gather operators of one type that lie side by side or, if space is short, feed each other."""
    maker = level.maker

    def wrap(parts: list[Part]) -> Part:
        group = enclose(parts, "group", f"{_type(maker, parts[0])}[{len(parts)}]")
        group.settled = True
        return group

    alike = _of_one_type(level)
    for arrange in (_unconnected, _by_generation, _by_height, _by_connection):
        if not alike:
            break
        if sets := [
            found for found in arrange(level, alike) if SMALLEST_GROUP <= len(found) < len(level.parts)
        ]:
            level = level.gather(sets, wrap)
            alike = _of_one_type(level)
    return level


def _of_one_type(level: Level) -> list[Members]:
    types = [(_type(level.maker, part), level.maker.noise[part.nodes[0]]) for part in level.parts]
    return _buckets(((kind, at) for at, kind in enumerate(types) if kind[0]), SMALLEST_GROUP)


def _unconnected(level: Level, alike: list[Members]) -> list[Members]:
    """All of a type, if none reads another. Gathering then leaves out any that would close a cycle."""
    return [found for found in alike if not {*found} & {other for at in found for other in level.before[at]}]


def _by_generation(level: Level, alike: list[Members]) -> list[Members]:
    return [row for found in alike for row in _buckets(((level.generations[at], at) for at in found), 1)]


def _by_height(level: Level, alike: list[Members]) -> list[Members]:
    count = len(level.parts)
    heights = longest_paths(reversed(range(count)), level.after, [1] * count)
    return [row for found in alike for row in _buckets(((heights[at], at) for at in found), 1)]


def _by_connection(level: Level, alike: list[Members]) -> list[Members]:
    if not level.crowded:
        return []
    return [chain for found in alike for chain in connected_components(found, level.before, level.after)]


def group_hidden(level: Level, connected: bool) -> Level:
    """Gather the parts that one switch hides and that no visible part separates."""
    hidden = [position for position, visible in enumerate(level.visible) if not visible]
    sets = _buckets((((level.noise(at), level.depths[at]), at) for at in hidden), 2)
    if connected:
        sets = [piece for found in sets for piece in connected_components(found, level.before, level.after)]
    noise = level.maker.noise

    def wrap(parts: list[Part]) -> Part:
        return enclose(parts, "group", _NOISE_NAMES[max(map(noise.__getitem__, parts[0].nodes))])

    return level.gather([found for found in sets if 2 < len(found) < len(level.parts)], wrap)


def find_loops(level: Level) -> list[Members]:
    """The sets of parts that feed each other round a loop."""
    flow = level.maker.flow
    if not flow.looped:
        return []
    backward = edges_among(level.parts, level.maker.loop_sources)
    if not any(backward):
        return []
    edges = [forward + back for forward, back in zip(level.before, backward, strict=True)]
    return [found for found in strong_components(edges, range(len(edges))) if len(found) > 1]


def group_terminals(maker: Parts, terminals: list[int], name: str) -> list[Part]:
    """A graph's inputs or outputs. A key-value cache is one box. Numbered families of others may gather."""
    cache = cached(maker.flow, terminals)
    in_cache = set(cache)
    rest = [index for index in terminals if index not in in_cache]
    groups = {f"key-value cache {name.removesuffix('puts')}": cache}
    if cache or len(rest) > MOST_TERMINALS:  # beside a cache, they are the states of other layers
        nodes = maker.flow.model.nodes
        families = _buckets(((stem(nodes[index].name), index) for index in rest), 1)
        single = [index for family in families if len(family) < SMALLEST_GROUP for index in family]
        groups[name] = [index for family in families if len(family) >= SMALLEST_GROUP for index in family]
        if len(single) >= MOST_TERMINALS:
            single, groups[name] = [], rest
        rest = single
    parts = [maker.leaf(index) for index in rest]
    for title, members in groups.items():
        if members:
            parts.append(
                enclose([maker.leaf(index) for index in members], "group", f"{title}[{len(members)}]")
            )
            parts[-1].settled = True
    return parts
