"""Numbers as strict JSON has them."""

from collections.abc import Iterable

from opscope.ir import Dim

MAX_EXACT = 2**53


def exact(number: int) -> int | str:
    """The number, or its digits if JavaScript would round it."""
    return number if abs(number) <= MAX_EXACT else str(number)


def exact_shape(shape: Iterable[Dim] | None) -> list[Dim] | None:
    return None if shape is None else [exact(dim) if isinstance(dim, int) else dim for dim in shape]
