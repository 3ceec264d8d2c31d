"""The bundle of any model in the library: open already, cached on disk, or built by a worker on demand."""

import asyncio
import errno
import functools
import gc
import hashlib
import sqlite3
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from opscope.ir import ReadError
from opscope.ir.original import Fetch
from opscope.library import comparisons
from opscope.library.builds import Builds
from opscope.library.cache import BundleCache
from opscope.library.entries import Entry
from opscope.library.in_place import InPlace
from opscope.library.scans import Scans
from opscope.library.scratch import Scratch
from opscope.library.sources import Sources, source_of
from opscope.pipeline.messages import FirstView, Product, Report, Summary
from opscope.pipeline.pool import OnReport, Pool

if TYPE_CHECKING:
    from opscope.bundle import Bundle, Overlay

T = TypeVar("T")
Dims = dict[str, int]
_MOST_OPEN = 8
_CHANGED = "it changed while it was being read; reload the page"


class Bundles:
    def __init__(
        self, cache: BundleCache, scratch: Scratch, pool: Pool, sources: Sources, in_place: InPlace
    ) -> None:
        self._cache = cache
        self._scratch = scratch
        self._pool = pool
        self._sources = sources
        self._in_place = in_place
        self._builds = Builds()
        self._scans = Scans(cache, scratch, sources, in_place)
        self._open = functools.lru_cache(_MOST_OPEN)(_open)
        self._mendings = Counter[str]()  # by content

    def prepare(self, entry: Entry) -> None:
        """Someone is about to look at it."""
        if not self._cache.find(entry.content):
            self._builds.start(entry.content, entry.id, functools.partial(self._build, entry))

    def is_cached(self, entry: Entry) -> bool:
        return self._cache.find(entry.content) is not None

    def progress(self, entry: Entry) -> Report | None:
        return self._builds.report(entry.content)

    async def first_view(self, entry: Entry) -> FirstView | None:
        """Waits for that alone while the bundle is being built. None means: ask the bundle."""
        if self._cache.find(entry.content):
            return None
        return await self._builds.first_view(entry.content, entry.id, functools.partial(self._build, entry))

    async def path(self, entry: Entry) -> Path:
        make = functools.partial(self._build, entry)
        return self._cache.find(entry.content) or await self._builds.wait(entry.content, entry.id, make)

    async def ask(self, entry: Entry, question: Callable[["Bundle"], T]) -> T:
        """Runs `question` in a thread."""

        def answer(path: Path) -> T:
            return question(self._open(path, path.stat().st_ino))

        return await self.using(entry, lambda path: asyncio.to_thread(answer, path))

    async def using(self, entry: Entry, work: Callable[[Path], Awaitable[T]]) -> T:
        """Gives `work` the bundle's file, which is not evicted meanwhile. It may be called twice."""

        async def attempt() -> T:
            return await work(await self.path(entry))

        return await self.mending([entry], attempt)

    async def ask_analysed(self, entry: Entry, dims: Dims, question: Callable[["Bundle", "Overlay"], T]) -> T:
        """Waits for the analysis with these sizes of the symbols, which is cached as a bundle is."""
        scan = await self._scans.so_far(entry)
        sizes = hashlib.sha256(repr(sorted(dims.items())).encode(errors="replace") + scan).hexdigest()[:16]
        key = f"{entry.content}.{sizes}"

        async def make(_: OnReport) -> Path:
            async with self._scratch.folder() as work:
                await self.analyse(entry, dims, "overlay", work / "overlay", scan)
                return self._cache.keep(key, work / "overlay")

        async def attempt() -> T:
            path = self._cache.find(key) or await self._builds.wait(key, entry.id, make)
            return await self.ask(entry, lambda bundle: question(bundle, bundle.overlay(path)))

        with self._cache.holding(key):
            return await self.mending([entry], attempt)

    async def scan(self, entry: Entry) -> bytes:
        """Waits while the stored values are read. Later analyses include what that has found."""
        return await self.using(entry, functools.partial(self._scans.whole, entry))

    async def analyse(
        self, entry: Entry, dims: Dims, product: Product, target: Path, scan: bytes = b""
    ) -> None:
        await self.using(
            entry, lambda bundle: self._pool.analyse(entry.name, bundle, dims, product, target, scan)
        )

    async def compare(
        self,
        entry: Entry,
        target: Path,
        product: Literal["bundle", "document"],
        dims: Dims,
        structure_only: bool = False,
    ) -> None:
        async def attempt() -> None:
            async with self._scratch.folder() as work:
                await comparisons.build(
                    self, self._pool, entry, work / product, product, dims, structure_only
                )
                (work / product).replace(target)

        await self.mending(entry.sides or (), attempt)
        for side in entry.sides or ():
            self._check_unchanged(side)

    def discard(self, content: str) -> None:
        self._builds.cancel(content)
        self._scans.forget(content)
        self._open.cache_clear()
        self._cache.discard(content)

    def drop(self, content: str) -> None:
        """As `discard`, but what is being built goes on, since another model may have that content."""
        self._cache.discard(content)

    def free_disk(self) -> None:
        self._cache.empty()
        self.close_all()

    def close_all(self) -> None:
        """A removed file keeps its room while it is open."""
        if self._open.cache_info().currsize:
            self._open.cache_clear()
            gc.collect()

    async def local_source(self, entry: Entry, work: Path) -> tuple[Path, bool]:
        """What a reader is given, and whether that is a file whose neighbours are not the model's."""
        if entry.path:
            return entry.path, False
        files = await self._sources.whole(entry, work)
        return await source_of(files, work), len(files) == 1

    def fetch_for(self, entry: Entry) -> Fetch | None:
        return self._sources.fetch_for(entry)

    async def mending(self, entries: Sequence[Entry], attempt: Callable[[], Awaitable[T]]) -> T:
        """Tries once more after damage to these models' bundles or analyses, or after a full disk."""
        mendings = {entry.content: self._mendings[entry.content] for entry in entries}
        with self._cache.holding(*mendings):
            try:
                return await attempt()
            except (sqlite3.DatabaseError, FileNotFoundError):  # damaged by a power cut, or just removed
                for content, before in mendings.items():
                    if self._mendings[content] == before:  # or another request was quicker
                        self._mendings[content] += 1
                        self._open.cache_clear()
                        self._cache.discard(content)
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise
                await asyncio.to_thread(self.free_disk)
            return await attempt()

    def _check_unchanged(self, entry: Entry) -> None:
        """Or what was made would be cached under the key of other bytes."""
        if entry.path and self._in_place.has_changed(entry):
            raise ReadError(_CHANGED, file=entry.name)

    async def _build(self, entry: Entry, on_report: OnReport) -> Path:
        async with self._scratch.folder() as work:
            target = work / "bundle"
            if entry.sides:
                await self.compare(entry, target, "bundle", {})
            elif entry.path:
                await self._build_in_place(entry, entry.path, target, on_report)
            elif not await self._sources.fetch_bundle(entry.content, target):
                files = await self._sources.whole(entry, work)
                source = await source_of(files, work)
                await self._pool.build(entry.name, source, len(files) == 1, target, on_report)
                await self._sources.share_again(entry, files, source, work)
            return self._cache.keep(entry.content, target)

    async def _build_in_place(self, entry: Entry, path: Path, target: Path, on_report: OnReport) -> None:
        """The files must be unchanged until the first view. The worker has done with them by then."""
        early: asyncio.Task[None] | None = None

        async def check(summary: Summary) -> None:
            self._check_unchanged(entry)
            if not await asyncio.to_thread(self._in_place.footprints.record, path, summary.named_files):
                raise ReadError(_CHANGED, file=entry.name)

        async def check_and_report(summary: Summary, report: Report) -> None:
            await check(summary)
            on_report(report)

        def follow(report: Report) -> None:
            nonlocal early
            if report.first_view:
                early = asyncio.create_task(check_and_report(report.first_view.summary, report))
            else:
                on_report(report)

        try:
            summary = await self._pool.build(entry.name, path, False, target, follow)
            await (early or check(summary))
        finally:
            if early:
                early.cancel()  # which also silences a failure that nobody has awaited


def _open(path: Path, _inode: int) -> "Bundle":
    """The inode is part of the key, so that a bundle which was replaced is opened again."""
    from opscope.bundle import Bundle  # late, since the first view of a new model comes from its worker

    return Bundle(path)
