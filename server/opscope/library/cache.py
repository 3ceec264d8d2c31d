"""Bundles on disk, by content and builder version. Any that is not held may be removed at any time."""

import asyncio
import contextlib
import functools
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from opscope.bundle import BUILDER_VERSION

_USE_NOTED_SECONDS = 1
_ALWAYS_KEPT = 2  # the open model's bundle and analysis, or each request would build one of them again


@functools.cache
def builder() -> str:
    return f"{version('opscope')}-{BUILDER_VERSION}"  # a release may also read a file better


class BundleCache:
    """A file's modification time is its last use, so the order outlives a restart."""

    def __init__(self, folder: Path, budget: int) -> None:
        self._folder = folder
        self._budget = budget
        self._held = Counter[Path]()
        self._holding = threading.Lock()
        self._is_over = False  # the budget, because of files that were held
        folder.mkdir(exist_ok=True)

    def find(self, content: str) -> Path | None:
        path = self._path(content)
        try:
            if time.time() - path.stat().st_mtime > _USE_NOTED_SECONDS:
                os.utime(path)
        except FileNotFoundError:
            return None
        return path

    @contextlib.contextmanager
    def holding(self, *contents: str) -> Iterator[None]:
        """These stay, once they are there, however small the budget."""
        paths = Counter(map(self._path, contents))
        with self._holding:
            self._held += paths
        try:
            yield
        finally:
            with self._holding:
                self._held -= paths
                was_over, self._is_over = self._is_over, False
            if was_over:
                self._trim_soon()

    def keep(self, content: str, built: Path) -> Path:
        self._folder.mkdir(exist_ok=True)
        os.utime(built)
        path = built.replace(self._path(content))
        self._trim_soon()
        return path

    def discard(self, content: str) -> None:
        """With its analyses, and its comparisons on either side."""
        for path in self._folder.glob(f"*{content}.*"):
            with contextlib.suppress(OSError):  # Windows refuses while it is open; `trim` gets it later
                path.unlink()

    def trim(self) -> None:
        """Remove the least recently used past the budget."""
        total = 0
        for rank, (_, size, path) in enumerate(reversed(self._by_use())):
            total += size
            if total > self._budget and rank >= _ALWAYS_KEPT:
                self._remove_unless_held(path)

    def size(self) -> int:
        return sum(size for _, size, _ in self._by_use())

    def give_up(self, wanted: int) -> None:
        """Remove about so many bytes, whatever the budget."""
        for _, size, path in self._by_use():
            if wanted > 0 and self._remove_unless_held(path):
                wanted -= size

    def empty(self) -> None:
        self.give_up(self.size() + 1)

    def _by_use(self) -> list[tuple[int, int, Path]]:
        found = []
        for path in self._folder.glob("*.sqlite"):
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                found.append((status.st_mtime_ns, status.st_size, path))
        return sorted(found)

    def _remove_unless_held(self, path: Path) -> bool:
        with self._holding, contextlib.suppress(OSError):
            if path not in self._held:
                path.unlink()
                return True
            self._is_over = True
        return False

    def _trim_soon(self) -> None:
        asyncio.get_running_loop().run_in_executor(None, self.trim)

    def _path(self, content: str) -> Path:
        return self._folder / f"{content}.{builder()}.sqlite"
