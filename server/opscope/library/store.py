"""Where originals lie, each under a key that is never used twice."""

import errno
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Protocol

from opscope.pipeline import platform

CHUNK_BYTES = 2**20


class Store(Protocol):
    """Thread-safe; every method blocks."""

    def put(self, key: str, file: Path) -> None:
        """Whole and durable once this returns. The file may be moved."""

    def read(self, key: str, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        """Raises FileNotFoundError at once, not while iterating."""

    def has(self, key: str) -> bool: ...

    def remove(self, key: str) -> None:
        """Also whatever an interrupted `put` left."""

    def local(self, key: str) -> Path | None:
        """None unless the store is on this machine."""

    def probe(self) -> None:
        """Raises unless the store can be used."""


def open_store(data_dir: Path, url: str = "") -> Store:
    if not url:
        return Folder(data_dir / "originals")
    from opscope.library.bucket import Bucket

    return Bucket(url)


class Folder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)
        platform.sync_folder(folder.parent)

    def put(self, key: str, file: Path) -> None:
        platform.sync_file(file)
        file.replace(self.local(key))
        platform.sync_folder(self._folder)

    def read(self, key: str, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        return read_file(self.local(key), offset, length)

    def has(self, key: str) -> bool:
        return self.local(key).is_file()

    def remove(self, key: str) -> None:
        self.local(key).unlink(missing_ok=True)

    def local(self, key: str) -> Path:
        return self._folder / key

    def probe(self) -> None:
        if not os.access(self._folder, os.R_OK | os.W_OK):
            raise OSError(errno.EACCES, "the folder of originals is missing or not writable")


def read_file(path: Path, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
    return _chunks(path.open("rb"), offset, length)


def _chunks(file: IO[bytes], offset: int, length: int | None) -> Iterator[bytes]:
    with file:
        left = os.fstat(file.fileno()).st_size if length is None else length
        file.seek(offset)
        while chunk := file.read(min(left, CHUNK_BYTES)):
            left -= len(chunk)
            yield chunk
