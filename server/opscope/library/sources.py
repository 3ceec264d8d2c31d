"""An upload's files as a reader needs them, from a store on this machine or from a bucket."""

import asyncio
import logging
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from opscope.ir import ReadError
from opscope.library import names, originals, without_weights
from opscope.library.cache import builder
from opscope.library.entries import Entry, ModelFile, StoredFile
from opscope.library.errors import MissingOriginal, NotFound, Refusal, StoreUnavailable
from opscope.library.hub_access import HubAccess
from opscope.library.store import sha256_of
from opscope.library.threads import transfer
from opscope.library.uploads import Uploads
from opscope.pipeline.messages import LocateWeights, ScanValues
from opscope.pipeline.pool import Pool

if TYPE_CHECKING:
    from opscope.library.bucket import Bucket

_log = logging.getLogger(__name__)


class Sources:
    """Each method's `work` is a scratch folder, used for nothing else of the kind."""

    def __init__(self, uploads: Uploads, pool: Pool, hub: HubAccess) -> None:
        self.fetch_for = hub.fetch_for
        self._uploads = uploads
        self._pool = pool
        self._bucket = uploads.bucket
        self._bundle_name, self._outline_name = f"{builder()}.sqlite", f"{builder()}.outline"
        self._scan_name = f"{builder()}.scan"

    @property
    def is_remote(self) -> bool:
        return self._bucket is not None

    async def whole(self, entry: Entry, work: Path) -> list[ModelFile]:
        """From a bucket, only to derive again what it has lost, or holds from an earlier release."""
        store = self._uploads.store

        def gather() -> list[ModelFile]:
            files, stored = [], self._uploads.files(entry.id)
            if entry.absent_weights and sha256_of(stored[0].key) != entry.content:
                # What came of the whole files must not be cached as the outline's.
                raise StoreUnavailable("The model's weights have just arrived. Try again.")
            for number, file in enumerate(stored):
                originals.check(store, file, entry.name)
                path = store.local(file.key)
                path = path or _save(originals.read(store, file, entry.name), work / f"original{number}")
                files.append(ModelFile(file.name, "", file.size, path))
            return files

        try:
            return await transfer(gather)
        except MissingOriginal as error:
            raise ReadError(error.CAUSE, file=entry.name) from None

    async def for_weight(self, entry: Entry, node: str, work: Path) -> tuple[Path, bool]:
        """What a reader is given, in which at least this node's values are real, and whether it is alone."""
        if self._bucket and (files := await transfer(self._expand, self._bucket, entry, node, work)):
            return await source_of(files, work), len(files) == 1
        files = await self.whole(entry, work)
        source = await source_of(files, work)
        await self.share_again(entry, files, source, work)
        return source, len(files) == 1

    async def derive(
        self, name: str, files: Sequence[ModelFile], source: Path, work: Path
    ) -> dict[str, Path]:
        """What a bucket holds beside the original, by name: its outline, scan and any bundle in `work`."""
        if not self._bucket:
            return {}
        alone = len(files) == 1
        paths = map(os.fsencode, [source] if alone else [work / "model" / file.name for file in files])
        job = LocateWeights(name, os.fsencode(source), alone, list(paths), os.fsencode(work))
        await transfer(without_weights.write, files, await self._pool.locate_weights(job), work / "outline")
        with suppress(ReadError):  # the model is still of use, and its check will say why
            await self._scan(name, source, alone, sum(file.size for file in files), work / "bundle", work)
        return self.derived_in(work)

    def derived_in(self, work: Path) -> dict[str, Path]:
        made = {
            self._outline_name: work / "outline",
            self._scan_name: work / "scan",
            self._bundle_name: work / "bundle",
        }
        return {name: path for name, path in made.items() if path.exists()}

    async def scan(self, entry: Entry, bundle: Path, work: Path) -> Path:
        """Has a worker read all of the model's values."""
        if entry.path:
            return await self._scan(entry.name, entry.path, False, entry.size, bundle, work)
        files = await self.whole(entry, work)
        source = await source_of(files, work)
        await self.share_again(entry, files, source, work)
        if (work / "scan").exists():
            return work / "scan"
        return await self._scan(entry.name, source, len(files) == 1, entry.size, bundle, work)

    async def _scan(self, name: str, source: Path, alone: bool, size: int, bundle: Path, work: Path) -> Path:
        await self._pool.scan_values(
            ScanValues(name, os.fsencode(source), alone, os.fsencode(work / "scan")), size, bundle
        )
        return work / "scan"

    async def shared_scan(self, entry: Entry) -> bytes:
        """Raises FileNotFoundError unless a bucket holds it."""
        if entry.path or not (bucket := self._bucket):
            raise FileNotFoundError
        return await transfer(lambda: b"".join(bucket.read_derived(entry.content, self._scan_name)))

    async def share_again(self, entry: Entry, files: Sequence[ModelFile], source: Path, work: Path) -> None:
        """So that no other replica has to fetch the original too."""
        try:
            if derived := await self.derive(entry.name, files, source, work):
                await transfer(self._uploads.replace_derived, entry.content, derived, builder())
        except Refusal as error:
            _log.warning("A bundle was not shared with other replicas: %s", error)

    async def fetch_bundle(self, content: str, target: Path) -> bool:
        if not (bucket := self._bucket):
            return False
        try:
            await transfer(lambda: _save(bucket.read_derived(content, self._bundle_name), target))
            from opscope.bundle.storage.store import check_whole  # late, since it brings NumPy

            await transfer(check_whole, target)
        except (FileNotFoundError, sqlite3.DatabaseError):  # a damaged one is built and shared again
            target.unlink(missing_ok=True)
            return False
        return True

    def _expand(self, bucket: "Bucket", entry: Entry, node: str, work: Path) -> list[ModelFile]:
        """Empty if the bucket's outline is missing or damaged."""
        try:
            held = b"".join(bucket.read_derived(entry.content, self._outline_name))
        except FileNotFoundError:
            return []

        def read(file: StoredFile, offset: int, length: int) -> Iterable[bytes]:
            originals.check(bucket, file, entry.name)
            return bucket.read(file.key, offset, length)

        try:
            files = without_weights.expand(held, self._uploads.files(entry.id), node, read, work)
        except without_weights.Damaged:
            return []
        except FileNotFoundError:
            raise MissingOriginal(entry.name) from None
        if files is None:
            raise NotFound(
                "This server keeps models in object storage, and from this one's form a weight cannot be "
                "fetched without the rest. Download the model and run `opscope weights` on it."
            )
        return files


async def source_of(files: Sequence[ModelFile], work: Path) -> Path:
    """What a reader is given for an upload: its one file, or a folder of them all, made inside `work`."""
    if len(files) == 1:
        return files[0].location
    await asyncio.to_thread(names.lay_out, files, work / "model")
    return work / "model" / names.shared_folder(files)


def _save(chunks: Iterable[bytes], target: Path) -> Path:
    with target.open("wb") as file:
        file.writelines(chunks)
    return target
