"""Streams of bytes and numbers as arrays of a tensor's elements."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from opscope.ir import ReadError, TensorType, dtypes
from opscope.ir.stored import CHUNK, Array, NoValues
from opscope.parsing import values

Arrays = Iterator[Array]

_MAX_RANK = 64  # NumPy's
_NATIVE = {*values.STRUCT_CODES, "complex64", "complex128"}
_MAX_VARINT_BYTES = 10


def shape_of(type: TensorType) -> tuple[int, ...]:
    sizes = tuple(size for size in type.shape or () if isinstance(size, int) and size >= 0)
    if sizes != type.shape or len(sizes) > _MAX_RANK:
        raise ReadError("its values are not read, because the file gives it no definite shape")
    return sizes


def count_of(type: TensorType) -> int:
    return math.prod(shape_of(type))


def scalar(dtype: str | None) -> np.dtype[Any]:
    """One element, with a byte to itself if it is narrower."""
    name = (dtype or "").removeprefix("q")  # TensorFlow's quantized integers
    if name in _NATIVE:
        return np.dtype(name)
    if name == "string":
        return np.dtype(object)
    import ml_dtypes  # slower to import than all the rest of a worker

    if name.startswith(("bfloat", "float", "int", "uint")) and hasattr(ml_dtypes, name):
        extended: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
        return extended
    raise ReadError(f"values of {f'the type {dtype}' if dtype else 'an unknown type'} are not read")


def widened(dtype: str | None) -> np.dtype[Any]:
    """The type itself if NumPy has it, or else one that holds all its values exactly."""
    own = scalar("float32" if dtypes.is_in_blocks(dtype) else dtype)
    if own.name in _NATIVE or own.hasobject:
        return own
    return np.dtype("float32" if "float" in own.name else "uint8" if "uint" in own.name else "int8")


def bits(dtype: str | None) -> int:
    own = scalar(dtype)  # refuses what is not read
    return dtypes.bits(dtype) or 8 * own.itemsize


def from_bytes(blocks: Iterable[bytes], dtype: str | None, *, packed: bool = True) -> Arrays:
    """Little-endian elements. Narrow ones are `packed` from the lowest bit, and may end in padding."""
    own, width = scalar(dtype), bits(dtype)
    if own.hasobject:
        raise ReadError("strings that are stored as raw bytes are not read")
    is_packed = packed and width < 8
    for block in in_units(blocks, math.lcm(width, 8) // 8 if is_packed else own.itemsize):
        raw = np.frombuffer(block, np.uint8)
        if is_packed:
            yield _unpacked(raw, width).view(own)
        elif own.kind == "b":
            yield raw != 0
        else:
            raw = raw & (2**width - 1) if width < 8 else raw
            yield raw[: len(raw) - len(raw) % own.itemsize].view(own)


def in_units(blocks: Iterable[bytes], unit: int) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        joined = rest + block
        end = len(joined) - len(joined) % unit
        rest = joined[end:]
        yield joined[:end]
    yield rest


def _unpacked(raw: Array, width: int) -> Array:
    if 8 % width == 0:
        return np.stack([raw >> shift & 2**width - 1 for shift in range(0, 8, width)], axis=1).ravel()
    single = np.unpackbits(raw, bitorder="little")
    rows = single[: len(single) - len(single) % width].reshape(-1, width)
    return np.packbits(rows, axis=1, bitorder="little").ravel()


def from_varints(blocks: Iterable[bytes]) -> Arrays:
    """Protobuf's packed integers, as uint64."""
    rest = b""
    for block in blocks:
        joined = rest + block
        raw = np.frombuffer(joined, np.uint8)
        ends = np.flatnonzero(raw < 0x80) + 1
        starts = np.concatenate(([0], ends))
        rest, starts = joined[starts[-1] :], starts[:-1]
        sizes = ends - starts
        longest = int(sizes.max(initial=0))
        if max(longest, len(rest)) > _MAX_VARINT_BYTES:
            raise ReadError("its list of numbers is damaged")
        numbers = np.zeros(len(starts), np.uint64)
        for place in range(longest):
            longer = sizes > place
            numbers[longer] |= (raw[starts[longer] + place] & 0x7F).astype(np.uint64) << np.uint64(7 * place)
        yield numbers
    if rest:
        raise ReadError("its list of numbers is damaged")


