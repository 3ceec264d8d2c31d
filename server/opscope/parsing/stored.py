"""Describes constant data that a file stores as raw little-endian bytes."""

import struct
from mmap import mmap
from typing import Any

from msgspec.structs import replace

from opscope.ir import Json, TensorType, Weight
from opscope.parsing import values
from opscope.parsing.source import Source

MAX_SMALL_BYTES = 16 * values.MAX_ELEMENTS


def elements(type: TensorType, raw: bytes) -> list[Json] | None:
    """The values of a small tensor. Writers may pad `raw` to a whole number of words."""
    count = values.small_count(type.shape)
    if count is None:
        return None
    if code := "H" if type.dtype == "bfloat16" else values.STRUCT_CODES.get(type.dtype or ""):
        size = count * struct.calcsize(code)
        raw = raw[:size] if len(raw) < size + 8 else raw
    return values.decode(type.dtype, raw, count)


def preview(type: TensorType, raw: bytes) -> str | None:
    return values.preview(type, elements(type, raw))


def recorded(weight: Weight, source: Source, record: Any) -> Weight:
    """With the record that a weight reader needs: raw bytes, why there are none, or the format's own."""
    return replace(weight, record=record) if source.for_values else weight


def weight_at(type: TensorType, data: bytes | mmap, offset: int, length: int) -> Weight:
    shown = preview(type, data[offset : offset + length]) if length <= MAX_SMALL_BYTES else None
    return Weight(shown, offset, length)
