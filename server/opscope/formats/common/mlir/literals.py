"""The values of small constants, and the size of any constant's elements."""

import math
import re
import struct

from opscope.formats.common.mlir.document import Elements
from opscope.ir import Json, TensorType, dtypes
from opscope.parsing import values

ELEMENT = re.compile(r"[^\s,\[\]()]++")
_ROUNDED = ("float16", "bfloat16", "float32")
_MOST_CHARACTERS = 4096


def count(type: TensorType) -> int | None:
    sizes = [size for size in type.shape or () if isinstance(size, int)]
    return math.prod(sizes) if tuple(sizes) == type.shape else None


def width(dtype: str | None) -> int:
    """In bytes. MLIR gives a narrow element a whole one."""
    return ((dtypes.bits(dtype) or 0) + 7) // 8


def is_splat(elements: Elements) -> bool:
    """Whether one value stands for all."""
    length, dtype = elements.end - elements.start, elements.type.tensor.dtype
    if elements.encoding == "list":
        return length > 0 and elements.content[elements.start] != "["
    if elements.encoding not in ("hex", "bytes") or length != width(dtype) * (
        1 + (elements.encoding == "hex")
    ):
        return False
    return dtype != "bool" or elements.written in ("00", "FF", b"\0", b"\xff") or _holds_no_bits(elements)


def _holds_no_bits(elements: Elements) -> bool:
    """Up to eight truth values may be packed into one byte."""
    return (count(elements.type.tensor) or 0) > 8


def number(text: str, dtype: str | None) -> Json:
    """Raises ValueError. A floating-point number in hexadecimal is its bits."""
    if text in ("true", "false"):
        return text == "true"
    is_hex = "x" in text
    if "float" not in (dtype or "") and (is_hex or text.lstrip("-").isdecimal()):
        whole = int(text, 16 if is_hex else 10)
        return bool(whole) if dtype == "bool" else values.integer(whole)
    try:
        if is_hex:
            return (_decoded(dtype, int(text, 16).to_bytes(width(dtype), "little"), 1) or [text])[0]
        raw = struct.pack("<e" if dtype == "float16" else "<f", float(text)) if dtype in _ROUNDED else b""
    except OverflowError:
        raise ValueError(text) from None
    if dtype == "bfloat16":
        bits = int.from_bytes(raw, "little")
        raw = (bits + 0x7FFF + (bits >> 16 & 1) >> 16).to_bytes(2, "little")
    return (_decoded(dtype, raw, 1) or [text])[0] if raw else values.float64(float(text))


def _decoded(dtype: str | None, raw: bytes, count: int) -> list[Json] | None:
    """A bfloat16 is half a float32, which spares importing the library of narrow types."""
    if dtype == "bfloat16":
        dtype, raw = "float32", b"".join(b"\0\0" + raw[at : at + 2] for at in range(0, len(raw), 2))
    return values.decode(dtype, raw, count)


def few(elements: Elements) -> list[Json] | None:
    """All the values, flat, if there are few and they are in order."""
    wanted = values.decoded_count(elements.type.tensor)
    found = None if wanted is None else _stored(elements, 1 if is_splat(elements) else wanted)
    return found * wanted if found and wanted is not None and is_splat(elements) else found


def repeated(elements: Elements) -> Json:
    """The value of a splat, or None."""
    return (_stored(elements, 1) or [None])[0] if is_splat(elements) else None


def _stored(elements: Elements, wanted: int) -> list[Json] | None:
    dtype = elements.type.tensor.dtype
    if elements.end - elements.start > _MOST_CHARACTERS or elements.encoding in ("resource", "other"):
        return None
    written = elements.written
    try:
        if elements.encoding == "list" and isinstance(written, str):
            listed = ELEMENT.findall(written)
            is_whole = len(listed) == wanted and "(" not in written
            if "int" in (dtype or "") and any("." in text for text in listed):
                return None
            return [number(text, dtype) for text in listed] if is_whole else None
        raw = bytes.fromhex(written) if isinstance(written, str) else written
    except ValueError:
        return None
    if dtype == "bool" and len(raw) == (wanted + 7) // 8:
        return [bool(raw[at // 8] >> at % 8 & 1) for at in range(wanted)]
    return _decoded(dtype, raw, wanted) if (dtypes.bits(dtype) or 0) >= 8 else None


def as_attribute(elements: Elements) -> Json:
    """Nested lists if it is small, and else its type with a checksum."""
    type = elements.type.tensor
    listed = few(elements)
    if listed is not None and (len(type.shape or ()) == 1 or len(listed) <= values.MAX_ELEMENTS):
        return listed if len(type.shape or ()) == 1 else values.tensor(type, listed)
    if elements.encoding == "resource":
        return values.type_text(type)
    written = elements.written
    content = written.encode(errors="replace") if isinstance(written, str) else written
    return f"{values.type_text(type)} {values.checksum(content)}"