def from_list(items: Sequence[Any], dtype: Any) -> Arrays:
    for start in range(0, len(items), CHUNK):
        yield np.array(items[start : start + CHUNK], dtype)


def as_bytes(arrays: Iterable[Array], dtype: Any) -> Iterator[bytes]:
    """Integers are cut to their lowest bytes."""
    return (array.astype(dtype, copy=False).tobytes() for array in arrays)


def size_of(type: TensorType) -> int:
    return (count_of(type) * bits(type.dtype) + 7) // 8


def size_in_full(type: TensorType) -> int:
    """With a byte to each narrow element."""
    return count_of(type) * (1 if dtypes.is_in_blocks(type.dtype) else scalar(type.dtype).itemsize)


def check_size(type: TensorType, length: int, *, padding: int = 0) -> None:
    needed = size_of(type)
    if needed and not length:
        raise NoValues("the file gives its type and shape, but holds no values for it")
    if type.dtype != "string" and not needed <= length <= needed + padding:
        raise ReadError(f"it holds {length:,} bytes, which do not fit {values.type_text(type)}")


def filled(arrays: Iterable[Array], type: TensorType) -> Arrays:
    """The last value fills the rest of the tensor, or zero if there is none."""
    missing = count_of(type)
    last = np.array([b""], object) if type.dtype == "string" else np.zeros(1, scalar(type.dtype))
    for array in arrays:
        missing -= len(array)
        last = array[-1:] if len(array) else last
        yield array
    for left in range(missing, 0, -CHUNK):
        yield last.repeat(min(left, CHUNK))


def scattered(positions: Array, listed: Array, count: int, background: Any = 0) -> Arrays:
    """A sparse tensor in full, from its values and their flat positions."""
    if len(positions) != len(listed) or not ((positions >= 0) & (positions < count)).all():
        raise ReadError("the indices of the sparse tensor do not fit its values or its shape")
    order = np.argsort(positions, kind="stable")
    positions, listed = positions[order], listed[order]
    for start in range(0, count, CHUNK):
        dense = np.full(
            min(CHUNK, count - start), b"" if listed.dtype.hasobject else background, listed.dtype
        )
        first, end = np.searchsorted(positions, (start, start + CHUNK))
        dense[positions[first:end] - start] = listed[first:end]
        yield dense


def chunked(arrays: Iterable[Array], type: TensorType) -> Arrays:
    """Exactly the tensor's elements, widened, in chunks that do not depend on how they were stored."""
    wide, count = widened(type.dtype), count_of(type)
    # What the last byte of packed elements has room for:
    spare = 0 if dtypes.is_in_blocks(type.dtype) else 7 // bits(type.dtype)
    held = np.empty(0, wide)
    seen = 0
    for array in arrays:
        with np.errstate(invalid="ignore"):  # a signalling NaN
            wanted = array[: max(count - seen, 0)].astype(wide, copy=False)
        seen += len(array)
        if seen > count + spare:
            raise ReadError(f"it holds more values than fit {values.type_text(type)}")
        held = np.concatenate((held, wanted)) if len(held) else wanted
        while len(held) >= CHUNK:
            yield held[:CHUNK]
            held = held[CHUNK:]
    if count and not seen:
        raise NoValues("the file gives its type and shape, but holds no values for it")
    if seen < count:
        raise ReadError(f"it holds {seen:,} values, which do not fill {values.type_text(type)}")
    if len(held):
        yield held


def whole(arrays: Iterable[Array], type: TensorType) -> Array:
    """All of a tensor that describes another, such as its scales or indices."""
    return np.concatenate([np.empty(0, widened(type.dtype)), *chunked(arrays, type)]).reshape(shape_of(type))
