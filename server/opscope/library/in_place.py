"""Models that are read where they lie: named files, those under named folders, and the examples."""

import asyncio
import contextlib
import hashlib
import logging
import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from opscope import formats
from opscope.hub.ids import ModelId
from opscope.ir import ReadError
from opscope.library import comparisons
from opscope.library.entries import Entry
from opscope.library.errors import UnknownModel
from opscope.library.footprints import Footprints
from opscope.library.names import label
from opscope.pipeline.messages import Summary
from opscope.pipeline.pool import Pool, Unavailable

_log = logging.getLogger(__name__)
_RESCAN_WAIT_SECONDS = 2  # the workers may be busy, and then the last scan answers


class InPlace:
    def __init__(
        self,
        paths: Sequence[Path],
        examples: Mapping[str, Path],
        pool: Pool,
        cache_folder: Path,
        ids: Mapping[Path, ModelId],
    ) -> None:
        """`ids` has those of the paths that were named by one."""
        self._ids = ids
        meant = map(formats.meant_by, paths)
        named = list(dict.fromkeys(Path(os.path.abspath(path)) for path in meant))  # noqa: PTH100 keeps links
        self._folders = [path for path in named if path.is_dir()]
        self._files = {_id_of(path): (path, path.name) for path in named if path not in self._folders}
        self._examples = {model_id: (path, path.name) for model_id, path in examples.items()}
        self._found: dict[Path, dict[str, tuple[Path, str]]] = {}
        self._opened: dict[str, Entry] = {}
        self._compared: dict[str, tuple[Entry, Entry]] = {}
        self.footprints = Footprints(cache_folder)
        self._pool = pool
        self._scan: asyncio.Task[None] | None = None

    async def entries(self) -> list[Entry]:
        """What is there now, without the examples."""
        await self.rescan()
        return [
            self._with_summary(entry) for entry in await asyncio.to_thread(self._existing, self._listed())
        ]

    async def only(self) -> str | None:
        """The id of the one model that was named, if there is exactly one."""
        await self.rescan()
        listed = self._listed()
        return next(iter(listed)) if len(listed) == 1 else None

    def get(self, model_id: str, fresh: bool) -> Entry | None:
        """Unless `fresh`, the model as it was last opened, so a page outlives a rewrite of its file."""
        if not fresh and model_id in self._opened:
            return self._opened[model_id]
        for known in (self._files, self._examples, *self._found.values()):
            if model_id in known:
                try:
                    return self._with_summary(self._describe(model_id, *known[model_id]))
                except OSError:
                    raise UnknownModel from None
        return None

    def as_opened(self, entry: Entry, fresh: bool) -> Entry:
        """A comparison's page keeps the versions that it opened, whatever their own pages show."""
        if not entry.sides or not any(side.path for side in entry.sides):
            return entry
        if fresh or entry.id not in self._compared:
            self._compared[entry.id] = entry.sides
        pairs = zip(self._compared[entry.id], entry.sides, strict=True)
        return comparisons.of(*(opened if now.path else now for opened, now in pairs))

    async def find_new(self, model_id: str) -> Entry:
        """For an id that no scan has seen yet, such as a link from before a restart."""
        await self.rescan()
        if entry := self.get(model_id, fresh=True):
            return entry
        raise UnknownModel

    def has_changed(self, entry: Entry) -> bool:
        now = self.get(entry.id, fresh=True)
        return not now or now.content != entry.content

    def mark_opened(self, entry: Entry, summary: Summary) -> None:
        self._opened[entry.id] = replace(entry, format=summary.format, ops=summary.ops)

    async def rescan(self) -> None:
        if self._folders:
            if self._scan is None or self._scan.done():
                self._scan = asyncio.create_task(self._scan_folders())
            scanned = len(self._found) == len(self._folders)
            await asyncio.wait([self._scan], timeout=_RESCAN_WAIT_SECONDS if scanned else None)

    def _with_summary(self, entry: Entry) -> Entry:
        opened = self._opened.get(entry.id)
        if opened and opened.content == entry.content:
            return replace(entry, format=opened.format, ops=opened.ops)
        return entry

    def _describe(self, model_id: str, path: Path, name: str) -> Entry:
        found = self.footprints.of(path)
        created = datetime.fromtimestamp(found.modified, UTC)
        entry = Entry(model_id, label(name), found.size, created, found.content, path=path)
        named = self._ids.get(path)
        return replace(entry, name=label(named.title), origin=str(named)) if named else entry

    def _existing(self, known: Mapping[str, tuple[Path, str]]) -> list[Entry]:
        entries = []
        for model_id, (path, name) in known.items():
            with contextlib.suppress(OSError):
                entries.append(self._describe(model_id, path, name))
        return entries

    def _listed(self) -> dict[str, tuple[Path, str]]:
        return {key: place for known in (*self._found.values(), self._files) for key, place in known.items()}

    async def _scan_folders(self) -> None:
        for folder in self._folders:
            try:
                paths = await self._pool.find_models(label(folder.name), folder)
            except (ReadError, Unavailable) as error:
                _log.warning("%s", error)
                self._found.setdefault(folder, {})
                continue
            base = folder if len(self._folders) == 1 else folder.parent
            self._found[folder] = {
                _id_of(path): (path, path.name if path == base else path.relative_to(base).as_posix())
                for path in paths
            }


def _id_of(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
