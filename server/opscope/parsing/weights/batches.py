"""Searches many small tensors for NaN at once. One at a time, opening the file takes longer than reading."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from opscope.ir import ReadError, TensorType, Value
from opscope.parsing.weights import elements
from opscope.parsing.weights.files import BLOCK, Files

_Span = tuple[int, int, Value]  # offset and length


def without_nans(files: Files, values: Iterable[Value]) -> set[Value]:
    """Some of those that hold none. The rest must be read one by one."""
    spans: dict[tuple[str | None, str | None], list[_Span]] = defaultdict(list)
    sizes: dict[TensorType, int] = {}
    for value in values:
        weight, type = value.data, value.type
        if weight and weight.offset is not None and weight.length and weight.length <= BLOCK:
            if type not in sizes:
                sizes[type] = _whole_bytes(type)
            if weight.length == sizes[type]:
                spans[weight.file, type.dtype].append((weight.offset, weight.length, value))
    clean: set[Value] = set()
    for (location, dtype), listed in spans.items():
        with suppress(ReadError, OSError), files.open(location) as file:
            batch, raw = [], bytearray()
            for number, (offset, length, value) in enumerate(listed, start=1):
                batch.append(value)
                for block in files.span(file, offset, length):
                    raw += block
                if len(raw) >= BLOCK or number == len(listed):
                    with np.errstate(invalid="ignore"):  # a signalling NaN
                        if not np.isnan(np.frombuffer(raw, elements.scalar(dtype))).any():
                            clean.update(batch)
                    batch, raw = [], bytearray()
    return clean


def _whole_bytes(type: TensorType) -> int:
    """0 unless it is known, and no element shares a byte."""
    try:
        return 0 if elements.bits(type.dtype) % 8 else elements.size_of(type)
    except ReadError:
        return 0
