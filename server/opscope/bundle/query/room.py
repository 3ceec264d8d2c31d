"""Guesses whether a picture will fit a window, as the page would lay it out and fold it."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from opscope.bundle.page_types import Box, ScopeView
from opscope.ir.topology import post_order

# Near enough to what the page draws, in its own units.
_HEADER = 26
_ROW = 17
_GAP = 32
_FRAME = (60, 40)  # what an open scope's title, padding and the nets beside its boxes add
_FOLD = (40, 40)  # what the turn from one column to the next adds
_LETTER = 6.6
_OP_NAME = 16  # letters
_WIDTHS = (120, 290)


class Size(NamedTuple):
    width: float
    height: float


# What the graph may take of a window while its smallest text has 10 pixels.
LAPTOP = Size(1030, 760)  # 1280 by 720
DESKTOP = Size(1180, 980)  # 1440 by 900

_REST = Size(_WIDTHS[0], _HEADER + _ROW + _GAP)  # stands for the other members of an open repeat


def rows_of(view: ScopeView) -> list[list[int]]:
    """The positions of the boxes in rows, from the top, as a layered layout would have them."""
    after: list[list[int]] = [[] for _ in view["boxes"]]
    for edge in view["edges"]:
        if edge["source"] is not None:
            after[edge["source"]] += edge["targets"]
    height: dict[int, int] = {}
    seen: set[int] = set()
    rows: dict[int, list[int]] = {}
    for first in range(len(after)):
        for at in post_order(first, after.__getitem__, seen):
            height[at] = 1 + max((height.get(later, 0) for later in after[at]), default=0)
            rows.setdefault(height[at], []).append(at)
    return [rows[level] for level in sorted(rows, reverse=True)]


def fits(
    room: Size,
    open: Sequence[str],
    unframed: Collection[str],
    repeats: Collection[str],
    rows: Callable[[str], list[list[Box]]],
) -> bool:
    """`open` has parents first, and `rows` gives the boxes that are drawn in each."""
    inside: dict[str, list[Size]] = {}
    for id in reversed(open):
        sizes = [
            size
            for row in rows(id)
            for size in _side_by_side([inside.get(box["id"]) or [_closed_size(box)] for box in row])
        ]
        if id in repeats:
            sizes.append(_REST)
        if id == open[0] or id in unframed:
            inside[id] = sizes
        else:
            width, height = _folded(sizes, room.height - 2 * _FRAME[1])
            inside[id] = [Size(width + _FRAME[0], height + _FRAME[1])]
    whole = _folded(inside[open[0]], room.height)
    return whole.width <= room.width and whole.height <= room.height


def _closed_size(box: Box) -> Size:
    if box["kind"] == "scope":
        rows, letters = 1, max(len(box["name"]), len(box.get("detail", "")) + 12 * bool(box.get("params")))
    elif box["kind"] == "op":
        own_name = box.get("detail") or box["name"].rpartition("/")[2]
        rows, letters = len(box.get("rows", ())), len(box.get("op", "")) + min(len(own_name), _OP_NAME)
    else:
        rows, letters = 0, len(box["name"]) + 4
    width = min(max(_LETTER * letters + 40, _WIDTHS[0]), _WIDTHS[1])
    return Size(width + _GAP, _HEADER + rows * _ROW + _GAP)


def _side_by_side(runs: list[list[Size]]) -> list[Size]:
    rows = ([run[at] for run in runs if at < len(run)] for at in range(max(map(len, runs))))
    return [Size(sum(size.width for size in row), max(size.height for size in row)) for row in rows]


def _folded(rows: list[Size], limit: float) -> Size:
    if sum(row.height for row in rows) > limit:
        limit -= _FOLD[1]
    columns = [Size(0, 0)]
    for row in rows:
        if columns[-1].height and columns[-1].height + row.height > limit:
            columns.append(Size(0, 0))
        columns[-1] = Size(max(columns[-1].width, row.width), columns[-1].height + row.height)
    return Size(
        sum(column.width for column in columns) + _FOLD[0] * (len(columns) - 1),
        max(column.height for column in columns),
    )
