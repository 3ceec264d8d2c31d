"""Decodes what precedes the tensor data in one file: typed keys, and the list of tensors."""

import struct
from typing import NamedTuple

from opscope.ir import Limits, ReadError
from opscope.parsing import partial
from opscope.parsing.assembly import quoted
from opscope.parsing.limits import enforce
from opscope.parsing.source import Read

MAGIC = b"GGUF"
_VERSIONS = (1, 2, 3)
_ALIGNMENT = 32
_MOST_AXES = 8  # GGML has four, and some writers more

_STRING, _ARRAY = 8, 9
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_FIRST_NUMBERS = 1024  # a setting may have one for each layer
_FIRST_OTHERS = 16
_LEAST_READ, _MOST_READ_AHEAD = 2**16, 2**22


class Listing(NamedTuple):
    """An array, of which a vocabulary has hundreds of thousands of items."""

    length: int
    first: "tuple[Setting, ...]"


Setting = int | float | bool | str | Listing


class Listed(NamedTuple):
    name: str
    shape: tuple[int, ...]  # outermost first, unlike the file's
    type: int
    offset: int  # from the file's start


class Header(NamedTuple):
    version: int
    is_big_endian: bool
    settings: dict[str, Setting]
    entries: list[Listed]
    alignment: int
    size: int  # of the file


def decode(read: Read, size: int, limits: Limits) -> Header:
    cursor = _Cursor(read, size, limits)
    tensors, keys = cursor.count(cursor.least_entry), cursor.count(cursor.least_key)
    enforce(limits, "max_operators", tensors)
    cursor.least_left = tensors * cursor.least_entry
    settings: dict[str, Setting] = {}
    for _ in range(keys):
        if (key := cursor.text()) in settings:
            raise ReadError(f"its header is damaged: the key {quoted(key)} is there twice")
        settings[key] = cursor.value(cursor.word(), 1)
    alignment = settings.get("general.alignment", _ALIGNMENT)
    if not isinstance(alignment, int) or alignment < 1:
        raise ReadError("its header is damaged: general.alignment is not a positive whole number")
    entries = [cursor.entry() for _ in range(tensors)]
    start = -(-cursor.at // alignment) * alignment
    entries = [entry._replace(offset=start + entry.offset) for entry in entries]
    return Header(cursor.version, cursor.order == ">", settings, entries, alignment, size)


class _Cursor:
    """The header states no length, so it is read in growing pieces, and only the newest is kept."""

    def __init__(self, read: Read, size: int, limits: Limits) -> None:
        self._read, self._size, self._limits = read, size, limits
        self._held, self._start = b"", 0
        self.at = 0
        self._is_sparing = partial.is_withholding()
        self.least_left = 0  # of the header, after the key that is being read
        if self._take(4) != MAGIC:
            raise ReadError("it is not a GGUF file")
        version = self._take(4)
        self.order = ">" if version.startswith(b"\0\0") else "<"
        (self.version,) = struct.unpack(f"{self.order}I", version)
        if self.version not in _VERSIONS:
            raise ReadError(f"it states GGUF version {self.version}, and only versions 1 to 3 are read")
        self._wide = "I" if self.version == 1 else "Q"
        self._length = struct.Struct(self.order + self._wide)
        self.least_key, self.least_entry = self._length.size + 5, self._length.size + 16

    def word(self) -> int:
        return int(self._numbers("I", 1)[0])

    def count(self, least_bytes: int) -> int:
        """Of things that each take at least so many bytes, which lets a false one be refused at once."""
        count: int = self._length.unpack(self._take(self._length.size))[0]
        self._check(self.at + count * least_bytes)
        return count

    def text(self) -> str:
        return self._take(self.count(1)).decode(errors="replace")

    def value(self, type: int, depth: int) -> Setting:
        if type == _STRING:
            return self.text()
        if type == _ARRAY:
            enforce(self._limits, "max_nesting", depth)
            return self._listing(self.word(), depth)
        return self._numbers(_code(type), 1)[0]

    def entry(self) -> Listed:
        self.least_left -= self.least_entry
        name, axes = self.text(), self.word()
        if axes > _MOST_AXES:
            raise ReadError(f"its header is damaged: the tensor {quoted(name)} has {axes:,} axes")
        shape = tuple(map(int, reversed(self._numbers(self._wide, axes))))
        return Listed(name, shape, self.word(), int(self._numbers("Q", 1)[0]))

    def _listing(self, type: int, depth: int) -> Listing:
        if type not in (_STRING, _ARRAY):
            width = struct.calcsize(self.order + _code(type))
            count = self.count(width)
            numbers = self._numbers(_code(type), min(count, _FIRST_NUMBERS))
            self.at += (count - len(numbers)) * width
            return Listing(count, numbers)
        count = self.count(self._length.size)
        first = tuple(self.value(type, depth + 1) for _ in range(min(count, _FIRST_OTHERS)))
        if type == _STRING:
            self._skip_texts(count - len(first))
        else:
            for _ in range(count - len(first)):
                self.value(type, depth + 1)
        return Listing(count, first)

    def _skip_texts(self, count: int) -> None:
        """Nearly all of the time goes here."""
        unpack, width = self._length.unpack_from, self._length.size
        while count:
            self._hold(width, count * width)
            held, at = self._held, self.at - self._start
            last = len(held) - width
            while count and at <= last:
                at += unpack(held, at)[0] + width
                count -= 1
            self.at = self._start + at
        self._check(self.at)

    def _numbers(self, code: str, count: int) -> tuple[int | float | bool, ...]:
        layout = f"{self.order}{count}{code}"
        return struct.unpack(layout, self._take(struct.calcsize(layout)))

    def _take(self, length: int) -> bytes:
        self._hold(length)
        self.at += length
        return self._held[self.at - length - self._start : self.at - self._start]

    def _hold(self, length: int, owed: int = 0) -> None:
        """`owed` is how many bytes of this key are sure to follow."""
        if self.at + length > self._start + len(self._held):
            self._check(self.at + length)
            kept = self._held[self.at - self._start :]
            wanted = max(length, _LEAST_READ, min(self.at, _MOST_READ_AHEAD))
            if self._is_sparing:
                wanted = max(length, owed + self.least_left, partial.SMALL_BYTES)
            self._held = kept + self._read(self.at + len(kept), min(wanted, self._size - self.at) - len(kept))
            self._start = self.at
            if len(self._held) < length:
                raise ReadError("the file has changed while it was read")

    def _check(self, end: int) -> None:
        if end > self._size:
            raise ReadError("it ends inside its header, so it is cut short or damaged; download it again")
        enforce(self._limits, "max_file_bytes", end)
        enforce(self._limits, "max_file_bytes", end)
        enforce(self._limits, "max_file_bytes", end)
        enforce(self._limits, "max_text_bytes", end)


def _code(type: int) -> str:
    if type not in _NUMBERS:
        raise ReadError(f"its header is damaged: a key has the unknown type {type}")
    return _NUMBERS[type]
