"""The files of a model that is read in place, and the key that changes whenever one of them does.

Only reading a model tells which other files it names, so its first key stands for its own file together
with those others as they were then. A record of them lies in the cache, and is never evicted.
"""

import contextlib
import hashlib
import secrets
from collections.abc import Mapping
from pathlib import Path

import msgspec

from opscope.ir import model_files
from opscope.ir.model_files import Stamp
from opscope.pipeline import platform


class _Record(msgspec.Struct):
    own: str  # the key of the file or folder alone
    named: dict[str, Stamp | None]  # as they were when it was first read


class Footprint(msgspec.Struct, frozen=True):
    content: str
    names: int  # how many other files it is known to name
    files: list[Path]
    size: int
    modified: float


class Footprints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._latest: dict[Path, Footprint] = {}  # since following thousands of names takes a while

    def of(self, path: Path) -> Footprint:
        """Raises OSError if the model is gone."""
        content = own = _own_key(path)
        first = self._named(path, own)
        if (now := _stamps(path, first)) != first:
            content = _key([own, now])
        known = self._latest.get(path)
        if not known or (known.content, known.names) != (content, len(first)):
            files = model_files.files_of(path, first)
            statuses = [file.stat() for file in files or [path]]
            size, modified = sum(s.st_size for s in statuses), max(s.st_mtime for s in statuses)
            known = self._latest[path] = Footprint(content, len(first), files, size, modified)
        return known

    def record(self, path: Path, named_files: Mapping[str, int | None]) -> bool:
        """Takes what a reader has just seen. False if that is no longer so."""
        if not named_files:
            return True
        own, stamps = _own_key(path), _stamps(path, named_files)
        present, folder = set(model_files.files_of(path, named_files)), _folder_of(path)
        sizes = {
            name: stamp[0] if stamp and folder / name in present else None for name, stamp in stamps.items()
        }
        if sizes != named_files:
            return False
        first = self._named(path, own)
        if stamps.keys() - first.keys():
            self._write(path, _Record(own, stamps | first))
        return True

    def _named(self, path: Path, own: str) -> dict[str, Stamp | None]:
        with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
            record = msgspec.json.decode(self._place(path).read_bytes(), type=_Record)
            if record.own == own:
                return record.named
        return {}

    def _write(self, path: Path, record: _Record) -> None:
        self._folder.mkdir(exist_ok=True)
        unfinished = self._folder / secrets.token_hex(8)
        try:
            unfinished.write_bytes(msgspec.json.encode(record))
            platform.sync_file(unfinished)
            unfinished.replace(self._place(path))
        finally:
            unfinished.unlink(missing_ok=True)

    def _place(self, path: Path) -> Path:
        return self._folder / f"{_key(str(path))}.files"


def _own_key(path: Path) -> str:
    path.stat()
    stamps = [(str(file), model_files.stamp(file)) for file in model_files.files_of(path, ())]
    return _key([str(path), stamps])


def _folder_of(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def _stamps(path: Path, names: Mapping[str, object]) -> dict[str, Stamp | None]:
    folder = _folder_of(path)
    return {name: model_files.stamp(folder / name) for name in names}


def _key(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
