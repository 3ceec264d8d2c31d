"""What to export. Cheap to import, because the command's help needs it."""

import re
from typing import Literal, get_args

from msgspec import Struct

Format = Literal["json", "svg", "png", "pdf", "html", "csv", "md"]
Theme = Literal["light", "dark"]
Direction = Literal["down", "right"]
Colour = Literal["op", "params", "weight_bytes", "macs", "activation_bytes", "dtype", "device"]

FigureFormat = Literal["svg", "png", "pdf"]
FIGURES = get_args(FigureFormat)

_RATIO = re.compile(r"(\d{1,9}(?:\.\d{1,20})?)(?:\s*[:：xX×/]\s*(\d{1,9}(?:\.\d{1,20})?))?")
_MAX_RATIO = 20


class ExportError(ValueError):
    """The request cannot be met. The message says why, and what would work."""


class ExportWarning(UserWarning):
    """The file was written, with a flaw that the message names."""


def ratio(text: str) -> float:
    """Width over height, from `16:9`, `16x9`, `16/9` or `1.78`. Raises `ExportError`."""
    sides = _RATIO.fullmatch(text.strip())
    width, height = (float(side or 1) for side in sides.groups()) if sides else (0.0, 0.0)
    if not (width and height):
        raise ExportError(f"{text[:40]!r} is not a ratio of width to height, such as 16:9")
    if not 1 / _MAX_RATIO <= width / height <= _MAX_RATIO:
        raise ExportError(f"one side of a figure may be at most {_MAX_RATIO} times the other")
    return width / height


class Selection(Struct, frozen=True):
    """What to cut out of a model: a scope, every path between two nodes, or else all of it."""

    scope: str | None = None  # a path of names, or an id
    between: tuple[str, str] | None = None  # names or ids
    tree: Literal["full", "declared"] = "full"

    @property
    def is_whole(self) -> bool:
        return self.scope is None and self.between is None


class Request(Struct, frozen=True, kw_only=True):
    to: Format
    dims: dict[str, int] = {}
    scope: str | None = None  # a path of names, or an id
    depth: int | None = None  # None is the first view
    unroll: bool = False
    theme: Theme | None = None  # None: a figure is light, and a page follows its reader's system
    colour: Colour = "op"
    direction: Direction = "down"
    fit: float | None = None  # a figure's ratio of width to height
    # Only the viewer sets these.
    tree: Literal["full", "declared"] = "full"
    hide: list[Literal["plumbing", "shape", "quantize", "training"]] | None = None
    address: str | None = None  # the query that a page opens with, in place of depth, unroll and colour
