"""Attribute values and small constants as strict JSON of bounded size.

What is cut short ends in its full length and a checksum, so that two different values never look
equal to a comparison. A large tensor is only its type, which `is_abridged` tells.
"""

import hashlib
import json
import math
import re
import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from opscope.ir import Dim, Json, TensorType, Weight, dtypes

MAX_ITEMS = 256  # of a list that is shown whole
MAX_CHARACTERS = 2000
MAX_ELEMENTS = 16  # of a tensor whose values are shown
_ITEMS_OF_A_LONG_LIST = 16
_MAX_PREVIEW_CHARACTERS = 80
_MAX_PREVIEW_FLOATS = 6
_MAX_KEPT_INTEGERS = 64  # in Weight.values
_MAX_KEPT_FLOATS = 8
_MAX_RANK = 8
_MAX_STORED_RANK = 64

STRUCT_CODES = {
    "bool": "?",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float16": "e",
    "float32": "f",
    "float64": "d",
}
_COMPLEX_PARTS = {"complex64": "float32", "complex128": "float64"}
_PACKED = ("int4", "uint4", "float4_e2m1fn", "int2", "uint2")  # of those that are decoded here
# A tensor's type, a count of bytes, or what is nested too deeply.
_STAND_IN = re.compile(
    r"(?:(?:b?float|q?u?int|bool|complex|string|variant)\w*|\?)\[[\d,?]*\]|[\d,]+ bytes?|…"
)


def integer(value: int) -> Json:
    return value if -(2**53) <= value <= 2**53 else str(value)


def float64(value: float) -> Json:
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def float32(value: float) -> Json:
    """The shortest decimal that is this float32: 0.1, not 0.10000000149011612."""
    return _shortest(value, "<f") if value and math.isfinite(value) else float64(value)


def float16(value: float) -> Json:
    return _shortest(value, "<e") if value and math.isfinite(value) else float64(value)


@lru_cache(maxsize=4096)
def _shortest(value: float, code: str) -> float:
    # A normal float32 survives six digits, so rounding to six also finds every shorter form.
    for digits in range(6 if code == "<f" and abs(value) > 1e-37 else 1, 10):
        candidate = float(f"{value:.{digits}g}")
        try:
            if struct.pack(code, candidate) == struct.pack(code, value):
                return candidate
        except OverflowError:  # rounded up past the type's largest value
            continue
    return value


def text(value: bytes | str) -> str:
    """Text as it is, and bytes that are not text as their count."""
    if isinstance(value, bytes):
        try:
            value = value.decode()
        except UnicodeDecodeError as error:
            return f"{len(value):,} bytes {checksum(error.object)}"
    if len(value) <= MAX_CHARACTERS:
        return value
    ending = checksum(value.encode(errors="replace"))
    return f"{value[:MAX_CHARACTERS]}… {len(value):,} characters in all {ending}"


def items(values: Sequence[Any], convert: Callable[[Any], Json]) -> list[Json]:
    """Each value converted, or only the first few of a long list."""
    if len(values) <= MAX_ITEMS:
        return [convert(value) for value in values]
    ending = checksum(msgspec.msgpack.encode(values[:], enc_hook=str))
    shown = [convert(value) for value in values[:_ITEMS_OF_A_LONG_LIST]]
    return [*shown, f"… {len(values):,} values in all {ending}"]


def checksum(content: bytes) -> str:
    return f"(checksum {hashlib.sha256(content).hexdigest()[:24]})"


