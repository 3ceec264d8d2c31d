"""How far one tensor lies from another."""

import math
import sys
from typing import NamedTuple

import numpy as np

from opscope.formats.programs import Data
from opscope.running import statistics
from opscope.running.schema import Fault
from opscope.running.statistics import Array

WORST = 2.0
_SKETCHED = 32  # elements
_MASK_VALUES = (-1e4, -65504)  # what exporters add to hide a position, besides vast negative numbers
_VAST = -1e9
_SAME_SORTED = 1e-4


class Distance(NamedTuple):
    """`error` is the length of the difference over that of the longer tensor, or None if that says nothing.

    For labels, indices and truth values it is the share of elements that differ.
    """

    error: float | None
    largest: float | None = None
    fault: Fault | None = None
    is_partial: bool = False  # both hold NaN or +inf in the same places, which were left out


UNKNOWN = Distance(None)
NONE = Distance(0.0, 0.0)
EMPTY = Distance(0.0)  # between tensors without elements


class Tolerance(NamedTuple):
    rtol: float
    atol: float

    def is_passed_by(self, distance: Distance, share: float = 1) -> bool:
        """Whether the distance is known to be more than this share of the tolerance."""
        if distance.fault:
            return True
        is_small = distance.largest is not None and distance.largest <= self.atol * share
        return not is_small and (distance.error or 0) > self.rtol * share


def between_outputs(a: Data, b: Data) -> Distance:
    """Sequences and maps must also be divided and labelled alike."""
    if _layout(a) != _layout(b):
        return Distance(WORST, None, "shape")
    return between(statistics.as_array(a), statistics.as_array(b), is_output=True)


def _layout(data: Data) -> object:
    if isinstance(data, np.ndarray):
        return data.shape
    return set(data) if isinstance(data, dict) else data and [_layout(each) for each in data]


def between(a: Array, b: Array, is_output: bool = False) -> Distance:
    """Masked positions would drown the rest, so they are left out; in an output, only equal ones."""
    if a.shape != b.shape:
        return Distance(WORST, None, "shape")
    if not a.size:
        return EMPTY
    if not any(_is_continuous(each) for each in (a, b)) or not all(map(statistics.is_numeric, (a, b))):
        share = float(np.count_nonzero(a != b)) / a.size
        return Distance(share, None) if share else NONE
    apart = length_a = length_b = largest = 0.0
    is_partial = is_measured = False
    with np.errstate(all="ignore"):
        for x, y in zip(statistics.chunks(a), statistics.chunks(b), strict=False):
            if not (lengths := _ordinary_lengths(x, y)):
                x, y = x.astype(np.float64), y.astype(np.float64)
                masked = _is_mask(x) & ((x == y) if is_output else _is_mask(y))
                lost = (np.isnan(x) & np.isnan(y)) | ((x == np.inf) & (y == np.inf))
                is_partial |= bool(lost.any())
                # An output that is all negative infinity shows as little as one that is all NaN.
                is_measured |= not (lost | (masked & np.isinf(x) & is_output)).all()
                x, y = x[~(masked | lost)], y[~(masked | lost)]
                if not (np.isfinite(x).all() and np.isfinite(y).all()):
                    return Distance(WORST, None, "non-finite")
                lengths = _length(x), _length(y)
            if len(x):
                is_measured, difference = True, x - y
                if length := _length(difference):
                    largest = min(max(largest, float(np.abs(difference).max())), sys.float_info.max)
                apart = math.hypot(apart, length)
                length_a, length_b = math.hypot(length_a, lengths[0]), math.hypot(length_b, lengths[1])
    if not is_measured:
        return Distance(None, is_partial=True)
    error = apart and apart / max(length_a, length_b)
    return Distance(error if error < WORST else WORST, largest, None, is_partial)


def is_rearranged(a: Array, b: Array) -> bool:
    """Whether one seems to hold the other's values in another order."""
    if not (statistics.is_floating(a) and statistics.is_floating(b)):
        return False
    x, y = (np.sort(each.astype(np.float32), axis=None) for each in (a, b))
    return (between(x, y).error or 0) < _SAME_SORTED


def sketch(array: Array) -> Array | None:
    """A few elements by which to know the tensor again. None if many others could have the same."""
    if not statistics.is_floating(array) or array.size < 8:
        return None
    few = array.reshape(-1)[statistics.positions(array.size, _SKETCHED)].astype(np.float64)
    few[~(few > _MASK_VALUES[0]) | (few > 1e30)] = 0
    return few if len(set(few.tolist())) > 3 else None


def _is_continuous(array: Array) -> bool:
    """Narrow integers stand for real numbers."""
    return (
        array.dtype.kind == "c"
        or statistics.is_floating(array)
        or (array.dtype.kind != "b" and array.itemsize == 1)
    )


def _is_mask(values: Array) -> Array:
    found: Array = (values <= _VAST) | (values == _MASK_VALUES[0]) | (values == _MASK_VALUES[1])
    return found


def _ordinary_lengths(x: Array, y: Array) -> tuple[float, float] | None:
    """None if either may hold a mask, NaN or infinity, or needs a wider type."""
    if x.dtype.kind != "f" or y.dtype.kind != "f":
        return None
    lengths = _length(x), _length(y)
    if not sum(lengths) < 1e30:
        return None
    return lengths if max(lengths) < -_MASK_VALUES[0] or min(x.min(), y.min()) > _MASK_VALUES[0] else None


def _length(values: Array) -> float:
    if 1e-25 < (squares := float(values @ values)) < math.inf:
        return math.sqrt(squares)
    if not values.any():
        return 0.0
    scale = float(np.abs(values).max())
    return scale * float(np.linalg.norm(values / scale))
