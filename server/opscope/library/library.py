"""Every model that a server offers, uploaded or read in place."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from opscope.ir import ReadError
from opscope.library import names
from opscope.library.bundles import Bundles, source_of
from opscope.library.cache import BundleCache
from opscope.library.database import Database
from opscope.library.entries import Entry, ModelFile
from opscope.library.errors import DataFolderError, NotDeletable, UnknownModel
from opscope.library.in_place import InPlace, files_under
from opscope.library.scratch import Scratch
from opscope.library.uploads import Uploads
from opscope.library.values import Values
from opscope.pipeline import platform
from opscope.pipeline.messages import Summary
from opscope.pipeline.pool import OnReport, Pool


class Parsed(NamedTuple):
    """An upload that has proved to be a model, and is still in its scratch folder."""

    name: str
    files: list[ModelFile]
    summary: Summary
    bundle: Path
    synced: asyncio.Future[None]


class Library:
    def __init__(
        self,
        data_dir: Path,
        cache_bytes: int,
        pool: Pool,
        paths: Sequence[Path],
        examples: Mapping[str, Path],
        *,
        database_url: str = "",
        storage_url: str = "",
        max_storage_bytes: int | None = None,
        trash_days: int = 30,
    ) -> None:
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.database = Database(data_dir, database_url)  # first, since it refuses a newer folder
            self._uploads = Uploads(self.database, data_dir)
            self._cache = BundleCache(data_dir / "bundles", cache_bytes)
            self.scratch = Scratch(data_dir / "scratch")
        except OSError as error:
            raise DataFolderError(f"{data_dir}: cannot be the data folder: {error.strerror}") from error
        self._pool = pool
        self.in_place = InPlace(paths, examples, pool)
        self.bundles = Bundles(self._cache, self.scratch, pool, self._uploads, self.in_place)
        self.values = Values(pool, self.bundles, self.in_place)

    def close(self) -> None:
        self.scratch.close()
        self.database.close()

    async def get(self, model_id: str, fresh: bool = True) -> Entry:
        """Unless `fresh`, a model read in place is as it was when its page last opened."""
        if entry := self.in_place.get(model_id, fresh):
            return entry
        with contextlib.suppress(UnknownModel):
            return await asyncio.to_thread(self._uploads.get, model_id)
        return await self.in_place.find_new(model_id)

    async def project_of(self, model_id: str) -> str | None:
        """The project of an upload, even one in the trash. None for any other id."""
        with contextlib.suppress(UnknownModel):
            return (await asyncio.to_thread(self._uploads.get, model_id)).project
        return None

    async def page(self, limit: int, offset: int) -> tuple[list[Entry], int]:
        """Some entries, newest first, and how many there are."""
        in_place = await self.in_place.entries()
        # However the two kinds interleave, the uploads skipped here come before the page.
        skip = max(0, offset - len(in_place))
        uploads, total = await asyncio.to_thread(self._uploads.newest, offset - skip + limit, skip)
        merged = sorted(in_place + uploads, key=lambda entry: (entry.created, entry.id), reverse=True)
        return merged[offset - skip :][:limit], total + len(in_place)

    def files(self, entry: Entry) -> list[tuple[str, Path]]:
        """Each of the model's files, and its name in a download. Blocks."""
        if not entry.path:
            return [(file.name, file.location) for file in self._uploads.files(entry.id)]
        paths = files_under(entry.path) if entry.path.is_dir() else [entry.path]
        return [(names.label(path.relative_to(entry.path.parent).as_posix()), path) for path in paths]

    async def parse(self, received: Sequence[ModelFile], work: Path, on_report: OnReport) -> Parsed:
        """Read files that arrived in the scratch folder `work`. Safe to cancel: it changes nothing else."""
        given = [file.name for file in received]
        checked = [names.lone_name(*given)] if len(given) == 1 else names.relative_names(given)
        files = [replace(file, name=name) for file, name in zip(received, checked, strict=True)]
        source = await source_of(files, work)
        name = files[0].name if len(files) == 1 else await self._name_several(files, source)
        synced = asyncio.get_running_loop().run_in_executor(None, _sync, files)  # while the worker reads
        try:
            summary = await self._pool.build(name, source, len(files) == 1, work / "bundle", on_report)
        except BaseException as error:
            synced.cancel()
            if isinstance(error, ReadError) and error.file and not names.shared_folder(files):
                error.file = error.file.removeprefix(f"{name}/")  # a loose selection is no folder
            raise
        return Parsed(name, files, summary, work / "bundle", synced)

    async def store(self, parsed: Parsed) -> Entry:
        await parsed.synced
        entry = await asyncio.to_thread(self._uploads.add, parsed.name, parsed.files, parsed.summary)
        with contextlib.suppress(OSError):  # the model is stored, and a bundle can be built again
            self._cache.keep(entry.content, parsed.bundle)
        return entry

    async def delete(self, entry: Entry) -> None:
        if entry.path:
            raise NotDeletable(entry.name)
        await asyncio.to_thread(self._uploads.remove, entry.id)
        if not await asyncio.to_thread(self._uploads.holds, entry.content):
            self.bundles.discard(entry.content)

    async def _name_several(self, files: Sequence[ModelFile], folder: Path) -> str:
        """Their folder's name or, for a loose selection, that of the file which is the model."""
        if shared := names.shared_folder(files):
            return names.label(shared)
        found = await self._pool.find_models(files[0].name, folder)
        if len(found) == 1 and found[0] != folder:
            return names.label(found[0].relative_to(folder).as_posix())
        return f"{len(files)} files"


def _sync(files: Sequence[ModelFile]) -> None:
    for file in files:
        platform.sync_file(file.location)
