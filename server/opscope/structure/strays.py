"""Moves helper operators to the scope that they serve."""

from collections.abc import Iterable

from opscope.structure.parts import Parts
from opscope.structure.tree import Noise

Path = tuple[str, ...]

_READS_DATA = (Noise.NONE, Noise.PLUMBING, Noise.QUANTIZE)
_DIGITS = "0123456789"
_LONGEST_PREPARATION = 200  # operators


def common_path(paths: Iterable[Path]) -> Path:
    distinct = set(paths)
    first, last = min(distinct), max(distinct)
    length = len(first)
    while first[:length] != last[:length]:
        length -= 1
    return first[:length]


def place_strays(maker: Parts, order: list[int], static: list[int]) -> None:
    """Rewrite the paths of one graph's unscoped helpers, and of helpers that several scopes share."""
    flow, noise, paths = maker.flow, maker.noise, maker.paths
    known = set(static)
    helpers = [
        index
        for index in order
        if (noise[index] or index in known)
        and noise[index] != Noise.TRAINING
        and flow.model.nodes[index].kind == "op"
    ]
    for index in helpers:
        # A quantize pair belongs with the operator whose result it rounds.
        if noise[index] == Noise.QUANTIZE and not paths[index] and flow.feeders[index]:
            paths[index] = paths[flow.feeders[index][0]]

    moved: set[int] = set()
    for index in reversed(helpers):
        own = paths[index]
        readers = [reader for reader in flow.readers[index] if noise[reader] != Noise.TRAINING]
        if not readers:
            continue
        served = common_path(map(paths.__getitem__, readers))
        if not own:
            paths[index] = served
        elif index in known and served[: len(own)] != own:
            branch = own[: len(served) + 1]
            shared = any(paths[reader][: len(branch)] == branch for reader in readers)
            if noise[index] == Noise.SHAPE or shared or not moved.isdisjoint(readers):
                paths[index] = served
                moved.add(index)
    _lift_common_work(maker, order)


def _lift_common_work(maker: Parts, order: list[int]) -> None:
    """Move what one layer prepares for its siblings, such as their mask, out of it."""
    flow, paths = maker.flow, maker.paths
    readers = flow.readers
    for index in [index for index in order if len(readers[index]) > 1 and paths[index]]:
        own, found = paths[index], readers[index]
        if not _part_at_a_number(paths[found[0]], paths[found[-1]]) and (
            len(found) < 4 or not _part_at_a_number(paths[found[0]], paths[found[len(found) // 2]])
        ):
            continue
        if maker.noise[index] > Noise.PLUMBING:
            continue
        places = {paths[reader] for reader in readers[index] if maker.noise[reader] in _READS_DATA}
        depth = len(common_path([own, *places]))
        if depth == len(own) or not own[depth][-1:].isdigit():
            continue
        family = own[depth].rstrip(_DIGITS)
        names = {place[depth] for place in places if len(place) > depth}
        siblings = sum(name != own[depth] and name.rstrip(_DIGITS) == family for name in names)
        # The stream itself may pass from one layer to the next, but to no more.
        if siblings > 1 or (siblings and own[depth] in names and _is_aside(maker, index, own[: depth + 1])):
            for lifted in _preparation(maker, index, own[: depth + 1]):
                paths[lifted] = own[:depth]


def _part_at_a_number(first: Path, second: Path) -> bool:
    """A quick look for two readers in numbered siblings."""
    for name, other in zip(first, second, strict=False):
        if name != other:
            return name[-1:].isdigit() and other[-1:].isdigit()
    return False


def _family(path: Path) -> Path:
    return (*path[:-1], path[-1].rstrip(_DIGITS)) if path else ()


def _is_aside(maker: Parts, index: int, scope: Path) -> bool:
    """Whether no weights are behind it, and it is not the stream, which a norm or a layer would read."""
    flow = maker.flow
    return maker.sides.history(index) is not None and not any(
        flow.meanings[reader].category == "normalization" or maker.identity.kins[reader]
        for reader in flow.readers[index]
        if maker.paths[reader][: len(scope)] == scope
    )


def _preparation(maker: Parts, last: int, scope: Path) -> list[int]:
    """A node and all behind it in a scope. Nothing if that takes in a layer, or starts from a sibling."""
    flow, paths, depth = maker.flow, maker.paths, len(scope)
    found, seen = [last], {last}
    for index in found:
        if (maker.layers[index] and index not in maker.static) or len(found) > _LONGEST_PREPARATION:
            return []
        for source in flow.sources[index]:
            path = paths[source][:depth]
            if path == scope and source not in seen:
                seen.add(source)
                found.append(source)
            elif path != scope and _family(path) == _family(scope) and maker.sides.history(source) is None:
                return []
    return found
