"""Every model that a server offers, uploaded or read in place."""

import asyncio
import contextlib
import functools
import logging
import sqlite3
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar, TypeVarTuple

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, select
from sqlalchemy.exc import OperationalError

from opscope.ir import Limits, ReadError
from opscope.library import (
    catalogue,
    comparisons,
    hub_access,
    listing,
    names,
    renames,
    transfer_rows,
    trash_policy,
)
from opscope.library.access.caller import Caller
from opscope.library.backends import open_store
from opscope.library.bundles import Bundles
from opscope.library.cache import BundleCache
from opscope.library.database import Database, check_current
from opscope.library.downloads import Downloads
from opscope.library.entries import Description, Entry, ModelFile, content_of
from opscope.library.errors import DataFolderError, InTrash, NotDeletable, UnknownModel
from opscope.library.hub_access import HubAccess
from opscope.library.in_place import InPlace
from opscope.library.listing import Listed, Search
from opscope.library.room import Room
from opscope.library.schema import models
from opscope.library.scratch import Scratch
from opscope.library.sources import Sources, source_of
from opscope.library.threads import transfer
from opscope.library.uploads import Enter, Uploads
from opscope.library.value_requests import Values
from opscope.pipeline import platform
from opscope.pipeline.messages import Summary
from opscope.pipeline.pool import OnReport, Pool

if TYPE_CHECKING:
    from opscope.hub.remote import Remote

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_log = logging.getLogger(__name__)
_TIDY_SECONDS = 3600
_OTHER_STORE = (
    "The library's models are not in this server's storage. Check OPSCOPE_STORAGE_URL and OPSCOPE_DATA_DIR; "
    "to move a library, use `opscope backup` and `opscope restore`"
)


