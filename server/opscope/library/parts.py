"""Where the bytes of a transfer wait until all have arrived. Every method blocks."""

import contextlib
import hashlib
import secrets
import shutil
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO, TYPE_CHECKING, Protocol

from filelock import FileLock, Timeout

from opscope.library import names
from opscope.library.entries import ModelFile
from opscope.library.errors import Locked
from opscope.library.store import read_file
from opscope.library.transfer_rows import Transfer
from opscope.pipeline import platform

if TYPE_CHECKING:
    from opscope.library.bucket import Bucket

_MOST_REMEMBERED = 256
_FLUSH_BYTES = 2**24  # go to the disk while the next arrive, so that securing them takes no time
_flushers = ThreadPoolExecutor(4, "flush")


class Lost(Exception):
    """Bytes that had arrived are gone."""


class Writer(Protocol):
    """Adds to a transfer from where it stands."""

    def write(self, chunks: Iterable[bytes]) -> None: ...

    def secure(self) -> str:
        """Makes what was written durable. Gives the name of the part that holds it, if it has one."""

    def confirm(self) -> None:
        """The catalogue has recorded what was secured."""

    def gather(self, transfer: Transfer) -> list[ModelFile]:
        """Once all is there: the files, which may be moved."""

    def close(self) -> None: ...


class Parts(Protocol):
    def open(self, transfer: Transfer, work: Path) -> Writer:
        """`work` is a scratch folder."""

    def remove(self, id: str) -> None: ...


class _Hashes:
    """Of each of the files that a stream of bytes is cut into."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self._sizes = sizes
        self.done: list[str] = []
        self.position = 0  # in the stream
        self.offset = 0  # in the file that is not done
        self._hash = hashlib.sha256()
        self.update(b"")

    @property
    def room(self) -> int:
        return self._sizes[len(self.done)] - self.offset

    def update(self, data: bytes | memoryview) -> None:
        """With no more than `room` bytes."""
        self._hash.update(data)
        self.position += len(data)
        self.offset += len(data)
        while len(self.done) < len(self._sizes) and not self.room:
            self.done.append(self._hash.hexdigest())
            self._hash, self.offset = hashlib.sha256(), 0

    def copy(self) -> "_Hashes":
        other = _Hashes(self._sizes)
        other.done, other.position, other.offset = self.done.copy(), self.position, self.offset
        other._hash = self._hash.copy()
        return other


class _Files:
    """Writes the stream into numbered files, and hashes it on the way."""

    def __init__(self, folder: Path, hashes: _Hashes) -> None:
        self.hashes = hashes
        self._unsynced: set[Path] = set()
        self._folder = folder

    def write(self, chunks: Iterable[bytes]) -> None:
        file: IO[bytes] | None = None
        with contextlib.ExitStack() as opened:
            for chunk in chunks:
                rest = memoryview(chunk)
                while rest:
                    if file is None or not self.hashes.offset:
                        opened.close()
                        self._unsynced.add(path := self._folder / str(len(self.hashes.done)))
                        path.touch()
                        file = opened.enter_context(path.open("r+b"))
                        file.seek(self.hashes.offset)
                    piece, rest = rest[: self.hashes.room], rest[self.hashes.room :]
                    file.write(piece)
                    self.hashes.update(piece)

    def take_unsynced(self) -> set[Path]:
        taken, self._unsynced = self._unsynced, set()
        return taken

    def catch_up(self, position: int) -> None:
        """Hashes what an earlier process has written."""
        hashes = self.hashes
        while (before := hashes.position) < position:
            with contextlib.suppress(FileNotFoundError):
                path = self._folder / str(len(hashes.done))
                for chunk in read_file(path, hashes.offset, min(hashes.room, position - before)):
                    hashes.update(chunk)
            if hashes.position == before:
                raise Lost

    def whole(self, transfer: Transfer) -> list[ModelFile]:
        if self.hashes.position != transfer.plan.size:
            raise Lost
        found = []
        for number, (name, size) in enumerate(zip(transfer.plan.names, transfer.plan.sizes, strict=True)):
            path = self._folder / str(number)
            if not size:
                path.touch()
            found.append(ModelFile(name, self.hashes.done[number], size, path))
        return found


class InFolder:
    """The files grow where they lie, so nothing is copied or hashed again at the end."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._hashes: dict[str, _Hashes] = {}  # as far as the catalogue had each transfer, the last used last
        self._guard = threading.Lock()

    def open(self, transfer: Transfer, work: Path) -> Writer:
        return _FolderWriter(self, transfer, work)

    def remove(self, id: str) -> None:
        with self._guard:
            self._hashes.pop(id, None)
        shutil.rmtree(self.folder / id, ignore_errors=True)

    def remember(self, id: str, hashes: _Hashes) -> None:
        with self._guard:
            self._hashes.pop(id, None)
            self._hashes[id] = hashes.copy()
            if len(self._hashes) > _MOST_REMEMBERED:
                del self._hashes[next(iter(self._hashes))]

    def recall(self, transfer: Transfer) -> _Hashes:
        known = self._hashes.get(transfer.id)
        return known.copy() if known and known.position <= transfer.received else _Hashes(transfer.plan.sizes)


