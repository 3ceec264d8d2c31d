"""Undoes quantization, palettes and pruning, a chunk at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from opscope.ir import ReadError, TensorType
from opscope.ir.stored import CHUNK, Array
from opscope.parsing.weights import elements
from opscope.parsing.weights.elements import Arrays

Shape = tuple[int, ...]


class Part(NamedTuple):
    """One of the tensors that a compressed one is made from."""

    type: TensorType
    read: Callable[[], Arrays]

    @property
    def shape(self) -> Shape:
        return elements.shape_of(self.type)

    def whole(self) -> Array:
        return _joined(self.read(), self.shape)


Parts = Mapping[str, Part]


def decompressed(op: str, parts: Parts, type: TensorType, port: int) -> Arrays:
    """The result of one of an ML Program's `constexpr_` operators."""
    try:
        for chunk in _steps(op.removeprefix("constexpr_"), parts, elements.shape_of(type), port):
            with np.errstate(over="ignore"):
                yield chunk.astype(elements.scalar(type.dtype)) if "float" in (type.dtype or "") else chunk
    except KeyError as error:
        raise ReadError(f"its {op} lacks the operand {error}") from None
    except (ValueError, IndexError, TypeError, ZeroDivisionError):
        raise ReadError(f"the operands of its {op} do not fit each other") from None


def _steps(op: str, parts: Parts, shape: Shape, port: int) -> Arrays:
    match op:
        case "cast":
            return parts["source_val"].read()
        case "affine_dequantize":
            axis = range(len(shape))[parts["axis"].whole().item()]
            sizes = [-1 if at == axis else 1 for at in range(len(shape))]
            scales, zeros = (parts[name].whole().reshape(sizes) for name in ("scale", "zero_point"))
            return _scaled(parts["quantized_data"].read(), shape, scales, zeros)
        case "blockwise_shift_scale":
            return _in_blocks(parts["data"].read(), shape, parts)
        case "lut_to_dense" if "shape" in parts:  # before iOS 18, indices are packed into bytes
            table = parts["lut"].whole()
            return looked_up(_unpacked(parts["indices"], len(table).bit_length() - 1, shape), table)
        case "lut_to_dense":
            return _from_palettes(parts["indices"].read(), parts["indices"].shape, parts)
        case "sparse_to_dense":
            mask = _unpacked(parts["mask"], 1, shape) if "shape" in parts else parts["mask"].read()
            return _filled(mask, parts["nonzero_data"].whole())
    # These two give a mask, and the values where it is set.
    if op == "lut_to_sparse":
        stored = parts["indices_mask"].whole()
        dense = _from_palettes(
            _filled([stored.ravel()], parts["indices_nonzero_data"].whole()), stored.shape, parts
        )
        stored = stored.repeat(parts["lut"].shape[-1], _vector_axis(parts))
    else:
        stored = parts["data_mask"].whole()
        dense = _in_blocks(_filled([stored.ravel()], parts["nonzero_data"].whole()), stored.shape, parts)
    flat = stored.ravel()
    return (chunk[flat[at] != 0] for at, chunk in placed(dense)) if port else iter([flat])


def codes(
    blocks: Iterable[bytes], width: int, count: int, order: Literal["little", "big"] = "little"
) -> Arrays:
    """Numbers of up to eight bits. Programs pack them from the lowest bit, and layers from the highest."""
    if not 0 < width <= 8:
        raise ReadError(f"it is said to have {width} bits to a value")
    for block in elements.in_units(blocks, math.lcm(width, 8) // 8):
        found = np.frombuffer(block, np.uint8)
        if width < 8:
            bits = np.unpackbits(found, bitorder=order)
            found = np.zeros(len(bits) // width, np.uint8)
            for place in range(width):
                found |= bits[place::width][: len(found)] << (
                    place if order == "little" else width - 1 - place
                )
        yield found[: max(count, 0)]
        count -= len(found)


def looked_up(indices: Iterable[Array], table: Array) -> Arrays:
    for chunk in indices:
        if len(chunk) and not 0 <= chunk.min() <= chunk.max() < len(table):
            raise ReadError("one of its indices lies outside its palette")
        yield table[chunk]


def placed(arrays: Iterable[Array]) -> Iterator[tuple[Array, Array]]:
    """In chunks, each after the flat positions of its elements."""
    done = 0
    for array in arrays:
        for start in range(0, len(array), CHUNK):
            chunk = array[start : start + CHUNK]
            yield np.arange(done, done + len(chunk)), chunk
            done += len(chunk)


def spread(table: Array, shape: Shape, positions: Array) -> Array:
    """The entries at these positions of a tensor that the table divides into equal blocks."""
    found: Array = table.ravel()[_blocks(table.shape, shape, positions)]
    return found


def _blocks(counts: Shape, shape: Shape, positions: Array) -> Array:
    found = np.zeros(1, np.int64)
    for axis, (count, size) in enumerate(zip(counts, shape, strict=True)):
        if size % count:
            raise ValueError
        if count > 1:
            found = found * count + positions // (math.prod(shape[axis + 1 :]) * (size // count)) % count
    return found


def _joined(arrays: Iterable[Array], shape: Shape) -> Array:
    return np.concatenate([np.empty(0, np.uint8), *arrays]).reshape(shape)


def _unpacked(part: Part, width: int, shape: Shape) -> Arrays:
    return codes(map(bytes, part.read()), width, math.prod(shape))


def _scaled(data: Arrays, shape: Shape, scales: Array, zeros: Array) -> Arrays:
    for at, chunk in placed(data):
        with np.errstate(all="ignore"):
            real = (chunk.astype(np.float32) - spread(zeros, shape, at)) * spread(scales, shape, at)
        yield real


def _in_blocks(data: Arrays, shape: Shape, parts: Parts) -> Arrays:
    zeros = parts["offset"].whole() if "offset" in parts else np.zeros([1] * len(shape), np.float32)
    return _scaled(data, shape, parts["scale"].whole(), zeros)


def _vector_axis(parts: Parts) -> int:
    return int(parts["vector_axis"].whole().item()) if "vector_axis" in parts else 0


def _from_palettes(indices: Arrays, shape: Shape, parts: Parts) -> Arrays:
    """Each block of the tensor has a palette. An entry may be a vector, which lies along one axis."""
    palettes = parts["lut"].whole()
    *counts, entries, length = palettes.shape
    table = palettes.reshape(-1, entries, length)
    if length == 1:
        for at, chunk in placed(indices):
            yield table[_blocks(tuple(counts), shape, at), chunk, 0]
        return
    flat = _joined(indices, shape).ravel()
    inner = math.prod(shape[range(len(shape))[_vector_axis(parts)] + 1 :])
    for start in range(0, len(flat) * length, CHUNK):
        rows, within = np.divmod(np.arange(start, min(start + CHUNK, len(flat) * length)), inner)
        at = rows // length * inner + within
        yield table[_blocks(tuple(counts), shape, at), flat[at], rows % length]


def _filled(mask: Iterable[Array], listed: Array) -> Arrays:
    used = 0
    for _, chunk in placed(mask):
        places = np.flatnonzero(chunk)
        if used + len(places) > len(listed):
            raise ValueError
        dense = np.zeros(len(chunk), listed.dtype)
        dense[places] = listed[used : used + len(places)]
        used += len(places)
        yield dense
