"""A stored tensor whose values can be read, a chunk at a time. Not in `opscope.ir`, as it needs NumPy."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from opscope.ir.errors import ReadError

Array = NDArray[Any]
CHUNK = 2**18  # elements


class NoValues(ReadError):
    """There is no such tensor, or the model's files do not hold its values."""


@dataclass(frozen=True)
class StoredTensor:
    name: str
    dtype: str  # the file's; in chunks, one that NumPy lacks is widened and strings are bytes objects
    shape: tuple[int, ...]
    # Each call reads the values anew: flat, in row-major order, CHUNK in every array but the last.
    chunks: Callable[[], Iterator[Array]]

    @property
    def count(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Scaling:
    """A stored number q stands for `scale * (q - zero_point)`.

    Both arrays have the tensor's rank. Along each axis, one of their entries serves `spans[axis]` elements.
    """

    scales: Array
    zero_points: Array
    spans: tuple[int, ...]
    axis: int | None  # as the file states it; None if one scale serves the whole tensor
