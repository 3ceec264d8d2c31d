"""The bundle of any model in the library: open already, cached on disk, or built by a worker on demand."""

import asyncio
import functools
import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from opscope.bundle import Bundle, Overlay
from opscope.ir import ReadError
from opscope.library import names
from opscope.library.builds import Builds
from opscope.library.cache import BundleCache
from opscope.library.entries import Entry, ModelFile
from opscope.library.in_place import InPlace
from opscope.library.scratch import Scratch
from opscope.library.uploads import Uploads
from opscope.pipeline.messages import Product, Report
from opscope.pipeline.pool import OnReport, Pool

T = TypeVar("T")
Dims = dict[str, int]
_MOST_OPEN = 8


class Bundles:
    def __init__(
        self, cache: BundleCache, scratch: Scratch, pool: Pool, uploads: Uploads, in_place: InPlace
    ) -> None:
        self._cache = cache
        self._scratch = scratch
        self._pool = pool
        self._uploads = uploads
        self._in_place = in_place
        self._builds = Builds()
        self._open = functools.lru_cache(_MOST_OPEN)(_open)

    def prepare(self, entry: Entry) -> None:
        """Someone is about to look at it."""
        if self._cache.find(entry.content):
            self._cache.mark_used(entry.content)
        else:
            self._builds.start(entry.content, functools.partial(self._build, entry))

    def progress(self, entry: Entry) -> Report | None:
        return self._builds.report(entry.content)

    async def path(self, entry: Entry) -> Path:
        make = functools.partial(self._build, entry)
        return self._cache.find(entry.content) or await self._builds.wait(entry.content, make)

    async def ask(self, entry: Entry, question: Callable[[Bundle], T]) -> T:
        """Runs `question` in a thread."""

        def answer(path: Path) -> T:
            return question(self._open(path, path.stat().st_ino))

        path = await self.path(entry)
        try:
            return await asyncio.to_thread(answer, path)
        except (sqlite3.DatabaseError, FileNotFoundError):  # damaged by a power cut, or just evicted
            self.discard(entry.content)
            return await asyncio.to_thread(answer, await self.path(entry))

    async def ask_analysed(self, entry: Entry, dims: Dims, question: Callable[[Bundle, Overlay], T]) -> T:
        """Waits for the analysis with these sizes of the symbols, which is cached as a bundle is."""
        sizes = hashlib.sha256(repr(sorted(dims.items())).encode(errors="replace")).hexdigest()[:16]
        key = f"{entry.content}.{sizes}"

        async def make(_: OnReport) -> Path:
            async with self._scratch.folder() as work:
                await self.analyse(entry, dims, "overlay", work / "overlay")
                return self._cache.keep(key, work / "overlay")

        path = self._cache.find(key) or await self._builds.wait(key, make)
        return await self.ask(entry, lambda bundle: question(bundle, bundle.overlay(path)))

    async def analyse(self, entry: Entry, dims: Dims, product: Product, target: Path) -> None:
        await self.ask(entry, lambda _: None)  # replaces a bundle that does not open
        await self._pool.analyse(entry.name, await self.path(entry), dims, product, target)

    def discard(self, content: str) -> None:
        self._builds.cancel(content)
        self._open.cache_clear()
        self._cache.discard(content)

    async def source(self, entry: Entry, work: Path) -> tuple[Path, bool]:
        """What a reader is given, and whether that is a file whose neighbours are not the model's."""
        if entry.path:
            return entry.path, False
        files = await asyncio.to_thread(self._uploads.files, entry.id)
        if not all(file.location.exists() for file in files):
            raise ReadError("its original is missing from the data folder", file=entry.name)
        return await source_of(files, work), len(files) == 1

    async def _build(self, entry: Entry, on_report: OnReport) -> Path:
        async with self._scratch.folder() as work:
            target = work / "bundle"
            source, alone = await self.source(entry, work)
            await self._pool.build(entry.name, source, alone, target, on_report)
            if entry.path and self._in_place.has_changed(entry):
                raise ReadError("it changed while it was being read; reload the page", file=entry.name)
            return self._cache.keep(entry.content, target)


async def source_of(files: Sequence[ModelFile], work: Path) -> Path:
    """What a reader is given for an upload: its one file, or a folder of them all, made inside `work`."""
    if len(files) == 1:
        return files[0].location
    await asyncio.to_thread(names.lay_out, files, work / "model")
    return work / "model" / names.shared_folder(files)


def _open(path: Path, _inode: int) -> Bundle:
    """The inode is part of the key, so that a bundle which was replaced is opened again."""
    return Bundle(path)
