"""What to export. Cheap to import, because the command's help needs it."""

from typing import Literal

from msgspec import Struct

Format = Literal["json", "svg", "png", "html", "csv", "md"]
Theme = Literal["light", "dark"]
Direction = Literal["down", "right"]
Colour = Literal["op", "params", "weight_bytes", "macs", "activation_bytes", "dtype", "device"]


class ExportError(ValueError):
    """The request cannot be met. The message says why, and what would work."""


class ExportWarning(UserWarning):
    """The file was written, with a flaw that the message names."""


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
    # Only the viewer sets these.
    tree: Literal["full", "declared"] = "full"
    hide: list[Literal["plumbing", "shape", "quantize", "training"]] | None = None
    address: str | None = None  # the query that a page opens with, in place of depth, unroll and colour
