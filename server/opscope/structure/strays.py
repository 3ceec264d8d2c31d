"""Moves helper operators to the scope that they serve."""

from collections.abc import Iterable

from opscope.structure.parts import Parts
from opscope.structure.tree import Noise

Path = tuple[str, ...]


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
