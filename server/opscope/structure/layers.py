"""Gathers transformer layers where the file has no scopes for them, by following the residual path."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from opscope.ir.topology import reverse
from opscope.structure.level import Level, Members, edges_among
from opscope.structure.parts import enclose

_NETWORKS = ("feed-forward", "experts")
_SHARED = ("mask", "positions")
_MOST_NEAR = 32  # parts without weights between a block and the residual path


class _Sublayer(NamedTuple):
    """Positions in the level."""

    start: int  # where its residual path begins
    end: int  # where that is added


def leaves_attention_out(level: Level, simpler: Level) -> bool:
    """Whether an attention that lay loose in a level is in no stack of its simpler form."""
    loose = {part.nodes[0] for part in level.parts if part.match and part.match.block == "attention"}
    others = (part.nodes for part in simpler.parts if part.origin != "repeat")
    return len(loose) > 1 and not all(map(loose.isdisjoint, others))


def gather_layers(level: Level) -> Level:
    """Wrap each feed-forward network with the attentions before or beside it, if that leaves none out."""
    blocks = [part.match.block if part.match else None for part in level.parts]
    attentions = [at for at, block in enumerate(blocks) if block == "attention"]
    networks = [at for at, block in enumerate(blocks) if block in _NETWORKS]
    if not 1 < len(networks) <= len(attentions):
        return level
    layers = _Paths(level).layers(attentions, networks)
    return level.gather(layers, lambda parts: enclose(parts, "inferred"), absorb=True)


class _Paths:
    def __init__(self, level: Level) -> None:
        self._level = level
        self._parts = level.parts
        self._before = edges_among(level.parts, level.maker.streams)
        self._after = reverse(self._before)

    def layers(self, attentions: Members, networks: Members) -> list[Members]:
        sublayers = {at: found for at in attentions + networks if (found := self._sublayer(at))}
        if len(sublayers) < len(attentions) + len(networks):
            return []
        by_start = {sublayers[at].start: sublayers[at] for at in attentions}
        by_end = {sublayers[at].end: sublayers[at] for at in attentions}
        layers: list[Members] = []
        taken: set[int] = set()
        for start, end in map(sublayers.__getitem__, networks):
            norms_follow = False
            if beside := by_start.get(start):
                end = max(end, beside.end)
            while not beside and (last := self._behind_norm(start, by_end)) in by_end:
                norms_follow |= any(map(self._is_norm, self._between(last, start)))
                start = by_end[last].start
            end = self._past_hidden(end)
            if norms_follow and len(onward := self._after[end]) == 1 and self._is_norm(onward[0]):
                end = self._past_hidden(onward[0])
            members = self._completed(start, end)
            if not taken.isdisjoint(members):
                return []
            taken |= members
            layers.append(sorted(members))
        return layers if taken.issuperset(attentions) else []

    def _sublayer(self, block: int) -> _Sublayer | None:
        """The first sum after it that is also reached, with no layer on the way, from what it reads."""
        read = self._light_above(self._before[block])
        end = block
        for _ in range(_MOST_NEAR):
            # Later attentions may read the position bias or the keys that this one makes.
            onward = [at for at in self._after[end] if not self._parts[at].layers]
            if len(onward) != 1:
                break
            previous, end = end, onward[0]
            if any(self._level.maker.flow.meanings[index].joins for index in self._parts[end].nodes):
                others = self._light_above(other for other in self._before[end] if other != previous)
                if common := set(read).intersection(others):
                    return _Sublayer(next(at for at in others if at in common), end)
        return None

    def _light_above(self, starts: Iterable[int]) -> Members:
        """These parts and what they are made of, nearest first and no further than a layer."""
        found = list(starts)
        for at in islice(found, _MOST_NEAR):
            if not self._parts[at].layers:
                found += islice(self._before[at], _MOST_NEAR)
        return found

    def _is_norm(self, at: int) -> bool:
        match = self._parts[at].match
        return match is not None and match.block == "norm"

    def _behind_norm(self, at: int, ends: dict[int, _Sublayer]) -> int:
        while (
            at not in ends and len(self._before[at]) == 1 and (self._is_norm(at) or not self._parts[at].shown)
        ):
            at = self._before[at][0]
        return at

    def _past_hidden(self, end: int) -> int:
        while len(onward := self._after[end]) == 1 and not self._parts[onward[0]].shown:
            end = onward[0]
        return end

    def _between(self, start: int, end: int) -> set[int]:
        """What data passes on its way from one part to another, the last included."""
        return _reached([start], self._after, start, end) & _reached([end], self._before, start + 1, end) - {
            start
        }

    def _completed(self, start: int, end: int) -> set[int]:
        """With the sizes and masks that would otherwise lie on a cycle, and what serves this layer alone."""
        level, members = self._level, self._between(start, end)
        members |= _reached(members, level.after, start, end) & _reached(members, level.before, start, end)
        pending = list(members)
        for at in pending:
            for other in self._before[at]:
                part = self._parts[other]
                if (
                    other not in members
                    and other != start
                    and not (part.layers or (part.match and part.match.block in _SHARED))
                    and members.issuperset(level.after[other])
                ):
                    members.add(other)
                    pending.append(other)
        return members


def _reached(starts: Iterable[int], edges: list[list[int]], first: int, last: int) -> set[int]:
    found = set(starts)
    pending = list(found)
    for at in pending:
        fresh = [other for other in edges[at] if first <= other <= last and other not in found]
        found.update(fresh)
        pending += fresh
    return found
