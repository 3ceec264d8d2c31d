"""What both forms are decoded into. Field names are those of the JSON."""

from typing import Any

from msgspec import Struct, field


class Version(Struct):
    major: int = field(default=-1, name="_major")
    minor: int = field(default=-1, name="_minor")
    patch: int = field(default=-1, name="_patch")
    draft: bool = field(default=True, name="_draft")


class Tensor(Struct):
    name: str = ""
    shape: list[int] = []
    type: str | int = "UNKNOWN"
    data: list[int] = []  # only in JSON
    variable: bool = False
    is_unranked: bool = False
    offset: int = 0  # of the data in a binary file
    size: int = 0
    has_more: bool = False  # fields of a binary file that are not read, such as the scales of blocks


class Shape(Struct):
    name: str = ""
    rank: int = 0
    data: list[int] = []


class Location(Struct):
    text: str = ""


class Operator(Struct):
    op: str | int = ""
    attribute: dict[str, Any] | None = {}  # None if it is damaged
    inputs: list[str] = []
    outputs: list[str] = []
    location: Location | None = None


class Block(Struct):
    name: str = ""
    operators: list[Operator] = []
    tensors: list[Tensor] = []
    inputs: list[str] = []
    outputs: list[str] = []
    shapes: list[Shape] = []


class Region(Struct):
    name: str = ""
    blocks: list[Block] = []


class Document(Struct):
    version: Version = field(default_factory=Version)
    regions: list[Region] = []
    blocks: list[Block] = []  # up to 0.50, in place of regions
