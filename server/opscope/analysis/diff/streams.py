"""A tensor's values as they stream by: cut at other places, or in another order, in bounded memory."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from opscope.ir import ReadError
from opscope.ir.stored import CHUNK, Array
from opscope.ir.tensors import View

_MOST_HELD = 2**25  # elements
_MOST_PASSES = 4


class Stream:
    def __init__(self, chunks: Iterable[Array]) -> None:
        self._chunks = iter(chunks)
        self._held: Array = np.empty(0)

    def take(self, count: int) -> Array:
        """Raises ReadError if there are fewer."""
        if len(first := self._next(count)) == count:
            return first
        whole, filled = np.empty(count, first.dtype), len(first)
        whole[:filled] = first
        while filled < count:
            piece = self._next(count - filled)
            whole[filled : filled + len(piece)] = piece
            filled += len(piece)
        return whole

    def skip(self, count: int) -> None:
        while count:
            count -= len(self._next(count))

    def _next(self, most: int) -> Array:
        while most and not len(self._held):
            if (chunk := next(self._chunks, None)) is None:
                raise ReadError("it has fewer values than its counterpart")
            self._held = chunk
        piece, self._held = self._held[:most], self._held[most:]
        return piece


def viewed(read: Callable[[], Iterable[Array]], view: View) -> Iterator[Array]:
    """The elements that `view` picks, in its order. Raises ReadError if too many would have to be held."""
    axes = [(size, stride) for size, stride in zip(view.sizes, view.strides, strict=True) if size != 1]
    if not math.prod(view.sizes):
        return
    (count, step), inner = (axes or [(1, 0)])[0], axes[1:]
    if _reach(inner) <= min(step, _MOST_HELD):  # its slabs follow each other
        stream = Stream(read())
        stream.skip(view.offset)
        for number in range(count):
            stream.skip(step - _reach(inner) if number else 0)
            yield from _picked(stream.take(_reach(inner)), inner)
    elif _reach(axes) <= _MOST_HELD:
        stream = Stream(read())
        stream.skip(view.offset)
        yield from _picked(stream.take(_reach(axes)), axes)
    elif count <= _MOST_PASSES:
        sizes, strides = (tuple(axis[at] for axis in inner) for at in (0, 1))
        for number in range(count):
            yield from viewed(read, View(view.offset + number * step, sizes, strides))
    else:
        raise ReadError(
            f"it is stored in another order, and has more than {_MOST_HELD:,} values to rearrange"
        )


def _reach(axes: list[tuple[int, int]]) -> int:
    return 1 + sum((size - 1) * stride for size, stride in axes)


def _picked(held: Array, axes: list[tuple[int, int]]) -> Iterator[Array]:
    """`held` has exactly the reach of the axes."""
    sizes, strides = [size for size, _ in axes], [stride * held.itemsize for _, stride in axes]
    picked = np.ndarray(sizes, held.dtype, np.ascontiguousarray(held), strides=strides)
    if picked.size <= CHUNK:
        yield picked.ravel()
        return
    rows = max(CHUNK * len(picked) // picked.size, 1)
    yield from (picked[start : start + rows].ravel() for start in range(0, len(picked), rows))
