"""A model's files, read by offset. They are never mapped, since people export over a model that is open."""

import hashlib
import io
import os
import re
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, cast
from zipfile import ZIP_STORED, ZipFile

from opscope.ir import Limits, ReadError, model_files
from opscope.ir.stored import NoValues
from opscope.parsing import archives
from opscope.parsing.assembly import quoted
from opscope.parsing.gaps import Gapped
from opscope.parsing.limits import enforce
from opscope.parsing.source import Origin

BLOCK = 2**20
_LOCAL_HEADER = struct.Struct("<26xHH")  # the lengths of the name and the extra field that follow it


class Files:
    def __init__(self, origin: Origin, limits: Limits, scratch: ExitStack) -> None:
        self.limits = limits
        self.own_size = origin.status.st_size
        self.has_gaps = bool(origin.gaps and origin.gaps.held)
        self._scratch = scratch
        self._archive: ZipFile | None = None
        self._inflated: tuple[str, IO[bytes]] | None = None  # the last member, which may hold every weight
        scratch.callback(self._drop_inflated)
        self._last_fetched: dict[tuple[str, int, int], IO[bytes]] = {}
        scratch.callback(self._drop_fetched)
        self._origin = origin
        self._stamps = {origin.path: _stamp(origin.status)}

    def beside(self, location: str) -> Path | None:
        """None if it is absent or not the model's."""
        return self._origin.given and model_files.beside(self._origin.given, location)

    def path(self, location: str | None = None) -> Path:
        """Of the model's own file or one beside it."""
        path = self._origin.path if location is None else self.beside(location)
        if path is None:
            raise NoValues(f"its values are in {quoted(location or '')}, which is not with the model")
        return path

    @contextmanager
    def open(self, location: str | None = None) -> Iterator[IO[bytes]]:
        """The model's own file or one beside it, which must be unchanged both before and after use."""
        path = self.path(location)
        with path.open("rb") as file:
            self._check(path, file)
            gaps = self._origin.gaps
            name = gaps and gaps.name_of(path)
            try:
                yield cast("IO[bytes]", Gapped(file, name, gaps)) if gaps and name else file
            except Exception:
                self._check(path, file)  # the likelier cause
                raise
            self._check(path, file)

    def _check(self, path: Path, file: IO[bytes]) -> None:
        stamp = _stamp(os.fstat(file.fileno()))
        if self._stamps.setdefault(path, stamp) != stamp:
            raise ReadError("the file has changed since the model was read; open it again")

    def blocks(self, offset: int, length: int, location: str | None = None) -> Iterator[bytes]:
        with self.open(location) as file:
            yield from self.span(file, offset, length)

    def span(self, file: IO[bytes], offset: int, length: int) -> Iterator[bytes]:
        """Of a file from `open` or `member`. Values are read only through this, so it can be watched."""
        if isinstance(file, Gapped) and file.lacks(offset, length):
            yield from self._fetched(file, offset, length)
            return
        while length > 0:
            file.seek(offset)  # each time, since two tensors may be read from one inflated member
            block = file.read(min(length, BLOCK))
            if not block:
                raise ReadError("the file ends before its values do")
            offset, length = offset + len(block), length - len(block)
            yield block

    def _fetched(self, file: Gapped, offset: int, length: int) -> Iterator[bytes]:
        """In one request. The last range is kept on disk, since statistics go over a tensor twice."""
        key = file.location, offset, length
        if kept := self._last_fetched.get(key):
            yield from self.span(kept, 0, length)
            return
        with ExitStack() as unfinished:
            kept = unfinished.enter_context(tempfile.TemporaryFile())
            for block in file.blocks(offset, length):
                kept.write(block)
                yield block
            self._drop_fetched()
            self._last_fetched[key] = kept
            unfinished.pop_all()

    def _drop_fetched(self) -> None:
        while self._last_fetched:
            self._last_fetched.popitem()[1].close()

    def digest(self, location: str | None = None) -> bytes:
        with self.open(location) as file:
            return digest_of(self.span(file, 0, file.seek(0, 2)))

    def member_digests(self, pattern: str) -> dict[str, bytes]:
        """Of the members whose names end in a match, by that match."""
        found = {}
        for name in self.member_names():
            if match := re.search(f"(?:{pattern})$", name):
                with self.member(name) as file:
                    found[match[0]] = digest_of(self.span(file, 0, file.seek(0, 2)))
        return found

    def inside(self, folder: str) -> list[str]:
        """The locations of the files in a folder beside the model."""
        if (given := self._origin.given) is None:
            return []
        paths = model_files.entries_under(given.parent / folder)
        return sorted(path.relative_to(given.parent).as_posix() for path in paths if not path.is_dir())

    def archive(self) -> ZipFile:
        """The model's own file. It is listed once, and not for each of thousands of weights."""
        self._archive = self._archive or self._scratch.enter_context(ZipFile(self._origin.path))
        return self._archive

    def member_names(self) -> list[str]:
        """Of the model's own file; none unless that is a zip file."""
        with self.open() as file:
            if not file.read(4).startswith(archives.ZIP):
                return []
            with archives.as_damage("zip"):
                return self.archive().namelist()

    @contextmanager
    def member(self, name: str) -> Iterator[IO[bytes]]:
        """One member, in which seeking is cheap. Python 3.11's zipfile seeks by reading."""
        with self.open() as file:
            archive = self.archive()
            if name not in archive.namelist():
                raise NoValues(f"its values belong in {quoted(name)}, which the archive lacks")
            member = archive.getinfo(name)
            enforce(self.limits, "max_inflated_bytes", member.file_size)
            with archives.as_damage("zip"):
                stream = archives.open_member(archive, member)  # which checks the member's header
            if member.compress_type == ZIP_STORED:
                file.seek(member.header_offset)
                header = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
                yield io.BufferedReader(Window(file, file.tell() + sum(header), member.file_size))
                return
            if not self._inflated or self._inflated[0] != name:
                inflated = tempfile.TemporaryFile()  # noqa: SIM115  (closed by the next, or with the model)
                try:
                    with archives.as_damage("zip"):
                        shutil.copyfileobj(stream, inflated)
                except BaseException:
                    inflated.close()
                    raise
                self._drop_inflated()
                self._inflated = name, inflated
            self._inflated[1].seek(0)
            yield self._inflated[1]

    def _drop_inflated(self) -> None:
        if self._inflated:
            self._inflated[1].close()


class Window(io.RawIOBase):
    """Part of a file, as a file."""

    def __init__(self, file: IO[bytes], start: int, size: int) -> None:
        self._file = file
        self.start = start
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self.start + self._position)
        data = self._file.read(max(0, min(len(buffer), self._size - self._position)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def digest_of(blocks: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block)
    return digest.digest()


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns
