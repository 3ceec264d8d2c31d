"""What a model's stored values show, such as NaN. A worker reads them once, after the first view."""

from contextlib import suppress
from pathlib import Path

import msgspec

from opscope.ir import ReadError
from opscope.ir.original import ABSENCES
from opscope.library.builds import Builds
from opscope.library.cache import BundleCache
from opscope.library.entries import Entry
from opscope.library.in_place import InPlace
from opscope.library.scratch import Scratch
from opscope.library.sources import Sources
from opscope.pipeline.pool import OnReport

_MOST_RECENT = 256
_EMPTY = b"{}"  # a `Scan` leaves out its defaults


class Scans:
    """A scan is given as JSON, or as no bytes if it has found nothing."""

    def __init__(self, cache: BundleCache, scratch: Scratch, sources: Sources, in_place: InPlace) -> None:
        self._cache = cache
        self._scratch = scratch
        self._sources = sources
        self._in_place = in_place
        self._builds = Builds()
        self._recent: dict[str, bytes] = {}  # by content, the last used last

    async def so_far(self, entry: Entry) -> bytes:
        """Without waiting for one to be made."""
        return await self._known(entry) or b""

    async def whole(self, entry: Entry, bundle: Path) -> bytes:
        key = _key(entry.content)

        async def make(_: OnReport) -> Path:
            async with self._scratch.folder() as work:
                made = await self._sources.scan(entry, bundle, work)
                if entry.path and self._in_place.has_changed(entry):
                    raise ReadError("the file has changed since it was opened", file=entry.name)
                return self._cache.keep(key, made)

        if (known := await self._known(entry)) is not None:
            return known
        with self._cache.holding(key):
            return self._remember(entry, (await self._builds.wait(key, entry.id, make)).read_bytes())

    def forget(self, content: str) -> None:
        self._builds.cancel(_key(content))
        self._recent.pop(content, None)

    async def _known(self, entry: Entry) -> bytes | None:
        from opscope.analysis import Scan  # late, so that a first view never waits for it

        if entry.absent_weights:
            return msgspec.json.encode(Scan(cause=ABSENCES[entry.absent_weights]))
        found = self._recent.get(entry.content)
        if found is None:
            with suppress(FileNotFoundError, msgspec.DecodeError):  # a lost or damaged one is made again
                if path := self._cache.find(_key(entry.content)):
                    stored = path.read_bytes()
                else:
                    stored = await self._sources.shared_scan(entry)
                msgspec.json.decode(stored, type=Scan)
                found = stored
        return None if found is None else self._remember(entry, found)

    def _remember(self, entry: Entry, scan: bytes) -> bytes:
        """The cache may drop its file between two requests of one page."""
        self._recent.pop(entry.content, None)
        self._recent[entry.content] = scan = b"" if scan == _EMPTY else scan
        if len(self._recent) > _MOST_RECENT:
            del self._recent[next(iter(self._recent))]
        return scan


def _key(content: str) -> str:
    return f"{content}.scan"
