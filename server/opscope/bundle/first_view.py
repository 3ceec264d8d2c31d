"""Which scopes are open when a model first appears.

The largest parts are opened first, for as long as the picture stays legible on one screen.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from opscope.bundle.arrays import post_order
from opscope.bundle.views import Box, ScopeView

MAX_BOXES = 60
MAX_DEPTH = 14  # boxes, top to bottom
MAX_WIDTH = 8
TITLE_DEPTH = 0.5  # what an open scope's title and padding take, in boxes
MIN_SHARE = 0.02  # a smaller part of the model is not worth the room

_NUMBERING = re.compile(r"[\d\W_]+")


class Size(NamedTuple):
    boxes: int
    depth: float
    width: float


_CLOSED = Size(1, 1, 1)


def first_view(root: str, view: Callable[[str], ScopeView], small: bool) -> list[ScopeView]:
    """The views of the root and of what to open in it, parents first."""
    picture = _Picture(root, view)
    shares = _Shares(picture.drawn(root))
    size = picture.size(picture.open)
    candidates = _alike(picture.drawn(root))
    while candidates:
        group = max(candidates, key=shares.of)
        candidates.remove(group)
        if not small and shares.of(group) < MIN_SHARE:
            break
        opened = [id for box in group for id in picture.opened_with(box)]
        larger = picture.size(picture.open + opened)
        legible = larger.depth <= max(MAX_DEPTH, size.depth) and larger.width <= max(MAX_WIDTH, size.width)
        fits = larger.boxes <= max(MAX_BOXES, size.boxes) and (legible or small or picture.is_one_box())
        if fits or size.boxes == 1:
            picture.open += opened
            size = larger
            for id in opened:
                candidates += _alike([box for box in picture.drawn(id) if box["id"] not in opened])
    return [picture.view(id) for id in picture.open]


def _alike(siblings: list[Box]) -> list[list[Box]]:
    """The boxes that can open, with those together whose names differ only by numbers."""
    groups: dict[str, list[Box]] = {}
    for box in siblings:
        if box["openable"]:
            groups.setdefault(box.get("op") or _NUMBERING.sub("", box["name"]), []).append(box)
    return list(groups.values())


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

    def is_one_box(self) -> bool:
        """Whether, apart from inputs and outputs, there is only one box to see."""
        closed = (box for id in self.open for box in self.drawn(id) if box["id"] not in self.open)
        return sum(box["kind"] in ("op", "scope") for box in closed) <= 1

    def size(self, open: list[str]) -> Size:
        sizes: dict[str, Size] = {}
        for id in reversed(open):
            layers = [[sizes.get(child, _CLOSED) for child in layer] for layer in self._layers(id)]
            if id in self._repeats:
                layers.append([_CLOSED])
            sizes[id] = Size(
                boxes=sum(size.boxes for layer in layers for size in layer),
                depth=sum(max(size.depth for size in layer) for layer in layers)
                + TITLE_DEPTH * (id != open[0]),
                width=max((sum(size.width for size in layer) for layer in layers), default=1),
            )
        return sizes[open[0]]

    def _find_layers(self, id: str) -> list[list[str]]:
        """The boxes' ids in rows, as a layered layout would have them."""
        boxes = self.drawn(id)
        after: list[list[int]] = [[] for _ in boxes]
        if id not in self._repeats:
            for edge in self.view(id)["edges"]:
                if edge["source"] is not None:
                    after[edge["source"]] += edge["targets"]
        height: dict[int, int] = {}
        seen: set[int] = set()
        layers: dict[int, list[str]] = {}
        for first in range(len(boxes)):
            for at in post_order(first, after.__getitem__, seen):
                height[at] = 1 + max((height.get(later, 0) for later in after[at]), default=0)
                layers.setdefault(height[at], []).append(boxes[at]["id"])
        return list(layers.values())
