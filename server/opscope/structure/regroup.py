"""Makes scopes of the recognised blocks, moving operators that the file put elsewhere."""

from collections import Counter

from opscope.structure import scopes
from opscope.structure.level import Level, Members
from opscope.structure.names import stem
from opscope.structure.parts import Part, Parts, enclose
from opscope.structure.recognition import Match, Recogniser
from opscope.structure.strays import common_path
from opscope.structure.tree import Removed

_LARGE = 12  # layers; a scope with more is no fragment of a block
_SMALLEST_LAYER = 4
_FEWEST_ALIKE = 3
_SUBLAYERS = ("attention", "feed-forward", "experts")
_ROUTES = ("top_k", "arg_max")


class Regrouper:
    """Scopes that may be members of a stack are left for later, so that only one of them is looked at."""

    def __init__(self, maker: Parts, removed: Removed) -> None:
        self._maker = maker
        self.recogniser = Recogniser(maker.flow, maker.noise, maker.static, maker.sides, removed)
        self._examined: set[int] = set()
        self._sizes: dict[Match, int] = {}

    def regroup(self, scope: Part, parts: list[Part], is_root: bool = False) -> list[Part]:
        """The scope's children, with a scope for each block among them."""
        matches = scope.blocks
        if nodes := self._unexamined(parts):
            found = self.recogniser.find(nodes)
            matches = [*matches, *found]
            if scope.origin == "declared" and not scope.parts and self._bring_home(scope, found):
                parts = scopes.split(self._maker, scope)
        if len(matches) == 1 and not (is_root or scope.match) and self._shown(matches[0]) == scope.shown:
            _mark(scope, matches[0])
            matches = scope.blocks
        return self._gather(parts, matches) if matches else parts

    def _unexamined(self, parts: list[Part]) -> list[int]:
        examined, flow = self._examined, self._maker.flow
        fresh = [
            part for part in parts if part.origin in (None, "declared") and part.nodes[0] not in examined
        ]
        if not fresh:
            return []
        alike = Counter((stem(part.name), part.layers) for part in fresh if part.layers >= _SMALLEST_LAYER)
        near = [
            part
            for part in fresh
            if part.layers < _SMALLEST_LAYER
            or (part.layers <= _LARGE and alike[stem(part.name), part.layers] < _FEWEST_ALIKE)
        ]
        nodes = [index for part in near for index in part.nodes]
        if len(near) < len(fresh) and any(flow.meanings[index].operation in _ROUTES for index in nodes):
            nodes = [index for part in fresh for index in part.nodes]  # a router's experts may be anywhere
        examined.update(nodes)
        return sorted(nodes, key=flow.rank.__getitem__)

    def _shown(self, match: Match) -> int:
        if match not in self._sizes:
            self._sizes[match] = sum(map(self._maker.shown.__getitem__, match.nodes))
        return self._sizes[match]

    def _bring_home(self, scope: Part, matches: list[Match]) -> bool:
        """Move each block's strays to the scope of its layers. Say whether that changes the children."""
        paths, depth = self._maker.paths, len(scope.path) + 1
        changed = False
        for match in matches:
            shown = filter(self._maker.shown.__getitem__, match.nodes)
            home = common_path(map(paths.__getitem__, match.core or shown))
            for index in match.nodes:
                if paths[index][: len(home)] != home or not match.core:
                    changed = changed or paths[index][:depth] != home[:depth]
                    paths[index] = home
        return changed

    def _gather(self, parts: list[Part], matches: list[Match]) -> list[Part]:
        maker = self._maker
        match_of = {index: match for match in matches for index in match.nodes}
        is_layer = self._is_layer(parts, matches)
        kept: list[Part] = []
        member_of: dict[Part, Match] = {}
        namesakes: dict[Match, Part] = {}
        pending = parts[::-1]
        while pending:
            part = pending.pop()
            if part.origin is None:
                if match := match_of.get(part.nodes[0]):
                    member_of[part] = match
                    if part.name and match.block and part.nodes == match.core and self._shown(match) == 1:
                        namesakes[match] = part
                kept.append(part)
                continue
            if match_of.keys().isdisjoint(part.nodes):
                kept.append(part)
                continue
            held = Counter(
                map(match_of.get, filter(maker.shown.__getitem__, part.nodes) if part.shown else part.nodes)
            )
            inside = [match for match in held if match]
            whole = [match for match in inside if held[match] == self._shown(match)]
            if len(held) == 1 and inside:
                if whole and whole[0].block:
                    _mark(part, whole[0])
                else:
                    member_of[part] = inside[0]
            elif (
                part.origin == "declared"
                and part.shown
                and (len(whole) < len(inside) or self._wraps(part, whole, match_of, is_layer))
            ):
                for match in whole:
                    if (
                        match.block
                        and part.layers == sum(map(maker.layers.__getitem__, match.nodes))
                        and (part.layers or len(whole) == 1)
                    ):
                        namesakes[match] = part
                pending += (part.parts or scopes.split(maker, part))[::-1]
                continue
            else:
                part.blocks = [*part.blocks, *whole]
            kept.append(part)
        return _in_order(self._enclose(kept, member_of, namesakes), matches) if member_of else kept

    def _is_layer(self, parts: list[Part], matches: list[Match]) -> bool:
        """Whether they are attentions and feed-forward networks, and nothing else with weights."""
        sublayers = [match for match in matches if match.block in _SUBLAYERS]
        if len({match.block for match in sublayers}) < 2:
            return False
        held = sum(self._maker.layers[index] for match in sublayers for index in match.nodes)
        return held == sum(part.layers for part in parts)

    def _wraps(self, part: Part, whole: list[Match], match_of: dict[int, Match], is_layer: bool) -> bool:
        """Whether a scope is one block with so little else that it only puts that a click further away."""
        if is_layer and sum(match.block in _SUBLAYERS for match in whole) == 1:
            return True
        meanings, shown = self._maker.flow.meanings, self._maker.shown
        return (
            len(whole) == 1
            and whole[0].block in (*_SUBLAYERS, "norm", "router")
            and all(
                meanings[index].category in ("layout", "dropout") or meanings[index].operation == "select"
                for index in part.nodes
                if shown[index] and index not in match_of
            )
        )

    def _is_lookup(self, index: int) -> bool:
        maker = self._maker
        return (
            bool(maker.layers[index])
            and index in maker.static
            and maker.flow.meanings[index].operation == "gather"
        )

    def _enclose(
        self, parts: list[Part], member_of: dict[Part, Match], namesakes: dict[Match, Part]
    ) -> list[Part]:
        level = Level(self._maker, parts)
        sets: dict[Match, Members] = {}
        for position, part in enumerate(level.parts):
            if part in member_of:
                sets.setdefault(member_of[part], []).append(position)

        def wrap(members: list[Part]) -> Part:
            match = next(member_of[part] for part in members if part in member_of)
            namesake = namesakes.get(match)
            whole = enclose(
                members, "declared" if namesake else "inferred", namesake.name if namesake else ""
            )
            if namesake:
                whole.path = namesake.path or self._maker.paths[namesake.nodes[0]]
            if match.block == "attention":  # the bias that one looks up for all is no layer of its own
                whole.layers -= sum(map(self._is_lookup, whole.nodes))
            return _mark(whole, match)

        useful = [members for members in sets.values() if any(map(level.visible.__getitem__, members))]
        return level.gather(useful, wrap, absorb=True).parts


def _in_order(parts: list[Part], matches: list[Match]) -> list[Part]:
    """Q, K and V, in whatever order the file computes them."""
    lanes = [match for match in matches if match.title in ("Q", "K", "V")]
    places = [position for position, part in enumerate(parts) if part.match in lanes]
    ordered = [parts[position] for lane in lanes for position in places if parts[position].match is lane]
    for position, part in zip(places, ordered, strict=True):
        parts[position] = part
    return parts


def _mark(part: Part, match: Match) -> Part:
    part.match, part.blocks, part.settled = match, match.inner, match.settled
    return part
