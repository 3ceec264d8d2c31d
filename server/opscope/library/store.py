"""Where originals lie, each under a key that is never used twice."""

import contextlib
import errno
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Protocol

from opscope.pipeline import platform

CHUNK_BYTES = 2**20
_SECOND = 10**9


class Store(Protocol):
    """Thread-safe; every method blocks."""

    def put(self, key: str, file: Path) -> None:
        """Whole and durable once this returns. The file may be moved."""

    def read(self, key: str, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        """Raises FileNotFoundError at once, not while iterating."""

    def has(self, key: str) -> bool: ...

    def size(self, key: str) -> int | None:
        """None if it is missing."""

    def is_suspect(self, key: str) -> bool:
        """Whether there is reason to think that it no longer holds what was put."""

    def note_check(self, key: str, is_sound: bool) -> None:
        """Of all its bytes against their hash."""

    def remove(self, key: str) -> None:
        """Also whatever an interrupted `put` left."""

    def local(self, key: str) -> Path | None:
        """None unless the store is on this machine."""

    def probe(self) -> None:
        """Raises unless the store can be used."""


class Folder:
    """A file that is known to be sound is sealed: the fraction of a second in its modification time comes
    from its name. Any write breaks the seal, so a changed file is noticed without reading it.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.parts = folder.with_name("parts")  # of files that are still arriving
        self._checked: dict[str, int] = {}  # modification times, for file systems that keep no fractions
        folder.mkdir(exist_ok=True)
        platform.sync_folder(folder.parent)

    def put(self, key: str, file: Path) -> None:
        _set_modified(file, _sealed(key, file.stat().st_mtime_ns))
        platform.sync_file(file)
        file.replace(self.local(key))
        platform.sync_folder(self._folder)

    def renew(self, key: str, copy: str) -> None:
        """Move a new copy of the same bytes over it. Whoever is reading a sound one notices nothing."""
        with contextlib.suppress(FileNotFoundError):
            if not self.is_suspect(key):
                _set_modified(self.local(copy), self.local(key).stat().st_mtime_ns)
        self.local(copy).replace(self.local(key))
        platform.sync_folder(self._folder)

    def read(self, key: str, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        return read_file(self.local(key), offset, length)

    def has(self, key: str) -> bool:
        return self.local(key).is_file()

    def size(self, key: str) -> int | None:
        return self.local(key).stat().st_size if self.has(key) else None

    def is_suspect(self, key: str) -> bool:
        modified = self.local(key).stat().st_mtime_ns
        return modified not in (_sealed(key, modified), self._checked.get(key))

    def note_check(self, key: str, is_sound: bool) -> None:
        self._checked.pop(key, None)
        with contextlib.suppress(FileNotFoundError):
            path = self.local(key)
            _set_modified(path, _sealed(key, path.stat().st_mtime_ns) + (0 if is_sound else _SECOND // 2))
            if is_sound:
                self._checked[key] = path.stat().st_mtime_ns

    def remove(self, key: str) -> None:
        self.local(key).unlink(missing_ok=True)

    def local(self, key: str) -> Path:
        return self._folder / key

    def probe(self) -> None:
        if not os.access(self._folder, os.R_OK | os.W_OK):
            raise OSError(errno.EACCES, "the folder of originals is missing or not writable")


def sha256_of(key: str) -> str:
    return key.partition(".")[0]


def _sealed(key: str, modified: int) -> int:
    microseconds = zlib.crc32(sha256_of(key).encode()) % 10**6
    return modified // _SECOND * _SECOND + microseconds * 1000


def _set_modified(path: Path, modified: int) -> None:
    with contextlib.suppress(PermissionError):  # another user's file is checked again at each start
        os.utime(path, ns=(modified, modified))


def read_file(path: Path, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
    return _chunks(path.open("rb"), offset, length)


def _chunks(file: IO[bytes], offset: int, length: int | None) -> Iterator[bytes]:
    with file:
        left = os.fstat(file.fileno()).st_size if length is None else length
        file.seek(offset)
        while chunk := file.read(min(left, CHUNK_BYTES)):
            left -= len(chunk)
            yield chunk
