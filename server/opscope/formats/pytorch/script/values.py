"""What a script's expressions stand for, and the steps that they leave.

Numbers, text, None and tuples that are known stand for themselves.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from opscope.ir import Json
from opscope.operators.aten.signatures import Kind
from opscope.operators.shapes import NOTHING, Tensor

UNSET: Any = object()  # a variable before its first assignment
UNINITIALIZED: Any = object()  # a value that the compiler has shown is never read


class Unsupported(Exception):
    """The code cannot be followed. The message completes "There is no graph, because …"."""


class Raises(Exception):
    """The code that is being followed ends in an exception."""


class Lost(NamedTuple):
    """A value that differs between branches in a way that no operator can state. It must not be used."""

    what: str


class Dotted(NamedTuple):
    """A name that is no variable, such as `torch.relu`."""

    text: str


@dataclass(eq=False, repr=False)
class Scope:
    """One call of a module."""

    name: str  # from the root, with dots
    kind: str
    parent: "Scope | None"


@dataclass(eq=False, repr=False)
class Wire:
    """One result of one step, or else an input or a weight."""

    kind: Kind
    known: Tensor = NOTHING  # what holds for any input
    step: "Step | None" = None
    port: int = 0  # of a loop, the place among the carried values, or -1
    born: int = 0
    name: str = ""
    may_be_none: bool = False
    lost: str = ""


@dataclass(eq=False, repr=False)
class Block:
    steps: "list[Step]" = field(default_factory=list)
    parameters: list[Wire] = field(default_factory=list)
    results: list[Wire] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Step:
    op: str
    inputs: list[Wire | None]
    attributes: dict[str, Json]
    scope: Scope | None
    outputs: list[Wire] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


@dataclass(eq=False, repr=False)
class Cell:
    """Something that can change: a variable or an attribute. Only `Trace.write` changes it."""

    held: Any
    born: int = 0


@dataclass(eq=False, repr=False)
class Box(Cell):
    """A tensor, a computed number or a list. It holds a Wire, or the tuple of a list's known members."""

    base: "Box | None" = None  # that it is a view of
    holds_tensors: bool = False  # for a list that is empty


class Table(Cell):
    """A dictionary, which it holds, and replaces at each change."""


@dataclass(eq=False, repr=False)
class Instance:
    kind: Any  # a `code.Class`
    name: str | None = None  # of a module
    born: int = 0
    attributes: dict[str, Cell] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class Packed:
    """A quantized or prepacked layer's weights and settings."""

    tensors: list[Box | None]
    settings: dict[str, Any] = field(default_factory=dict)


class Named(tuple[Any, ...]):
    fields: list[str]


def is_constant(value: Any) -> bool:
    return value is None or isinstance(value, int | float | str)


def is_tuple(value: Any) -> bool:
    return type(value) in (tuple, Named)


def members(value: Any) -> tuple[Any, ...] | None:
    """Of a tuple, or of a list whose length is known."""
    listed = value.held if isinstance(value, Box) else value
    return listed if is_tuple(listed) else None


def kind_of(value: Any) -> str:
    """A `Kind`, or "text" or "none"."""
    if isinstance(value, Box) and isinstance(value.held, Wire):
        return value.held.kind
    if (listed := members(value)) is not None:
        holds_tensors = isinstance(value, Box) and value.holds_tensors
        return "tensors" if holds_tensors or any(map(_has_tensors, listed)) else "numbers"
    if value is None or value is UNINITIALIZED:
        return "none"
    return "text" if isinstance(value, str) else "number" if is_constant(value) else "other"


def _has_tensors(value: Any) -> bool:
    is_tensor = isinstance(value, Box) and isinstance(value.held, Wire) and value.held.kind == "tensor"
    return is_tensor or isinstance(value, Packed)
