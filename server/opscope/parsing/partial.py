"""Reads files of which only some ranges have arrived, and notes the ranges that a reader wants next.

Readers run unchanged, on files from `open_file` and `mapped`. A large read in a gap ends the reading. A
small one gives zeros, so that one attempt finds many such reads. Either way the attempt's model is thrown
away: the only one that counts has touched no gap, and so is the model of the whole files.

A stored outline is read in the same way, but nobody can be asked for more. If a later release reads in one
of its gaps, the read comes back short, as at the end of a file. It never gives zeros.
"""

import io
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, cast

from msgspec import Struct

from opscope.ir import ReadError
from opscope.parsing.ranges import Range, Ranges

SMALL_BYTES = 4096  # tensors up to this size may travel with the graph
_FIELD_BYTES = 256  # wanted for a single byte, which begins some field
_MOST_GUESSES = 50_000
NOT_SENT = "its graph needs parts of the file that were not sent; upload it again"

# For each kind of protobuf message, the first being the outermost: by tag, the kind of message that a
# field holds, TENSOR for tensor data, or TEXT.
Layout = list[dict[int, int]]
TENSOR = -1
TEXT = -2  # if it is large and no text, the file is of another format, and may have its weights there


class Walk(Struct, frozen=True):
    """All of a protobuf message but its large tensors, which only the holder of the file can find quickly."""

    start: int
    end: int
    layout: Layout


class Wanted(Struct):
    """Of one file."""

    ranges: list[Range] = []
    walks: list[Walk] = []


class Lacking(BaseException):
    """Ends an attempt. It is no Exception, since readers take those for damage and go on."""


class Watch:
    """One attempt to read a model."""

    def __init__(self, may_ask: bool = True) -> None:
        self.may_ask = may_ask
        self.entry = Path()  # the file or folder that is the model
        self.withholds = False  # the large weights will never come
        self.wanted: dict[str, Wanted] = {}  # by file
        self.wants_weights = False  # what is wanted may hold some
        self.is_spoilt = False  # by a read in a gap
        self.guesses = 0  # reads that gave zeros. After one, a reader may be anywhere
        self.files: dict[str, PartialFile] = {}  # by real path

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _WATCH.set(self)
        try:
            yield
        finally:
            _WATCH.reset(token)

    def add(self, path: Path, file: "PartialFile") -> None:
        if not file.held.holds(0, file.size):
            self.files[os.path.realpath(path)] = file

    def file_at(self, path: Path) -> "PartialFile | None":
        """None for one that is whole."""
        return self.files.get(os.path.realpath(path))

    def offers(self, path: Path, offset: int, length: int) -> bool:
        """For a read that the model can do without: whether the bytes are here. If not, they are wanted."""
        file = self.file_at(path)
        if file is None or file.has(offset, length):
            return True
        if not self.withholds or (length <= SMALL_BYTES and file.is_plain):
            file.want(offset, length)
        return False


_WATCH: ContextVar[Watch | None] = ContextVar("watch", default=None)
current = _WATCH.get


class PartialFile:
    is_plain = True  # any range can be had by itself

    def __init__(self, watch: Watch, name: str, size: int, held: Ranges) -> None:
        self.watch, self.name, self.size, self.held = watch, name, size, held

    def has(self, offset: int, length: int) -> bool:
        return self.held.holds(offset, min(length, self.size - offset))

    def want(self, offset: int, length: int) -> None:
        lacking = list(self.held.lacking(offset, min(length, self.size - offset)))
        if lacking and self.watch.may_ask:
            self.watch.wanted.setdefault(self.name, Wanted()).ranges += lacking

    def want_walk(self, walk: Walk) -> None:
        self.watch.wanted.setdefault(self.name, Wanted()).walks.append(walk)

    def need_whole(self, with_weights: bool = True) -> Lacking | ReadError:
        self.watch.is_spoilt = True
        if not self.watch.may_ask:
            return ReadError(NOT_SENT)
        if not self.watch.guesses:
            self.watch.wants_weights |= with_weights
            self.want(0, self.size)
        return Lacking()

    def touch(self, offset: int, length: int, ahead: int = 0) -> int:
        """Before each read. Gives how many of the bytes may be read."""
        if self.has(offset, length):
            return length
        watch = self.watch
        watch.is_spoilt = True
        if not watch.may_ask:
            return self.held.reach(offset) - offset
        is_small = min(length, self.size - offset) <= SMALL_BYTES and self.is_plain
        if is_small or not watch.guesses:
            self.want(offset, max(length, ahead))
        if not is_small or watch.guesses == _MOST_GUESSES:
            raise Lacking
        watch.guesses += 1
        return length