class _FolderWriter:
    """Holds a lock, since a second writer could change bytes that have been hashed."""

    def __init__(self, parts: InFolder, transfer: Transfer, work: Path) -> None:
        self._parts, self._id, self._work = parts, transfer.id, work
        self._folder = parts.folder / transfer.id
        self._folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self._folder / "lock", timeout=0, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise Locked("Another request is still sending this upload. Try again.") from None
        self._files = _Files(self._folder, parts.recall(transfer))
        self._start = self._flushed = transfer.received
        self._flushing: Future[None] | None = None

    def write(self, chunks: Iterable[bytes]) -> None:
        self._files.catch_up(self._start)
        self._files.write(chunks)
        is_idle = not self._flushing or self._flushing.done()
        if is_idle and self._files.hashes.position - self._flushed >= _FLUSH_BYTES:
            self._await_flush()
            self._flushed = self._files.hashes.position
            self._flushing = _flushers.submit(platform.sync_files, self._files.take_unsynced())

    def _await_flush(self) -> None:
        if self._flushing:
            self._flushing.result()

    def secure(self) -> str:
        platform.sync_files(self._files.take_unsynced())
        self._await_flush()
        platform.sync_folder(self._folder)
        if not self._start:
            platform.sync_folder(self._parts.folder)
        return ""

    def confirm(self) -> None:
        self._parts.remember(self._id, self._files.hashes)

    def gather(self, transfer: Transfer) -> list[ModelFile]:
        self._files.catch_up(transfer.received)
        files = self._files.whole(transfer)
        if any(not file.location.is_file() or file.location.stat().st_size != file.size for file in files):
            raise Lost
        for file in files:
            names.link(file.location, self._work / file.location.name)
        return _Files(self._work, self._files.hashes).whole(transfer)

    def close(self) -> None:
        self._lock.release()


class InBucket:
    """Each part is an object that never changes, and counts only once the catalogue names it."""

    def __init__(self, bucket: "Bucket") -> None:
        self._bucket = bucket

    def open(self, transfer: Transfer, work: Path) -> Writer:
        return _BucketWriter(self._bucket, transfer.id, work)

    def remove(self, id: str) -> None:
        self._bucket.remove_parts(id)


class _BucketWriter:
    def __init__(self, bucket: "Bucket", id: str, work: Path) -> None:
        self._bucket, self._id, self._work = bucket, id, work
        self._part = work / "part"

    def write(self, chunks: Iterable[bytes]) -> None:
        with self._part.open("ab") as file:
            file.writelines(chunks)

    def secure(self) -> str:
        name = secrets.token_hex(6)
        self._bucket.put_part(self._id, name, self._part)
        self._part.unlink()
        return name

    def confirm(self) -> None:
        pass

    def gather(self, transfer: Transfer) -> list[ModelFile]:
        files = _Files(self._work, _Hashes(transfer.plan.sizes))
        try:
            for name in transfer.parts:
                files.write(self._bucket.read_part(self._id, name))
        except FileNotFoundError:
            raise Lost from None
        return files.whole(transfer)

    def close(self) -> None:
        pass
