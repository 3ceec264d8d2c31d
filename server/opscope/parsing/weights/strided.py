"""Reads a tensor that is a strided view of stored elements, such as a slice or a channels-last kernel."""

import math
from collections.abc import Sequence
from typing import IO

import numpy as np

from opscope.ir import ReadError, TensorType
from opscope.ir.stored import CHUNK
from opscope.parsing.weights import elements
from opscope.parsing.weights.files import Files


def read(
    files: Files, file: IO[bytes], start: int, type: TensorType, strides: Sequence[int]
) -> elements.Arrays:
    """`start` counts bytes, and `strides` elements. Unless these lie in order, their span is held whole."""
    shape, count = elements.shape_of(type), elements.count_of(type)
    if len(strides) != len(shape) or min([start, *strides]) < 0:
        raise ReadError("its strides are damaged")
    if not count:
        return
    steps = [(size, stride) for size, stride in zip(shape, strides, strict=True) if size > 1]
    sizes = [size for size, _ in steps]
    reach = 1 + sum((size - 1) * stride for size, stride in steps)
    blocks = files.span(file, start, reach * elements.scalar(type.dtype).itemsize)
    stored = elements.from_bytes(blocks, type.dtype, packed=False)
    if all(stride == math.prod(sizes[at + 1 :]) for at, (_, stride) in enumerate(steps)):
        yield from stored
        return
    storage = np.concatenate(list(stored))
    for first in range(0, count, CHUNK):
        indices = np.unravel_index(np.arange(first, min(first + CHUNK, count)), sizes)
        yield storage[sum(index * stride for index, (_, stride) in zip(indices, steps, strict=True))]
