"""Small tools for columns of integers and the graphs that they describe."""

from collections.abc import Hashable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from opscope.ir.node_columns import Ints, Mask, ints

__all__ = ["Distinct", "Grouped", "Ints", "Mask", "ints", "running_total"]

T = TypeVar("T", bound=Hashable)


def running_total(values: NDArray[Any]) -> Ints:
    """`result[b] - result[a]` is the sum of `values[a:b]`."""
    total = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=total[1:])
    return total


class Distinct(dict[T, int], Generic[T]):
    """Numbers each value when it is first looked up."""

    def __init__(self, first: T) -> None:
        super().__init__({first: 0})
        self.listed = [first]

    def __missing__(self, value: T) -> int:
        self.listed.append(value)
        return self.setdefault(value, len(self))


class Grouped:
    """The rows of a table, looked up by a key below `size`. Equal keys keep their order."""

    def __init__(self, keys: Ints, size: int, rows: Ints | None = None) -> None:
        order = np.argsort(keys, kind="stable")
        self.rows = order if rows is None else rows[order]
        self.starts = running_total(np.bincount(keys, minlength=size))

    def between(self, first: int, end: int) -> Ints:
        return self.rows[self.starts.item(first) : self.starts.item(end)]

    def __getitem__(self, key: int) -> list[int]:
        rows: list[int] = self.between(key, key + 1).tolist()
        return rows
