"""What is kept of a tensor once it has been seen."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opscope.formats.programs import Data
from opscope.running.schema import RunTensor

Array = NDArray[Any]
BINS = 24
_CHUNK = 2**18  # elements: what is made on the way stays in the processor's cache
_SAMPLED = 2**16
_FLOAT16_LIMIT = 65520  # the least that rounds to infinity


def is_floating(array: Array) -> bool:
    return array.dtype.kind == "f" or (array.dtype.kind == "V" and "float" in array.dtype.name)


def is_numeric(array: Array) -> bool:
    return array.dtype.kind not in "OUS"


def as_array(data: Data) -> Array:
    """The elements of a sequence or map in a row."""
    if isinstance(data, np.ndarray):
        return data
    if isinstance(data, dict):
        return np.array([data[key] for key in sorted(data)])
    parts = [as_array(each).ravel() for each in data or ()]
    return np.concatenate(parts) if parts else np.zeros(0, np.float32)


def chunks(array: Array) -> Iterator[Array]:
    """Flat, in a type that NumPy computes with quickly. A complex number is its two parts."""
    flat = array.reshape(-1)
    if flat.dtype.kind == "c":
        flat = flat.view(flat.real.dtype)
    is_quick = flat.dtype.kind in "iu" or flat.dtype in (np.float32, np.float64)
    for start in range(0, len(flat), _CHUNK):
        chunk = flat[start : start + _CHUNK]
        yield chunk if is_quick else chunk.astype(np.float32)


@lru_cache(maxsize=64)
def positions(count: int, most: int) -> Array:
    """The same scattered few for every tensor of a size. A stride could keep hitting one channel."""
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).integers(count, size=most))


def measure(name: str, data: Data) -> RunTensor:
    array = as_array(data)
    is_tensor = array is data
    found: RunTensor = {
        "name": name,
        "dtype": (array.dtype.name if is_numeric(array) else "string") if is_tensor else "sequence",
        "shape": list(array.shape) if is_tensor else [len(data or ())],
        "count": array.size,
        "minimum": None,
        "maximum": None,
        "mean": None,
        "zeros": 0,
        "nans": 0,
        "infinities": 0,
        "over_float16": 0,
        "histogram": [],
    }
    if is_numeric(array):
        with np.errstate(all="ignore"):
            _add_figures(found, array)
    return found


def _add_figures(found: RunTensor, array: Array) -> None:
    least, most, mean, finite = np.inf, -np.inf, 0.0, 0
    for chunk in chunks(array):
        low, high = float(chunk.min()), float(chunk.max())
        if not (np.isfinite(low) and np.isfinite(high)):
            nans, kept = int(np.count_nonzero(np.isnan(chunk))), chunk[np.isfinite(chunk)]
            found["nans"] += nans
            found["infinities"] += len(chunk) - len(kept) - nans
            if not len(chunk := kept):
                continue
            low, high = float(chunk.min()), float(chunk.max())
        if low <= 0 <= high:
            found["zeros"] += int(np.count_nonzero(chunk == 0))
        largest = max(-low, high)
        if largest >= _FLOAT16_LIMIT and is_floating(array):
            found["over_float16"] += int(np.count_nonzero(np.abs(chunk) >= _FLOAT16_LIMIT))
        own = float(chunk.mean(dtype=np.float64) if largest < 1e300 else (chunk / len(chunk)).sum())
        finite += len(chunk)
        mean = mean * (1 - len(chunk) / finite) + own * (len(chunk) / finite)
        least, most = min(least, low), max(most, high)
    if finite:
        found |= {"minimum": least, "maximum": most, "mean": min(max(mean, least), most)}
        found["histogram"] = _histogram(array, least, most)


def _histogram(array: Array, least: float, most: float) -> list[int]:
    flat = array.reshape(-1)
    sample = flat if flat.size <= _SAMPLED else flat[positions(flat.size, _SAMPLED)]
    values = next(chunks(sample)).astype(np.float64)
    values = values[np.isfinite(values)]
    if not (width := most / 2 - least / 2):  # halves, since the range itself may overflow
        return [len(values)]
    bins = np.clip(((values / 2 - least / 2) / width * BINS).astype(np.intp), 0, BINS - 1)
    counts: list[int] = np.bincount(bins, minlength=BINS).tolist()
    return counts
