"""Reads all the values of a constant."""

import re
from collections.abc import Iterator

import numpy as np

from opscope.formats.common.mlir import literals
from opscope.formats.common.mlir.document import Elements
from opscope.ir import ReadError, TensorType
from opscope.ir.stored import CHUNK, Array, NoValues, Scaling
from opscope.parsing import values
from opscope.parsing.weights import elements as streams
from opscope.parsing.weights import scalings
from opscope.parsing.weights.reader import Reading

_UNIFORM = re.compile(r"!quant\.uniform<\w+(?:<[^>]*>)?:\w+(?::(\d{1,9}))?,([^>]*)>")
_PAIR = re.compile(r"([^\s,:{}]+)(?:\s*:\s*(-?\d{1,18}))?")
_PARTS = {"complex64": "float32", "complex128": "float64"}


def find(stored: Elements) -> tuple[TensorType, Reading]:
    """As `WeightReader.find`."""
    type = stored.type.tensor
    if stored.encoding == "resource":
        raise NoValues("its values were left out when the file was written")
    if stored.encoding == "other":
        raise ReadError("the values of sparse, opaque and string constants are not read")
    streams.scalar(type.dtype)
    read = _listed if stored.encoding == "list" else _raw
    if not streams.count_of(type):
        return type, lambda: iter(())
    if literals.is_splat(stored):
        return type, lambda: streams.filled(read(stored, 1), type)
    return type, lambda: read(stored, streams.count_of(type))


def scaling(stored: Elements, shape: tuple[int, ...]) -> Scaling | str | None:
    """From a quantized element type."""
    if not stored.type.more.startswith("!quant."):
        return None
    if not (found := _UNIFORM.match(stored.type.more)):
        return "only uniform quantization of a whole tensor or along one axis is read"
    pairs = _PAIR.findall(found[2])
    try:
        scales = np.array([float(literals.number(scale, "float64")) for scale, _ in pairs])
    except ValueError:
        return "its scales are not numbers"
    zero_points = np.array([int(zero or 0) for _, zero in pairs], np.int64)
    return scalings.along(shape, scales, zero_points, int(found[1]) if found[1] else None)


def _raw(stored: Elements, count: int) -> streams.Arrays:
    type = stored.type.tensor
    length = (stored.end - stored.start) // (2 if stored.encoding == "hex" else 1)
    if length == count * literals.width(type.dtype):
        if type.dtype == "int48":
            raise ReadError("values of the type int48 are not read")
        yield from streams.from_bytes(_blocks(stored), type.dtype, packed=False)
    elif type.dtype == "bool" and length == (count + 7) // 8:
        for block in _blocks(stored):
            yield np.unpackbits(np.frombuffer(block, np.uint8), bitorder="little")[:count] != 0
            count -= 8 * len(block)
    else:
        raise ReadError(f"it holds {length:,} bytes, which do not fit {values.type_text(type)}")


def _blocks(stored: Elements) -> Iterator[bytes]:
    for start in range(stored.start, stored.end, 8 * CHUNK):
        block = stored.content[start : min(start + 8 * CHUNK, stored.end)]
        try:
            yield bytes.fromhex(block) if isinstance(block, str) else block
        except ValueError:
            raise ReadError("its values are not all hexadecimal digits") from None


def _listed(stored: Elements, _count: int) -> streams.Arrays:
    dtype = stored.type.tensor.dtype or ""
    if part := _PARTS.get(dtype):
        return streams.from_bytes(streams.as_bytes(_numbers(stored, part), part), dtype)
    return _numbers(stored, dtype)


def _numbers(stored: Elements, dtype: str) -> streams.Arrays:
    text, start = str(stored.content), stored.start
    while start < stored.end:
        end = text.find(",", start + CHUNK, stored.end)
        end = stored.end if end < 0 else end
        try:
            yield _array(literals.ELEMENT.findall(text, start, end), dtype)
        except (ValueError, OverflowError):
            raise ReadError(f"its values are not all numbers of the type {dtype}") from None
        start = end


def _array(listed: list[str], dtype: str) -> Array:
    own = streams.scalar(dtype)
    if "float" not in dtype:
        wide = [int(literals.number(text, None)) % 2**64 for text in listed]
        return np.array(wide, np.uint64).view(np.int64).astype(own)
    with np.errstate(over="ignore"):
        array = np.array([0.0 if "x" in text else float(text) for text in listed]).astype(own)
    bits = array.view(f"<u{own.itemsize}")
    for at in (at for at, text in enumerate(listed) if "x" in text):
        bits[at] = int(listed[at], 16)
    return array
