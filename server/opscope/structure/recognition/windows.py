"""Cutting a picture into windows before attention, and putting them together after it."""

from opscope.structure.recognition.match import Match
from opscope.structure.recognition.sizes import reshaped_sizes
from opscope.structure.recognition.wiring import Wiring
from opscope.structure.tree import Facts

_MOST_NODES = 40
_RANK = 6  # batch, rows of windows, rows in one, columns of windows, columns in one, features


def around(wiring: Wiring, entry: int, exit: int) -> tuple[Match, Match, Facts] | None:
    before = _rearranging(wiring, entry, wiring.streams)
    tilings = [sizes for node in before if len(sizes := _tiling(wiring, node)) == _RANK]
    if len(tilings) != 1 or (first := wiring.reader(exit)) < 0:
        return None
    after = _rearranging(wiring, first, wiring.readers)
    if not any(len(_tiling(wiring, node)) == _RANK for node in after):
        return None
    facts: Facts = {"tiled": True}
    if (size := tilings[0][2]) and size == tilings[0][4]:
        facts["window"] = size
    if any(wiring.op(node) == "roll" or wiring.meanings[node].concatenates for node in before):
        facts["shifted"] = True
    last = max(after, key=wiring.rank.__getitem__)
    return Match("split into windows", before), Match("merge windows", after, exit=last), facts


def _tiling(wiring: Wiring, node: int) -> list[int | None]:
    return reshaped_sizes(wiring, node) if wiring.op(node) == "reshape" else []


def _rearranging(wiring: Wiring, start: int, edges: dict[int, list[int]]) -> set[int]:
    found: set[int] = set()
    pending = [start]
    for node in pending:
        if node in wiring.free and node not in found and wiring.meanings[node].category == "layout":
            found.add(node)
            pending += edges[node]
            if len(found) > _MOST_NODES:
                return set()
    return found
