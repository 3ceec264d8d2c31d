"""What is known of a value while shapes are worked out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from msgspec import Struct

from opscope.operators.shapes.sizes import UNKNOWN, Expr, Size, written

MAX_VALUES = 64  # elements of a tensor whose values are followed
MAX_RANK = 32

Shape: TypeAlias = tuple[Size, ...]
Element: TypeAlias = int | float | Expr  # booleans are 0 and 1; one element may be UNKNOWN


class Unknown(Exception):
    """A rule lacks something that it needs. Its results are unknown."""


class Impossible(Exception):
    """An operator cannot run on these operands. Raise it only when that is certain."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message


class Tensor(Struct, frozen=True, cache_hash=True):
    """For a container, `dtype` and `shape` are what all its members share."""

    dtype: str | None = None
    shape: Shape | None = None  # None is unknown rank
    values: tuple[Element, ...] | None = None  # flattened; only when the shape is all numbers
    container: str | None = None  # such as "sequence", "optional" or "optional sequence"
    items: tuple[Tensor, ...] | None = None  # a container's members, when their number is known
    extent: tuple[int, int] | None = None  # the least and greatest of integers that are too many to follow

    @property
    def dims(self) -> Shape:
        """The shape; raises Unknown if the rank is."""
        if self.shape is None:
            raise Unknown
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.dims)

    def dim(self, axis: int) -> Size:
        """One size, which is UNKNOWN if the rank is."""
        return UNKNOWN if self.shape is None else self.shape[axis]

    def sizes(self) -> Shape:
        """The elements as sizes, each UNKNOWN if need be; raises Unknown if their number is."""
        if self.values is not None:
            return tuple(map(_whole, self.values))
        count = small_count(self.shape)
        if count is None:
            raise Unknown
        return (UNKNOWN,) * count

    def size(self) -> Size:
        """The only element as a size, or UNKNOWN."""
        return _whole(self.values[0]) if self.values and len(self.values) == 1 else UNKNOWN

    def ints(self) -> tuple[int, ...]:
        """The elements; raises Unknown unless all are numbers."""
        sizes = self.sizes()
        numbers = tuple(size for size in sizes if isinstance(size, int))
        if len(numbers) != len(sizes):
            raise Unknown
        return numbers

    def extremes(self) -> tuple[int, ...]:
        """The least and the greatest of the elements that are known to be integers, if there are any."""
        numbers = [value for value in self.values or () if isinstance(value, int)]
        return (min(numbers), max(numbers)) if numbers else self.extent or ()

    def like(self, dtype: str | None = None) -> Tensor:
        """The same shape without the values, in another dtype if one is given."""
        return Tensor(dtype or self.dtype, self.shape)

    def shaped(self, shape: Iterable[Size] | None) -> Tensor:
        """The same dtype in another shape, without the values."""
        return Tensor(self.dtype, None if shape is None else tuple(shape))

    def viewed(self, shape: Iterable[Size]) -> Tensor:
        """The same elements in the same order, in another shape."""
        shape = tuple(shape)
        fits = self.values is not None and small_count(shape) == len(self.values)
        return Tensor(self.dtype, shape, self.values if fits else None, extent=self.extent)


NOTHING = Tensor()


def vector(values: Iterable[Element], dtype: str | None = "int64") -> Tensor:
    values = tuple(values)
    return Tensor(dtype, (len(values),), values if len(values) <= MAX_VALUES else None)


def scalar(value: Element, dtype: str | None = "int64") -> Tensor:
    return Tensor(dtype, (), (value,))


def unknown_dims(rank: int) -> Shape:
    if not 0 <= rank <= MAX_RANK:
        raise Unknown
    return (UNKNOWN,) * rank


def small_count(shape: Shape | None) -> int | None:
    """The number of elements, if it is a number and small enough to follow their values."""
    if shape is None:
        return None
    count = 1
    for size in shape:
        if not isinstance(size, int) or not 0 <= size <= MAX_VALUES:
            return None
        count *= size
    return count if count <= MAX_VALUES else None


def either(a: Tensor, b: Tensor) -> Tensor:
    """What is true of a value that is one of these two, as after a branch."""
    if a == b:
        return a
    if a.container != b.container:
        return NOTHING
    if () in (a.items, b.items):  # an empty container says nothing against the other's members
        return Tensor(a.dtype or b.dtype, b.shape if a.items == () else a.shape, container=a.container)
    shape = None
    if a.shape is not None and b.shape is not None and len(a.shape) == len(b.shape):
        shape = tuple(x if x == y else UNKNOWN for x, y in zip(a.shape, b.shape, strict=True))
    values = None
    if a.values and b.values and a.shape == b.shape:
        values = tuple(x if x == y else UNKNOWN for x, y in zip(a.values, b.values, strict=True))
        values = None if all(value is UNKNOWN for value in values) else values
    return Tensor(a.dtype if a.dtype == b.dtype else None, shape, values, a.container)


def text(shape: Sequence[Size]) -> str:
    """For messages: `[batch, 3, ?]`."""
    return f"[{', '.join('?' if (dim := written(size)) is None else str(dim) for size in shape)}]"


def _whole(element: Element) -> Size:
    if isinstance(element, float):
        return int(element) if element.is_integer() else UNKNOWN
    return element
