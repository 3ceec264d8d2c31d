"""Which scopes are open when a model first appears.

The largest parts are opened first, for as long as the picture stays legible on one screen.
"""

import re
from collections.abc import Callable
from functools import cache
from math import inf
from typing import NamedTuple

from opscope.bundle.page_types import Box, ScopeView
from opscope.ir.topology import post_order

MAX_BOXES = 60

_CANVAS = (1060, 820)  # pixels left for the graph in a window of 1440 by 900
_ROOMY_ZOOM = 0.88
_LEGIBLE_ZOOM = 0.68
_STRAINED_ZOOM = 0.48  # only titles can be read, which beats leaving much of the model in one box
_LARGE_SHARE = 0.3
_FEW_OPERATORS = 5
_MIN_SHARE = 0.02  # a smaller part of the model is not worth the room

# Near enough to what the page draws, in pixels.
_HEADER = 26
_ROW = 17
_GAP = 32
_FRAME = (30, 46)  # what an open scope's title and padding add
_LETTER = 6.5
_WIDTHS = (90, 270)

_NUMBERING = re.compile(r"[\d\W_]+")


class Size(NamedTuple):
    boxes: int
    width: float
    height: float

    @property
    def zoom(self) -> float:
        return min(_CANVAS[0] / self.width, _CANVAS[1] / self.height)


_STUB = Size(1, _WIDTHS[0], _HEADER + _ROW + _GAP)  # stands for the other members of an open repeat


def first_view(root: str, view: Callable[[str], ScopeView], small: bool) -> list[ScopeView]:
    """The views of the root and of what to open in it, parents first."""
    picture = _Picture(root, view)
    shares = _Shares(picture.drawn(root))
    size = picture.size(picture.open)
    candidates = [(root, group) for group in _alike(picture.drawn(root))]
    refused: dict[str, float] = {}  # by scope, the largest share that had to stay closed in it
    while candidates:
        parent, group = best = max(candidates, key=lambda candidate: shares.of(candidate[1]))
        candidates.remove(best)
        share = shares.of(group)
        if not small and share < _MIN_SHARE:
            break
        opened = [id for box in group for id in picture.opened_with(box)]
        has_blocks = picture.has_blocks(opened[-1])
        if parent in refused and (share < refused[parent] / 2 or not has_blocks):
            continue  # details of a minor part would draw the eye from the main one
        larger = picture.size(picture.open + opened)
        least = _least_zoom(share / len(group), has_blocks, small)
        legible = larger.zoom >= least or (least < inf and larger.zoom >= size.zoom) or picture.is_one_box()
        if legible and larger.boxes <= max(MAX_BOXES, size.boxes):
            picture.open += opened
            size = larger
            for id in opened:
                closed = [box for box in picture.drawn(id) if box["id"] not in opened]
                candidates += [(id, inner) for inner in _alike(closed)]
        else:
            refused.setdefault(parent, share)
    return [picture.view(id) for id in picture.open]


def _least_zoom(share: float, has_blocks: bool, small: bool) -> float:
    """How small the picture may get for the sake of opening a scope. Its title sums up plain operators."""
    if share > _LARGE_SHARE * (1 if has_blocks else 2):
        return _STRAINED_ZOOM
    if has_blocks:
        return _LEGIBLE_ZOOM
    return _ROOMY_ZOOM if small else inf


def _alike(siblings: list[Box]) -> list[list[Box]]:
    """The boxes worth opening, with those together that should open together or not at all.

    These are scopes whose names differ only by numbers, and recovered blocks of which none dominates.
    """
    total = sum(box.get("ops", 1) for box in siblings)
    recovered = any(box.get("origin") == "inferred" for box in siblings)
    groups: dict[str | None, list[Box]] = {}
    for box in siblings:
        origin, minor = box.get("origin"), 2 * box.get("ops", 1) < total
        if not box["openable"] or (origin == "group" and len(siblings) > 1):
            continue  # a group's title says all that its members would
        is_stage = recovered and minor and origin in ("inferred", "repeat")
        key = None if is_stage else box.get("op") or _NUMBERING.sub("", box["name"])
        groups.setdefault(key, []).append(box)
    return list(groups.values())


