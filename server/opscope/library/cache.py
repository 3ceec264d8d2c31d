"""Bundles on disk, by content and builder version. Any of them may be removed at any time."""

import asyncio
import contextlib
import os
from importlib.metadata import version
from pathlib import Path

from opscope.bundle import BUILDER_VERSION


class BundleCache:
    def __init__(self, folder: Path, budget: int) -> None:
        self._folder = folder
        self._budget = budget
        self._builder = f"{version('opscope')}-{BUILDER_VERSION}"  # a release may also read a file better
        folder.mkdir(exist_ok=True)

    def find(self, content: str) -> Path | None:
        path = self._path(content)
        return path if path.exists() else None

    def mark_used(self, content: str) -> None:
        with contextlib.suppress(OSError):
            os.utime(self._path(content))

    def keep(self, content: str, built: Path) -> Path:
        self._folder.mkdir(exist_ok=True)
        path = built.replace(self._path(content))
        asyncio.get_running_loop().run_in_executor(None, self._trim)
        return path

    def discard(self, content: str) -> None:
        for path in self._folder.glob(f"{content}.*"):
            with contextlib.suppress(OSError):  # Windows refuses while it is open; `_trim` gets it later
                path.unlink()

    def _trim(self) -> None:
        """Remove the least recently used past the budget. The newest stays, whatever its size."""
        found = []
        for path in self._folder.glob("*.sqlite"):
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                found.append((status.st_mtime_ns, status.st_size, path))
        total = 0
        for rank, (_, size, path) in enumerate(sorted(found, reverse=True)):
            total += size
            if rank and total > self._budget:
                with contextlib.suppress(OSError):
                    path.unlink()

    def _path(self, content: str) -> Path:
        return self._folder / f"{content}.{self._builder}.sqlite"