def is_abridged(value: Json) -> bool:
    """Whether different values in a file could have given this one."""
    if isinstance(value, list | dict):
        return any(map(is_abridged, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(_STAND_IN.fullmatch(value))


def plain(value: Any, depth: int = 32) -> Json:
    """Any tree of Python values, such as parsed JSON, made strict and bounded."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return integer(value)
    if isinstance(value, float):
        return float64(value)
    if isinstance(value, str | bytes):
        return text(value)
    if depth <= 0:
        return "…"
    if isinstance(value, dict):
        return {text(str(key)): plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return items(value, lambda item: plain(item, depth - 1))
    return text(str(value))


def type_text(type: TensorType) -> str:
    """Such as `float32[batch,3,?]`."""
    if type.container:
        return type.container
    if type.shape is None:
        return type.dtype or "?"
    return f"{type.dtype or '?'}[{','.join('?' if size is None else str(size) for size in type.shape)}]"


def small_count(shape: Sequence[Dim] | None, most: int = MAX_ELEMENTS) -> int | None:
    """The number of elements, if it is known and there are few enough to show."""
    if shape is None or len(shape) > _MAX_RANK:
        return None
    count = 1
    for size in shape:
        if not isinstance(size, int) or size < 0:
            return None
        count *= size
    return count if count <= most else None


def decoded_count(type: TensorType) -> int | None:
    """The number of elements, if there are few enough to show or to keep."""
    return small_count(type.shape, _MAX_KEPT_INTEGERS if _is_whole(type.dtype) else MAX_ELEMENTS)


def _is_whole(dtype: str | None) -> bool:
    return dtype == "bool" or "int" in (dtype or "")


def stored_bytes(type: TensorType) -> int | None:
    """The size of a tensor's raw data, with narrow types packed; None if the type does not settle it."""
    sizes = [size for size in type.shape or () if isinstance(size, int)]
    if dtypes.bits(type.dtype) == 0 or tuple(sizes) != type.shape or len(sizes) > _MAX_STORED_RANK:
        return None
    return dtypes.byte_count(type.dtype, math.prod(sizes))


def decode(dtype: str | None, raw: bytes, count: int) -> list[Json] | None:
    """The `count` elements in little-endian `raw`; None if the type is unknown or the size is wrong."""
    if dtype in STRUCT_CODES:
        layout = f"<{count}{STRUCT_CODES[dtype]}"
        if len(raw) != struct.calcsize(layout):
            return None
        return numbers(dtype, struct.unpack(layout, raw))
    if dtype in _COMPLEX_PARTS:
        parts = decode(_COMPLEX_PARTS[dtype], raw, 2 * count)
        return None if parts is None else _complex_numbers(parts)
    return _decode_narrow(dtype, raw, count) if dtype else None


def _decode_narrow(dtype: str, raw: bytes, count: int) -> list[Json] | None:
    if dtype in _PACKED and (bits := dtypes.bits(dtype)):
        if len(raw) != (count * bits + 7) // 8:
            return None
        raw = bytes(byte >> shift & (1 << bits) - 1 for byte in raw for shift in range(0, 8, bits))[:count]
    elif dtype != "bfloat16" and not dtype.startswith("float8_"):
        return None
    # Imported here because NumPy takes longer to load than most models take to read.
    import ml_dtypes
    import numpy as np

    scalar = getattr(ml_dtypes, dtype, None)
    if scalar is None or len(raw) != count * np.dtype(scalar).itemsize:
        return None
    with np.errstate(invalid="ignore"):
        wide = np.frombuffer(raw, scalar).astype(np.float32).tolist()
    return [int(value) if "int" in dtype else float32(value) for value in wide]


def from_bits(dtype: str, stored: Sequence[int], count: int) -> list[Json] | None:
    """Elements of a narrow type that are stored as their bits, in a list of wider integers."""
    width = 2 if dtype.endswith("16") else 1
    return decode(dtype, b"".join((bits % 256**width).to_bytes(width, "little") for bits in stored), count)


def numbers(dtype: str, values: Sequence[Any]) -> list[Json]:
    """Python numbers as the elements of a tensor of this type."""
    if dtype in _COMPLEX_PARTS:
        return _complex_numbers(numbers(_COMPLEX_PARTS[dtype], values))
    convert = _CONVERTERS.get(dtype, integer)
    return [convert(value) for value in values]


_CONVERTERS: dict[str, Callable[[Any], Json]] = {
    "bool": bool,
    "float16": float16,
    "float32": float32,
    "float64": float64,
}


def _complex_numbers(parts: list[Json]) -> list[Json]:
    """Alternating real and imaginary parts as text, such as `1.0-2.0j`."""
    pairs = zip(parts[::2], parts[1::2], strict=False)
    return [f"{real}+{imaginary}j".replace("+-", "-") for real, imaginary in pairs]


def tensor(type: TensorType, elements: list[Json] | None) -> Json:
    """A tensor as an attribute: a scalar or nested lists if its elements are given, else its type."""
    if elements is None or small_count(type.shape) != len(elements):
        return type_text(type)
    if not type.shape:
        return elements[0]
    if elements:
        for size in reversed(type.shape[1:]):
            assert isinstance(size, int)
            elements = [elements[start : start + size] for start in range(0, len(elements), size)]
    return elements


def worth_previewing(type: TensorType) -> bool:
    """False spares decoding the many small biases whose digits would not fit a preview."""
    count = small_count(type.shape)
    return count is not None and (count <= _MAX_PREVIEW_FLOATS or "float" not in (type.dtype or ""))


def worth_decoding(type: TensorType) -> bool:
    """Whether `weight` has a use for the elements."""
    count = decoded_count(type)
    return count is not None and (count <= _MAX_KEPT_FLOATS or "float" not in (type.dtype or ""))


def weight(type: TensorType, elements: list[Json] | None) -> Weight:
    """The preview and the exact numbers of a small constant."""
    if elements is None or not worth_decoding(type) or decoded_count(type) != len(elements):
        return Weight()
    shown = preview(type, elements) if worth_previewing(type) else None
    if _is_whole(type.dtype):
        return Weight(shown, values=tuple(map(int, elements)))
    if "float" not in (type.dtype or ""):
        return Weight(shown)
    # Elements have their shortest digits, which round back to the stored number.
    layout = f"<{len(elements)}{STRUCT_CODES.get(type.dtype or '', 'f')}"
    return Weight(shown, values=if_finite(struct.unpack(layout, struct.pack(layout, *map(float, elements)))))


def if_finite(floats: tuple[float, ...]) -> tuple[float, ...] | None:
    """For `Weight.values`. No size comes from NaN or infinity, and a bundle's JSON cannot hold them."""
    return floats if all(map(math.isfinite, floats)) else None


def preview(type: TensorType, elements: list[Json] | None) -> str | None:
    """The whole value as short text, for `Weight.preview`; None if it would be long."""
    if elements is None or small_count(type.shape) != len(elements):
        return None
    shown = _to_json(tensor(type, elements))
    if type.dtype != "string":
        shown = shown.replace('"', "")  # NaN and large integers are numbers to a reader
    return shown if len(shown) <= _MAX_PREVIEW_CHARACTERS else None


_to_json = json.JSONEncoder(ensure_ascii=False).encode
