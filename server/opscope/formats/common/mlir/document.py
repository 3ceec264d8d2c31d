"""What text and bytecode are both read into."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec import Struct

from opscope.ir import UNKNOWN, Json, TensorType


class Type(Struct, frozen=True, gc=False):
    tensor: TensorType = UNKNOWN
    more: str = ""  # what `tensor` leaves out: a quantized element type, a layout


UNTYPED = Type()


class Elements(Struct, frozen=True, gc=False):
    """A constant's values, left where they are in the file."""

    type: Type
    # A "resource" is named here and stored at the file's end. "other" is sparse, or text.
    encoding: Literal["list", "hex", "bytes", "resource", "other"]
    content: str | bytes
    start: int
    end: int

    @property
    def written(self) -> str | bytes:
        return self.content[self.start : self.end]


class Traits(Struct, eq=False, gc=False):
    """An operation but for its values' names and its place. Operations that are alike may share one."""

    name: str
    types: tuple[Type, ...] = ()  # of its results; empty if the text does not tell
    attributes: dict[str, Json] = {}
    value: Elements | None = None
    symbols: list[tuple[str, str]] = []  # that it refers to, each with the attribute that does, or ""


class Argument(Struct, gc=False):
    name: str
    type: Type = UNTYPED
    location: str = ""


class Operation(Struct, gc=False):
    traits: Traits
    results: list[str]
    operands: list[str]
    location: str = ""  # a key for `Document.place`
    regions: "tuple[list[Block], ...]" = ()
    # An operation's own syntax may bring in its regions' arguments in ways that look like operands.
    may_bind: bool = False


class Block(Struct, gc=False):
    label: str
    arguments: list[Argument]
    operations: list[Operation]


class Place(NamedTuple):
    name: str = ""  # that the framework gave the operation, with its scopes
    source: str = ""  # such as `model.py:12`


class Document(NamedTuple):
    operations: list[Operation]
    place: Callable[[str], Place]
    resources: dict[str, tuple[int, int]]  # where the hexadecimal digits of each are in the text
    producer: str = ""


def is_function(name: str) -> bool:
    return name == "func" or name.endswith(".func")


def is_module(name: str) -> bool:
    return name == "module" or name.endswith(".module")
