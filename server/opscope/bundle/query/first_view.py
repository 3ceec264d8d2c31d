"""Which scopes are open when a model first appears.

A scope opens if that explains something, the largest first, for as long as the picture stays legible.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from opscope.bundle.page_types import Box, ScopeView
from opscope.bundle.query.room import DESKTOP, LAPTOP, Size, fits, rows_of
from opscope.structure.contents import U_SHAPED

MAX_BOXES = 60

# Shares of the model:
_MIN_SHARE = 0.02  # a smaller part is not worth the room
_SMALL_SHARE = 0.05
_LARGE_SHARE = 0.3
_MOST = 0.6
_WRAPPER_SHARE = 0.85  # of its parent's operators

_SCROLLING = Size(DESKTOP.width, 1.5 * DESKTOP.height)  # which beats leaving most of the model in one box
_FEW_OPERATORS = 5
_U_LEVELS = 3
_MOST_SKIPS = 200

_NUMBERING = re.compile(r"[\d\W_]+")


class FirstView(NamedTuple):
    scopes: list[ScopeView]  # the root and what is open in it, parents first
    unframed: list[str]  # open scopes whose border and title would say nothing


def first_view(root: str, view: Callable[[str], ScopeView], small: bool) -> FirstView:
    picture = _Picture(root, view, small)
    picture.open_parts(root)
    # Only now is it known how many stacks there are.
    stacks = [box for box in picture.closed() if _is_stack(box)]
    picture.open_members(_telling(stacks, picture.share) or stacks * small)
    return FirstView([picture.view(id) for id in picture.open], picture.unframed)


def _telling(stacks: list[Box], share: Callable[[list[Box]], float]) -> list[Box]:
    """Those whose layer is the model: one that is most of it, or an encoder and a decoder."""
    largest = sorted(stacks, key=lambda box: share([box]), reverse=True)
    if share(largest[:1]) > _MOST:
        return largest[:1]
    major = [box for box in largest[:2] if share([box]) > _SMALL_SHARE]
    are_stages = share(largest[len(major) :]) > _SMALL_SHARE
    return major if share(major) > _LARGE_SHARE and not are_stages else []


def _ops(box: Box) -> int:
    return box.get("ops", 1) - box.get("hidden", 0)


def _is_stack(box: Box) -> bool:
    return box.get("origin") == "repeat"


def _alike(siblings: list[Box]) -> list[list[Box]]:
    """The boxes worth opening, with those together that should open together or not at all.

    These are scopes whose names differ only by numbers, and recovered blocks of which none dominates.
    """
    total = sum(map(_ops, siblings))
    groups: dict[str | None, list[Box]] = {}
    for box in siblings:
        origin = box.get("origin")
        if not box["openable"] or origin == "repeat" or (origin == "group" and len(siblings) > 1):
            continue  # a group's title says all that its members would
        is_stage = origin == "inferred" and 2 * _ops(box) < total
        key = None if is_stage else box.get("op") or _NUMBERING.sub("", box["name"])
        groups.setdefault(key, []).append(box)
    return list(groups.values())


def _nesting(spans: set[tuple[int, int]]) -> int:
    """How many of these lie each inside the last."""
    if len(spans) > _MOST_SKIPS:
        return 0
    depths: dict[tuple[int, int], int] = {}
    for start, end in sorted(spans):
        around = (depth for (first, last), depth in depths.items() if first < start and last > end)
        depths[start, end] = 1 + max(around, default=0)
    return max(depths.values(), default=0)


class _Picture:
    def __init__(self, root: str, view: Callable[[str], ScopeView], small: bool) -> None:
        self.view = cache(view)
        self.open = [root]
        self.unframed: list[str] = []
        self._small = small
        self._repeats: set[str] = set()
        self._rows = cache(lambda id: rows_of(self.view(id)))
        self._all = self._held(self.drawn(root))

    def drawn(self, id: str) -> list[Box]:
        """An open repeat is drawn as its first member and a stub."""
        boxes = self.view(id)["boxes"]
        return boxes[:1] if id in self._repeats else boxes

    def closed(self) -> list[Box]:
        return [box for id in self.open for box in self.drawn(id) if box["id"] not in self.open]

    @staticmethod
    def _held(boxes: list[Box]) -> tuple[int, int]:
        return sum(map(_ops, boxes)), sum(box.get("params", 0) for box in boxes)

    def share(self, boxes: list[Box]) -> float:
        """How much of the model they hold: the mean of their shares of operators and parameters."""
        (ops, params), (all_ops, all_params) = self._held(boxes), self._all
        share = ops / max(all_ops, 1)
        return (share + params / all_params) / 2 if all_params else share

    def open_parts(self, top: str) -> None:
        """Opens what lies in an open scope, down to its stacks and recognised blocks."""
        least = 0 if self._small else _MIN_SHARE * self.share(self.drawn(top))
        candidates = self._candidates(top)
        while candidates:
            parent, group = best = max(candidates, key=lambda candidate: self.share(candidate[1]))
            if self.share(group) < least:
                break
            candidates.remove(best)
            ids = [box["id"] for box in group]
            is_wrapper = len(group) == 1 and self._wraps(group[0], parent)
            if self._try(ids, self._room_for(group, is_wrapper), unframed=is_wrapper):
                candidates += [inner for id in ids for inner in self._candidates(id)]

    def open_members(self, stacks: list[Box]) -> None:
        """Opens each stack on its first member, or none."""
        ids, members = [], []
        for box in stacks:
            while _is_stack(box):
                ids.append(box["id"])
                self._repeats.add(box["id"])
                box = self.view(box["id"])["boxes"][0]
            members += [box["id"]] * box["openable"]
        if ids and self._try(ids + members, DESKTOP):
            for id in members:
                self.open_parts(id)

    def _try(self, ids: list[str], room: Size | None, unframed: bool = False) -> bool:
        is_one_box = sum(box["kind"] in ("op", "scope") for box in self.closed()) <= 1
        if not (room or is_one_box):
            return False
        open, bare = self.open + ids, self.unframed + ids * unframed
        count = sum(len(self.drawn(id)) + (id in self._repeats) for id in open) - len(open) + 1
        if count > max(MAX_BOXES, len(self.drawn(open[0]))):
            return False
        if room and not is_one_box and not fits(room, open, bare, self._repeats, self._boxes_in_rows):
            return False
        self.open, self.unframed = open, bare
        return True

    def _boxes_in_rows(self, id: str) -> list[list[Box]]:
        boxes = self.drawn(id)
        return [boxes] if id in self._repeats else [[boxes[at] for at in row] for row in self._rows(id)]

    def _candidates(self, id: str) -> list[tuple[str, list[Box]]]:
        """The levels of a U stay closed, so that they can face each other."""
        arms = self._arms(id)
        if arms and self._try(arms, _SCROLLING, unframed=True):
            return []
        inner = [box for box in self.drawn(id) if box.get("origin") == "inferred" and box["name"] == U_SHAPED]
        if len(inner) == 1 and self._try([inner[0]["id"]], _SCROLLING, unframed=True):
            self._candidates(inner[0]["id"])
            return []
        if self._is_u(id):
            return []
        return [(id, group) for group in _alike(self.drawn(id))]

    def _room_for(self, group: list[Box], is_wrapper: bool) -> Size | None:
        """The room that the picture may take for the sake of opening these, if any."""
        share = self.share(group) / len(group)
        if all("block" in box for box in group) and share <= _MOST:
            # Its title says what it is, but a router and its experts are what sets such a model apart.
            return DESKTOP if group[0]["block"] == "experts" and self._is_in_stack() else None
        if is_wrapper and share > _LARGE_SHARE:
            return _SCROLLING
        if share > _MOST:
            return DESKTOP
        if self._small:
            return LAPTOP
        if any(map(self._hides_structure, group)):
            return DESKTOP
        return DESKTOP if share > _LARGE_SHARE and len(self._blocks_in(group[0]["id"])) > 1 else None

    def _is_in_stack(self) -> bool:
        """Stacks open last, so from then on only their members' parts are tried."""
        return any(id in self._repeats for id in self.open)

    def _blocks_in(self, id: str) -> list[Box]:
        return [box for box in self.drawn(id) if box["openable"] and _ops(box) > _FEW_OPERATORS]

    def _hides_structure(self, box: Box) -> bool:
        """Whether most of it is stacks, or one recognised block, perhaps under a wrapper."""
        while box["kind"] == "scope" and (blocks := self._blocks_in(box["id"])):
            heaviest = max(blocks, key=_ops)
            if 2 * sum(_ops(block) for block in blocks if _is_stack(block)) > _ops(box):
                return True
            if 2 * _ops(heaviest) <= _ops(box):
                break
            if "block" in heaviest:
                return self._is_in_stack()
            box = heaviest
        return False

    def _wraps(self, box: Box, parent: str) -> bool:
        """Whether it is nearly all of its parent, and itself made of blocks."""
        return (
            box["kind"] == "scope"
            and "block" not in box
            and _ops(box)
            >= _WRAPPER_SHARE * sum(_ops(each) for each in self.drawn(parent) if "tensor" not in each)
            and bool(self._blocks_in(box["id"]))
        )

    def _depths(self, id: str) -> dict[int, int]:
        return {at: depth for depth, row in enumerate(self._rows(id)) for at in row}

    def _is_u(self, id: str) -> bool:
        """Whether skips between its blocks lie one inside the other, and no block is most of it."""
        boxes, depth = self.drawn(id), self._depths(id)
        spans = {
            (depth[source], depth[target])
            for edge in self.view(id)["edges"]
            if (source := edge["source"]) is not None
            and boxes[source]["openable"]
            and len(edge["targets"]) < 3
            for target in edge["targets"]
            if depth[target] > depth[source] + 1
        }
        return _nesting(spans) >= _U_LEVELS and 2 * max(map(_ops, boxes)) < sum(map(_ops, boxes))

    def _arms(self, id: str) -> list[str]:
        """Two scopes of which the second reads the first's levels in reverse."""
        boxes = self.drawn(id)
        between: dict[tuple[int, int], set[str]] = {}
        for edge in self.view(id)["edges"]:
            for target in edge["targets"] if edge["source"] is not None else ():
                between.setdefault((edge["source"] or 0, target), set()).add(edge["tensor"]["key"])
        for ends, keys in between.items():
            arms = [boxes[at] for at in ends]
            # A band ends anywhere, so among the many edges that leave it, some lie inside others by chance.
            are_modules = all(arm.get("origin") in ("declared", "inferred") for arm in arms)
            if len(keys) < _U_LEVELS or not are_modules:
                continue
            if self.share(arms) < _LARGE_SHARE:
                continue
            down, up = (arm["id"] for arm in arms)
            falling, rising = self._depths(down), self._depths(up)
            made = {
                edge["tensor"]["key"]: falling[edge["source"]]
                for edge in self.view(down)["edges"]
                if edge["source"] is not None and edge["tensor"]["key"] in keys
            }
            spans = {
                (made[edge["tensor"]["key"]], rising[edge["targets"][0]])
                for edge in self.view(up)["edges"]
                if edge["tensor"]["key"] in made and len(edge["targets"]) == 1
            }
            if _nesting(spans) >= _U_LEVELS:
                return [down, up]
        return []
