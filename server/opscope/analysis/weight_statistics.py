"""Statistics of a stored tensor, in two passes over its chunks."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from opscope.ir.stored import Array, Scaling, StoredTensor

FIRST = 16
BINS = 64
_MAX_TEXT = 200
_MAX_EXACT = 2**53


class Statistics(NamedTuple):
    """From `minimum` on, over the finite values; of complex numbers, over their magnitudes."""

    first: list[float | str]
    zeros: int = 0
    nans: int = 0
    infinities: int = 0
    minimum: float | None = None
    maximum: float | None = None
    mean: float | None = None
    deviation: float | None = None
    histogram: tuple[int, ...] = ()


class RealValues(NamedTuple):
    first: list[float | str]
    minimum: float | None
    maximum: float | None


def measure(tensor: StoredTensor, *, with_histogram: bool = True) -> Statistics:
    first: list[float | str] = []
    zeros = nans = infinities = 0
    ends: list[Any] = []
    for chunk in tensor.chunks():
        first = first or plain(chunk[:FIRST])
        if chunk.dtype.hasobject:
            return Statistics(first)
        finite = _finite(chunk)
        zeros += len(chunk) - int(np.count_nonzero(chunk))
        if len(finite) < len(chunk):
            undefined = int(np.isnan(chunk).sum())
            nans += undefined
            infinities += len(chunk) - len(finite) - undefined
        ends = _widened(ends, finite)
    if not ends:
        return Statistics(first, zeros, nans, infinities)
    least, most = map(_number, ends)
    spread = _spread(tensor, float(ends[0]), float(ends[1]), with_histogram)
    return Statistics(first, zeros, nans, infinities, least, most, *spread)


def _spread(
    tensor: StoredTensor, least: float, most: float, with_histogram: bool
) -> tuple[float, float, tuple[int, ...]]:
    """Mean, deviation and histogram. Values are brought below 2 first, so that no square overflows."""
    unit = math.ldexp(1, math.frexp(max(-least, most))[1] - 1)  # a power of two, which divides exactly
    low, width = least / unit, most / unit - least / unit
    histogram = np.zeros(BINS + 1, np.int64)
    count, mean, squares = 0, 0.0, 0.0
    for chunk in tensor.chunks():
        numbers = _finite(chunk).astype(np.float64)
        if not len(numbers):
            continue
        numbers /= unit
        if with_histogram:
            places = (numbers - low) * BINS / (width or 1)
            histogram += np.bincount(places.astype(np.intp).clip(0, BINS), minlength=BINS + 1)
        own_mean = float(numbers.mean())
        numbers -= own_mean
        # Chan's formula joins the moments of two samples.
        step, share = own_mean - mean, len(numbers) / (count + len(numbers))
        squares += float(np.square(numbers, out=numbers).sum()) + step * step * count * share
        mean += step * share
        count += len(numbers)
    histogram[BINS - 1] += histogram[BINS]  # the last bin includes the maximum
    bins = tuple(histogram[:BINS].tolist()) if with_histogram else ()
    return (mean * unit, math.sqrt(squares / count) * unit, bins) if width else (least, 0.0, bins)


def real_values(tensor: StoredTensor, scaling: Scaling) -> RealValues:
    first: list[float | str] = []
    ends: list[Any] = []
    for chunk in dequantized(tensor, scaling):
        first = first or plain(chunk[:FIRST])
        ends = _widened(ends, _finite(chunk))
    return RealValues(first, _number(ends[0]), _number(ends[1])) if ends else RealValues(first, None, None)


def dequantized(tensor: StoredTensor, scaling: Scaling) -> Iterator[Array]:
    scales, zero_points = scaling.scales.ravel(), scaling.zero_points.ravel()
    start = 0
    for chunk in tensor.chunks():
        positions = np.arange(start, start + len(chunk))
        entries = np.zeros(1, np.int64)
        for axis, listed in enumerate(scaling.scales.shape):
            if listed > 1:
                along = positions // math.prod(tensor.shape[axis + 1 :]) % tensor.shape[axis]
                entries = entries * listed + along // scaling.spans[axis]
        with np.errstate(all="ignore"):
            real = ((chunk.astype(np.float64) - zero_points[entries]) * scales[entries]).astype(np.float32)
        yield real
        start += len(chunk)


def _finite(chunk: Array) -> Array:
    if chunk.dtype.kind not in "fc":
        return chunk
    numbers = np.abs(chunk) if chunk.dtype.kind == "c" else chunk
    is_finite = np.isfinite(numbers)
    return numbers if is_finite.all() else numbers[is_finite]


def _widened(ends: list[Any], numbers: Array) -> list[Any]:
    """The least and the greatest so far."""
    if not len(numbers):
        return ends
    return [min([numbers.min(), *ends]), max([numbers.max(), *ends])]


def _number(element: Any) -> float:
    """A float32 gets its own shortest digits: 0.1, not 0.10000000149011612."""
    if element.dtype.kind == "f":
        return float(str(element) if element.itemsize == 4 else element)
    return int(element) if abs(int(element)) <= _MAX_EXACT else float(element)


def plain(elements: Array) -> list[float | str]:
    """As strict JSON holds them."""
    return [_plain(element) for element in elements]


def _plain(element: Any) -> float | str:
    if isinstance(element, bytes):
        return element[:_MAX_TEXT].decode(errors="backslashreplace") + "…" * (len(element) > _MAX_TEXT)
    if element.dtype.kind == "c":
        return str(element).strip("()")
    if element.dtype.kind != "f":
        return _number(element) if abs(int(element)) <= _MAX_EXACT else str(element)
    if np.isfinite(element):
        return _number(element)
    return "NaN" if np.isnan(element) else "Infinity" if element > 0 else "-Infinity"
