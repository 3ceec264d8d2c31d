"""Reads FlatBuffers that nobody has verified.

The flatbuffers runtime trusts every offset and length. Here each is checked, and all reading draws on
an allowance in proportion to the file's size, because a small file can point at one large table from
a great many places.
"""

import struct
from collections.abc import Iterator
from mmap import mmap
from typing import Any

from opscope.ir import ReadError

_ALLOWANCE_PER_BYTE = 16
_LEAST_ALLOWANCE = 2**16
_TABLE_COST = 64  # in bytes, as the other costs are
_MAX_SLOTS = 32
_SCALARS = {code: struct.Struct(f"<{code}") for code in "?bBhHiIqQfd"}


class Buffer:
    def __init__(self, data: bytes | mmap, what: str) -> None:
        self.data = data
        self.what = what
        self._allowance = _ALLOWANCE_PER_BYTE * len(data) + _LEAST_ALLOWANCE
        self._layouts: dict[int, tuple[int, ...]] = {}

    def root(self) -> "Table":
        return Table(self, self.number(0, "I"))

    def check(self, start: int, size: int) -> None:
        if start < 0 or start + size > len(self.data):
            raise ReadError(f"the {self.what} is truncated or damaged: it points past its own end")

    def spend(self, cost: int) -> None:
        self._allowance -= cost
        if self._allowance < 0:
            raise ReadError(f"the {self.what} is damaged: it describes far more than its size can hold")

    def number(self, position: int, code: str) -> Any:
        scalar = _SCALARS[code]
        self.check(position, scalar.size)
        return scalar.unpack_from(self.data, position)[0]

    def span(self, position: int, item_size: int) -> tuple[int, int]:
        """The start and item count of the vector that the offset at `position` points to."""
        position += self.number(position, "I")
        count = self.number(position, "I")
        self.check(position + 4, count * item_size)
        return position + 4, count

    def string(self, position: int) -> str:
        start, length = self.span(position, 1)
        self.spend(4 + length // 8)  # writers share long names between their uses
        return self.data[start : start + length].decode(errors="backslashreplace")

    def layout(self, position: int) -> tuple[int, ...]:
        """Where each field lies in the tables that share the vtable at `position`."""
        if position not in self._layouts:
            count = min(max(self.number(position, "H") // 2 - 2, 0), _MAX_SLOTS)
            self.check(position + 4, 2 * count)
            self._layouts[position] = struct.unpack_from(f"<{count}H", self.data, position + 4)
        return self._layouts[position]


class Table:
    """Fields go by slot, from 0 in the schema's order. A union takes two: its tag, then its table."""

    __slots__ = ("_layout", "buffer", "position")

    def __init__(self, buffer: Buffer, position: int) -> None:
        buffer.spend(_TABLE_COST)
        self.buffer = buffer
        self.position = position
        self._layout = buffer.layout(position - buffer.number(position, "i"))

    def _field(self, slot: int) -> int:
        offset = self._layout[slot] if slot < len(self._layout) else 0
        return offset and self.position + offset

    def has(self, slot: int) -> bool:
        return bool(self._field(slot))

    def has_more_than(self, slots: int) -> bool:
        return any(self._layout[slots:])

    def number(self, slot: int, code: str, default: Any = 0) -> Any:
        field = self._field(slot)
        return self.buffer.number(field, code) if field else default

    def string(self, slot: int) -> str:
        field = self._field(slot)
        return self.buffer.string(field) if field else ""

    def table(self, slot: int) -> "Table | None":
        field = self._field(slot)
        return Table(self.buffer, field + self.buffer.number(field, "I")) if field else None

    def span(self, slot: int, item_size: int = 1) -> tuple[int, int]:
        """A vector's start and item count, without reading it."""
        field = self._field(slot)
        return self.buffer.span(field, item_size) if field else (0, 0)

    def count(self, slot: int) -> int:
        """The length of a vector of tables or strings."""
        return self.span(slot, 4)[1]

    def numbers(self, slot: int, code: str) -> list[Any]:
        size = _SCALARS[code].size
        start, count = self.span(slot, size)
        self.buffer.spend(count * size)
        return list(struct.unpack_from(f"<{count}{code}", self.buffer.data, start))

    def bytes(self, slot: int) -> bytes:
        start, length = self.span(slot)
        self.buffer.spend(length)
        return self.buffer.data[start : start + length]

    def _items(self, slot: int) -> range:
        start, count = self.span(slot, 4)
        return range(start, start + 4 * count, 4)

    def strings(self, slot: int) -> list[str]:
        return [self.buffer.string(item) for item in self._items(slot)]

    def tables(self, slot: int) -> "Iterator[Table]":
        return (Table(self.buffer, item + self.buffer.number(item, "I")) for item in self._items(slot))