def _closed_size(box: Box) -> Size:
    if box["kind"] == "scope":
        rows, letters = 1, max(len(box["name"]), len(box.get("detail", "")) + 12 * bool(box.get("params")))
    elif box["kind"] == "op":
        rows, letters = len(box.get("rows", ())), len(box.get("op", "")) + 4
    else:
        rows, letters = 0, len(box["name"]) + 8
    width = min(max(_LETTER * letters + 40, _WIDTHS[0]), _WIDTHS[1])
    return Size(1, width + _GAP, _HEADER + rows * _ROW + _GAP)


class _Shares:
    """How much of the model some boxes hold: the mean of their shares of operators and parameters."""

    def __init__(self, top: list[Box]) -> None:
        self._ops, self._params = self._held(top)

    @staticmethod
    def _held(boxes: list[Box]) -> tuple[int, int]:
        ops = sum(box.get("ops", 1) - box.get("hidden", 0) for box in boxes)
        return ops, sum(box.get("params", 0) for box in boxes)

    def of(self, boxes: list[Box]) -> float:
        ops, params = self._held(boxes)
        share = ops / max(self._ops, 1)
        return (share + params / self._params) / 2 if self._params else share


class _Picture:
    def __init__(self, root: str, view: Callable[[str], ScopeView]) -> None:
        self.view = cache(view)
        self.open = [root]
        self._repeats: set[str] = set()
        self._layers = cache(self._find_layers)

    def drawn(self, id: str) -> list[Box]:
        """An open repeat is drawn as its first member and a stub."""
        boxes = self.view(id)["boxes"]
        return boxes[:1] if id in self._repeats else boxes

    def opened_with(self, box: Box) -> list[str]:
        opened = [box["id"]]
        while box.get("origin") == "repeat":
            self._repeats.add(box["id"])
            box = self.view(box["id"])["boxes"][0]
            opened.append(box["id"])
        return opened

    def has_blocks(self, id: str) -> bool:
        """Whether it holds more than a few operators: several scopes, or one that is most of it."""
        boxes = self.drawn(id)
        inner = [box.get("ops", 1) for box in boxes if box["openable"]]
        return sum(ops > _FEW_OPERATORS for ops in inner) > 1 or sum(inner) > _FEW_OPERATORS * len(boxes)

    def is_one_box(self) -> bool:
        """Whether, apart from inputs and outputs, there is only one box to see."""
        closed = (box for id in self.open for box in self.drawn(id) if box["id"] not in self.open)
        return sum(box["kind"] in ("op", "scope") for box in closed) <= 1

    def size(self, open: list[str]) -> Size:
        sizes: dict[str, Size] = {}
        for id in reversed(open):
            layers = [
                [sizes.get(box["id"]) or _closed_size(box) for box in layer] for layer in self._layers(id)
            ]
            if id in self._repeats:
                layers.append([_STUB])
            sizes[id] = Size(
                boxes=sum(size.boxes for layer in layers for size in layer),
                width=max((sum(size.width for size in layer) for layer in layers), default=0) + _FRAME[0],
                height=sum(max(size.height for size in layer) for layer in layers) + _FRAME[1],
            )
        return sizes[open[0]]

    def _find_layers(self, id: str) -> list[list[Box]]:
        """The boxes in rows, as a layered layout would have them."""
        boxes = self.drawn(id)
        after: list[list[int]] = [[] for _ in boxes]
        if id not in self._repeats:
            for edge in self.view(id)["edges"]:
                if edge["source"] is not None:
                    after[edge["source"]] += edge["targets"]
        height: dict[int, int] = {}
        seen: set[int] = set()
        layers: dict[int, list[Box]] = {}
        for first in range(len(boxes)):
            for at in post_order(first, after.__getitem__, seen):
                height[at] = 1 + max((height.get(later, 0) for later in after[at]), default=0)
                layers.setdefault(height[at], []).append(boxes[at])
        return list(layers.values())
