"""Reads the numbers, lists and sections of MLIR's bytecode."""

from collections.abc import Callable
from typing import TypeVar

from opscope.ir import ReadError

T = TypeVar("T")


class Cursor:
    def __init__(self, data: bytes, at: int, end: int) -> None:
        self.data = data
        self.at = at
        self.end = end

    def damage(self, cause: str) -> ReadError:
        return ReadError(f"the MLIR bytecode is damaged at byte {self.at:,}: {cause}")

    def part(self, length: int) -> "Cursor":
        """The next bytes, which this one then passes."""
        if length > self.end - self.at:
            raise self.damage("it is cut short")
        self.at += length
        return Cursor(self.data, self.at - length, self.at)

    def rest(self) -> bytes:
        return self.data[self.at : self.end]

    def byte(self) -> int:
        if self.at >= self.end:
            raise self.damage("it is cut short")
        self.at += 1
        return self.data[self.at - 1]

    def number(self) -> int:
        """The first byte's trailing zeros say how many more follow."""
        first = self.byte()
        if first & 1:
            return first >> 1
        more = (first & -first).bit_length() - 1 if first else 8
        rest = int.from_bytes(self.part(more).rest(), "little")
        return (rest << 8 | first) >> more + 1 if first else rest

    def signed(self) -> int:
        number = self.number()
        return number >> 1 ^ -(number & 1)

    def flagged(self) -> tuple[int, bool]:
        number = self.number()
        return number >> 1, bool(number & 1)

    def times(self, count: int, read: Callable[[], T]) -> list[T]:
        """Each reading takes a byte or more, so a wrong count soon meets the end."""
        return [read() for _ in range(count)]

    def listed(self, read: Callable[[], T]) -> list[T]:
        return self.times(self.number(), read)

    def among(self, items: list[T], index: int | None = None) -> T:
        index = self.number() if index is None else index
        if index >= len(items):
            raise self.damage("it refers to an entry that it lacks")
        return items[index]

    def section(self) -> tuple[int, "Cursor"]:
        marked, length = self.byte(), self.number()
        if marked & 0x80:
            alignment = self.number() or 1
            self.part(-self.at % alignment)
        return marked & 0x7F, self.part(length)
