"""A library as one tar stream, the same for every back end.

In order: `opscope.json`, `tables/NAME.jsonl`, `originals/SHA256` and `end.json`. Tables keep the catalogue's
format, so a backup is migrated as it is restored. The last member proves that the stream is whole.
"""

import hashlib
import io
import shutil
import tarfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import msgspec
from sqlalchemy import Connection, MetaData, column, select, table

from opscope.library.database import Database, revision_of
from opscope.library.errors import DataFolderError
from opscope.library.people_tables import attempts, sessions, tickets
from opscope.library.schema import fence, loose_files, metadata, receipts, transfers
from opscope.library.store import CHUNK_BYTES, Store

HEAD, END = "opscope.json", "end.json"
# What only means something to the servers that are running now.
_LEFT_OUT = {
    passing.name for passing in (loose_files, fence, receipts, transfers, sessions, tickets, attempts)
}


class Head(msgspec.Struct):
    revision: str  # the catalogue's format


class End(msgspec.Struct):
    tables: dict[str, str]  # the SHA-256 of each
    purged: list[str]  # originals that went while the backup ran; their models are not restored
    lost: list[str]  # originals that were missing from the store, or damaged


class Outcome(msgspec.Struct):
    models: int
    incomplete: list[str]  # the names of those whose original is lost


def write(database: Database, store: Store, work: Path, output: IO[bytes]) -> Outcome:
    """Servers may go on running. The tables are of one moment, and originals never change."""
    with database.reading(snapshot=True) as connection:
        revision = revision_of(connection)
        if revision is None:
            raise DataFolderError(f"{database.place}: it holds no catalogue")
        dumped = _dump(connection, work)
    end = End({name: _digest(work / name) for name in dumped}, [], [])
    with tarfile.open(fileobj=output, mode="w|", bufsize=CHUNK_BYTES) as archive:
        _add_document(archive, HEAD, Head(revision))
        for name in dumped:
            with (work / name).open("rb") as rows:
                _add(archive, f"tables/{name}.jsonl", (work / name).stat().st_size, rows)
        for row in rows_in(work / "originals"):
            sha256, size = row["sha256"], row["size"]
            key = row.get("key", sha256)  # the first format has none
            try:
                original = _Sized(store.read(key), size)
            except FileNotFoundError:
                (end.lost if _is_listed(database, row) else end.purged).append(sha256)
                continue
            _add(archive, f"originals/{sha256}", size, io.BufferedReader(original))
            if original.digest.hexdigest() != sha256:
                end.lost.append(sha256)
        _add_document(archive, END, end)
    return outcome(work, end)


def outcome(work: Path, end: End) -> Outcome:
    """`work` holds the tables."""
    purged, lost = left_out(work, end), users_of(work, end.lost)
    names = {row["id"]: row["name"] for row in rows_in(work / "models") if row["id"] not in purged}
    return Outcome(len(names), sorted(names[model_id] for model_id in lost - purged))


def left_out(work: Path, end: End) -> set[str]:
    """The models that are not restored: those purged meanwhile, and those that were still arriving."""
    arriving = (row["id"] for row in rows_in(work / "models") if row.get("absent_weights") == "arriving")
    return users_of(work, end.purged).union(arriving)


def users_of(work: Path, originals: Iterable[str]) -> set[str]:
    wanted = set(originals)
    return {row["model_id"] for row in rows_in(work / "model_files") if row["sha256"] in wanted}


def rows_in(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as lines:
        yield from map(msgspec.json.decode, lines)


def save(source: IO[bytes], target: Path) -> str:
    """Returns its SHA-256."""
    with target.open("wb") as file:
        shutil.copyfileobj(source, file, CHUNK_BYTES)
    return _digest(target)


def tables_of(connection: Connection) -> MetaData:
    """As they are in the database, which may be of an earlier format."""
    found = MetaData()
    found.reflect(connection)
    return found


def _dump(connection: Connection, work: Path) -> list[str]:
    ours = metadata.tables.keys() - _LEFT_OUT  # the database may hold another program's too
    tables = [found for found in tables_of(connection).sorted_tables if found.name in ours]
    for found in tables:
        with (work / found.name).open("wb") as file:
            for row in connection.execute(select(found).order_by(*found.primary_key)).mappings():
                file.write(msgspec.json.encode({str(name): value for name, value in row.items()}) + b"\n")
    return [str(found.name) for found in tables]


def _is_listed(database: Database, row: dict[str, Any]) -> bool:
    same = [column(name) == value for name, value in row.items()]
    with database.reading() as connection:
        return bool(connection.scalar(select(column("sha256")).select_from(table("originals")).where(*same)))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _add_document(archive: tarfile.TarFile, name: str, document: msgspec.Struct) -> None:
    encoded = msgspec.json.encode(document)
    _add(archive, name, len(encoded), io.BytesIO(encoded))


def _add(archive: tarfile.TarFile, name: str, size: int, content: IO[bytes]) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode, member.mtime = size, 0o600, int(time.time())
    archive.addfile(member, content)


class _Sized(io.RawIOBase):
    """Exactly `size` bytes, as the member's header has promised, even of a damaged file."""

    def __init__(self, chunks: Iterator[bytes], size: int) -> None:
        self.digest = hashlib.sha256()
        self._chunks = chunks
        self._left = size
        self._held = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._held and self._left:
            chunk = next(self._chunks, b"")[: self._left] or bytes(min(self._left, CHUNK_BYTES))
            self.digest.update(chunk)
            self._left -= len(chunk)
            self._held = memoryview(chunk)
        count = min(len(buffer), len(self._held))
        buffer[:count] = self._held[:count]
        self._held = self._held[count:]
        return count