class PartialData:
    """Stands for `Source.data`. It is no buffer, so what would read past the watch fails instead."""

    def __init__(self, unwatched: bytes | mmap.mmap, file: PartialFile) -> None:
        self.unwatched, self.file = unwatched, file
        self._size = len(unwatched)
        self._first = self._end = 0  # of the held range that was read last
        self._walk: Walk | None = None

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, key: Any) -> Any:
        if type(key) is slice:
            start, stop, step = key.indices(self._size)
            if start < stop and not (self._first <= start and stop <= self._end):
                key = slice(start, start + self._touch(start, stop - start, 0), step)
        elif not self._first <= key < self._end and -self._size <= key < self._size:
            is_here = self._touch(key % self._size, 1, _FIELD_BYTES)
            if not is_here:
                raise IndexError(key)
        return self.unwatched[key]

    def find(self, wanted: bytes, start: int) -> int:
        found = self.unwatched.find(wanted, start, end := self.file.held.reach(start))
        if found < 0 and end < self._size:
            self.file.touch(end, 1, _FIELD_BYTES)
        return found

    @contextmanager
    def walking(self, walk: Walk) -> Iterator[None]:
        """A gap then asks for the whole walk. Range by range, it would take a round trip for each tensor."""
        self._walk = walk
        try:
            yield
        finally:
            self._walk = None

    def _touch(self, offset: int, length: int, ahead: int) -> int:
        file, watch = self.file, self.file.watch
        if (end := file.held.reach(offset)) >= offset + length:
            self._first, self._end = offset, end
            return length
        if self._walk:
            watch.is_spoilt = True
            if not watch.may_ask:
                raise ReadError(NOT_SENT)
            if not (watch.guesses and watch.withholds):  # by another format's layout, weights would go too
                file.want_walk(self._walk)
            raise Lacking
        # What goes on from a held range is likely to go on further.
        is_onward = ahead and not watch.guesses and file.held.holds(max(offset - ahead, 0), 1)
        return file.touch(offset, length, SMALL_BYTES if is_onward else ahead)


class _Watched(io.RawIOBase):
    def __init__(self, opened: IO[bytes], file: PartialFile) -> None:
        self._opened, self._file = opened, file

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._opened.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        size = self._file.touch(self._opened.tell(), self._file.size if size < 0 else size)
        return self._opened.read(size)

    def close(self) -> None:
        self._opened.close()
        super().close()


def file_at(path: Path) -> PartialFile | None:
    """None for one that is whole, as all are unless an upload's outline is being read."""
    watch = current()
    return watch.file_at(path) if watch else None


def is_withholding() -> bool:
    """Whether to read no further than necessary, since what follows may be weights that must not travel."""
    watch = current()
    return bool(watch and watch.withholds)


@contextmanager
def dispensable() -> Iterator[None]:
    """Passes over a failure that follows a short read in a stored outline."""
    try:
        yield
    except Exception:
        if not ((watch := current()) and watch.is_spoilt and not watch.may_ask):
            raise


def open_file(path: Path, buffering: int = -1) -> IO[bytes]:
    """How a reader opens any of a model's files."""
    opened, file = path.open("rb", buffering), file_at(path)
    return cast("IO[bytes]", _Watched(opened, file)) if file else opened


def watched(data: bytes | mmap.mmap, path: Path) -> bytes | mmap.mmap:
    """For bytes from the start of that file."""
    file = file_at(path)
    return cast("bytes", PartialData(data, file)) if file else data


@contextmanager
def mapped(path: Path) -> Iterator[bytes | mmap.mmap]:
    """How a reader maps any of a model's files, which must not be empty."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        yield watched(data, path)
    finally:
        # A traceback can still hold a view of it. The mapping then closes when that is dropped.
        with suppress(BufferError):
            data.close()


def as_partial(data: object) -> PartialData | None:
    return data if isinstance(data, PartialData) else None