class Parsed(NamedTuple):
    """An upload that has proved to be a model, and is still in its scratch folder."""

    name: str
    files: list[ModelFile]
    summary: Summary
    bundle: Path
    derived: dict[str, Path]
    synced: asyncio.Future[None] | None = None

    @property
    def is_nameless(self) -> bool:
        """Whether its name only counts its files, and so tells it from no other such upload."""
        return self.name == names.counted(self.files)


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
        trash_days: int | None = None,
        hub: HubAccess | None = None,
    ) -> None:
        """Without `trash_days`, the library keeps to those that it was last given."""
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.database = Database(data_dir, database_url)  # first, since it refuses a newer folder
            self.uploads = Uploads(self.database, open_store(data_dir, storage_url), max_storage_bytes)
            self._cache = BundleCache(data_dir / "bundles", cache_bytes)
            self.scratch = Scratch(data_dir / "scratch")
        except OSError as error:
            raise DataFolderError(f"{data_dir}: cannot be the data folder: {error.strerror}") from error
        self.pool = pool
        self.hub = hub = hub or HubAccess()
        self.sources = Sources(self.uploads, pool, hub)
        self.in_place = InPlace(paths, examples, pool, data_dir / "bundles", hub.named)
        self.bundles = Bundles(self._cache, self.scratch, pool, self.sources, self.in_place)
        self.downloads = Downloads(self.uploads, self.bundles, self.in_place.footprints)
        self._room = Room(data_dir, self._cache, self.bundles.close_all)
        self.database.make_room = self.scratch.make_room = self._room.for_small_writes
        self.values = Values(pool, self.bundles, self.sources, self.in_place)
        if trash_days:
            self._keep_trash_for(trash_days)
        self._tidying = asyncio.create_task(self._keep_tidy())

    def close(self) -> None:
        self._tidying.cancel()
        self.scratch.close()
        self.database.close()

    def probes(self) -> dict[str, Callable[[], object]]:
        """By what they try. Each blocks, and raises unless that can be used."""

        def database() -> None:
            with self.database.reading() as connection:
                check_current(connection)
                connection.execute(select(models.c.id).limit(1))

        return {"database": database, "storage": self.uploads.store.probe}

    async def read(self, work: Callable[[Connection, *Arguments], T], *arguments: *Arguments) -> T:
        """Runs `work` in a thread, with a connection to the catalogue."""
        return await asyncio.to_thread(lambda: _within(self.database.reading, work, *arguments))

    async def write(self, work: Callable[[Connection, *Arguments], T], *arguments: *Arguments) -> T:
        """As `read`, in one transaction."""
        return await asyncio.to_thread(lambda: _within(self.database.writing, work, *arguments))

    async def get(self, model_id: str, fresh: bool = True) -> Entry:
        """Unless `fresh`, a model read in place is as it was when its page last opened."""
        if entry := self.in_place.get(model_id, fresh):
            return entry
        try:
            return await self.read(catalogue.get, model_id)
        except InTrash:
            raise
        except UnknownModel:
            return await self.in_place.find_new(model_id)

    async def viewed(self, model_id: str, fresh: bool = True) -> Entry:
        """As `get`, or the comparison of two models."""
        entry = await comparisons.find(model_id, functools.partial(self.get, fresh=fresh))
        return self.in_place.as_opened(entry, fresh)

    async def upload(self, model_id: str) -> Entry:
        """A model that can be changed, in the trash or not."""
        with contextlib.suppress(UnknownModel):
            return catalogue.entry_of(await self.read(catalogue.find, model_id, True))
        raise NotDeletable((await self.get(model_id)).name)

    async def page(self, search: Search, limit: int, offset: int) -> tuple[list[Listed], int]:
        """Some of the matches, and how many there are."""
        in_place = await self.in_place.entries() if search.wants_in_place else []
        in_place = [entry for entry in in_place if search.admits_in_place(entry)]

        def find(connection: Connection) -> tuple[list[Listed], int]:
            # However the two kinds interleave, the uploads skipped here come before the page.
            skip = max(0, offset - len(in_place))
            found, total = listing.find(connection, search, offset - skip + limit, skip)
            if in_place:
                found = sorted(in_place + found, key=search.rank, reverse=search.descending)
            return listing.describe(connection, found[offset - skip :][:limit]), total + len(in_place)

        return await asyncio.to_thread(_within, functools.partial(self.database.reading, snapshot=True), find)

    async def check_room(self, size: int) -> None:
        """For an upload that is about to arrive."""
        await asyncio.to_thread(self.uploads.check_room, size)
        await asyncio.to_thread(self._room.for_upload, size)

    async def fetch(self, remote: "Remote", work: Path, limits: Limits) -> list[ModelFile]:
        """A model by its id, as the files of an upload."""
        return await hub_access.receive(remote, self.pool, work, limits, self.check_room)

    async def parse(
        self, received: Sequence[ModelFile], work: Path, on_report: OnReport, is_counted: bool = False
    ) -> Parsed:
        """Read files that arrived in the scratch folder `work`. Safe to cancel: it changes nothing else."""
        if not is_counted:  # towards the library's limit
            await asyncio.to_thread(self.uploads.check_room, sum(file.size for file in received))
        await asyncio.to_thread(self._room.for_upload, 0)  # the files are on the disk by now
        checked = names.checked([file.name for file in received])
        files = [replace(file, name=name) for file, name in zip(received, checked, strict=True)]
        source, bundle = await source_of(files, work), work / "bundle"
        name = names.of_upload(checked, await self._only_model(files, source))
        # While the worker reads. Files that go to a bucket need not be safe on this disk.
        kept_here = [] if self.sources.is_remote else [file.location for file in files]
        synced = asyncio.ensure_future(transfer(platform.sync_files, kept_here))
        try:
            build = functools.partial(self.pool.build, name, source, len(files) == 1, bundle, on_report)
            summary = await self.bundles.mending((), build)
            derived = await self.sources.derive(name, files, source, work)
        except BaseException as error:
            synced.cancel()
            if isinstance(error, ReadError) and error.file and not names.shared_folder(files):
                error.file = error.file.removeprefix(f"{name}/")  # a loose selection is no folder
            raise
        return Parsed(names.as_typed(name), files, summary, bundle, derived, synced)

    async def store(self, parsed: Parsed, about: Description) -> Listed:
        try:
            return await self._stored(
                parsed, lambda: self.uploads.add(about, parsed.files, parsed.summary, parsed.derived)
            )
        except catalogue.Repeated as earlier:
            return await self.read(listing.one, earlier.model_id)

    async def store_by(self, parsed: Parsed, enter: Enter, replaced: str | None = None) -> Listed:
        """As `Uploads.add_by`."""
        return await self._stored(
            parsed, lambda: self.uploads.add_by(enter, parsed.files, parsed.derived, replaced)
        )

    async def _stored(self, parsed: Parsed, add: Callable[[], Listed]) -> Listed:
        if parsed.synced:
            await parsed.synced
        listed = await transfer(add)
        with contextlib.suppress(OSError):  # the model is stored, and a bundle can be built again
            self._cache.keep(content_of(parsed.files), parsed.bundle)
        return listed

    async def trash(self, choice: catalogue.Choice) -> None:
        await self._even_if_full(lambda: self.write(catalogue.trash, choice))

    async def delete_for_good(self, choice: catalogue.Choice, caller: Caller) -> None:
        await self.purge(await self.read(catalogue.to_purge, choice, caller))
        with contextlib.suppress(UnknownModel):
            await self.read(catalogue.find, choice.model_id, True)
            raise catalogue.changed_meanwhile()

    async def purge(self, which: ColumnElement[bool]) -> None:
        for content in await self._even_if_full(lambda: transfer(self.uploads.purge, which)):
            self.bundles.discard(content)

    async def _even_if_full(self, delete: Callable[[], Awaitable[T]]) -> T:
        """Deleting is the way out of a full disk, but SQLite's journal needs room. The cache gives it."""
        try:
            return await delete()
        except OperationalError as error:
            if getattr(error.orig, "sqlite_errorcode", None) != sqlite3.SQLITE_FULL:
                raise
        await asyncio.to_thread(self.bundles.free_disk)
        return await delete()

    def _keep_trash_for(self, days: int) -> None:
        if (before := _within(self.database.reading, trash_policy.stated_days)) != days:
            _within(self.database.writing, trash_policy.state, days)
            if before:
                _log.warning("The library's trash now keeps models for %s days instead of %s", days, before)

    async def _keep_tidy(self) -> None:
        """Every replica does this; whichever comes first finds the work."""
        with contextlib.suppress(Exception):  # one that cannot be reached is for `probes` to report
            if await transfer(self.uploads.store_is_another):
                _log.error(_OTHER_STORE)
        while True:
            try:
                await self.purge(await self.read(trash_policy.overdue))
                await self.purge(transfer_rows.abandoned_models())
                if await self.read(transfer_rows.any_expired):
                    await self.write(transfer_rows.remove, transfer_rows.expired())
                await transfer(self.uploads.collect)
                await transfer(self._cache.trim)
                if await self.read(renames.any_noted):
                    await asyncio.to_thread(renames.follow, self.database, await self.in_place.entries())
            except Exception as error:
                _log.warning("The library was not tidied this time: %s", error)
            await asyncio.sleep(_TIDY_SECONDS)

    async def _only_model(self, files: Sequence[ModelFile], folder: Path) -> str:
        """Of a loose selection, the file which is the model."""
        if len(files) == 1 or names.shared_folder(files):
            return ""
        found = await self.pool.find_models(files[0].name, folder)
        return found[0].relative_to(folder).as_posix() if len(found) == 1 and found[0] != folder else ""


def _within(
    connect: Callable[[], contextlib.AbstractContextManager[Connection]],
    work: Callable[[Connection, *Arguments], T],
    *arguments: *Arguments,
) -> T:
    with connect() as connection:
        return work(connection, *arguments)
