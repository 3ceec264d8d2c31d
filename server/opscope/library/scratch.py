"""Room for work in progress, on the data folder's own file system so that results move in by renaming."""

import asyncio
import contextlib
import secrets
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from filelock import FileLock, Timeout


class Scratch:
    """Each server has its own folder and holds a lock on it. An unlocked one was left by a crash."""

    def __init__(self, root: Path) -> None:
        self.make_room: Callable[[], None] = lambda: None
        root.mkdir(exist_ok=True)
        self._folder = root / secrets.token_hex(8)
        self._lock = _lock_of(self._folder)
        self._lock.acquire()
        self._folder.mkdir()
        for other in root.iterdir():
            if other.is_dir() and other != self._folder:
                with contextlib.suppress(Timeout):
                    _remove(other, _lock_of(other))

    def close(self) -> None:
        _remove(self._folder, self._lock)

    def new_folder(self) -> Path:
        self.make_room()
        self._folder.mkdir(parents=True, exist_ok=True)  # someone may have tidied it away
        return Path(tempfile.mkdtemp(dir=self._folder))

    @contextlib.asynccontextmanager
    async def folder(self) -> AsyncIterator[Path]:
        folder = self.new_folder()
        try:
            yield folder
        finally:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), timeout=0)


def _remove(folder: Path, lock: FileLock) -> None:
    with lock:
        shutil.rmtree(folder, ignore_errors=True)
    lock.release(force=True)
    Path(lock.lock_file).unlink(missing_ok=True)
