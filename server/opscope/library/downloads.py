"""All of a model's files, for sending them out."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from opscope.ir import ReadError
from opscope.library import names, originals
from opscope.library.bundles import Bundles
from opscope.library.entries import Entry
from opscope.library.footprints import Footprints
from opscope.library.store import read_file
from opscope.library.threads import transfer
from opscope.library.uploads import Uploads


class Download(NamedTuple):
    """One of a model's files."""

    name: str
    size: int
    path: Path | None  # None unless it is on this machine
    read: Callable[[], Iterator[bytes]]


class Downloads:
    def __init__(self, uploads: Uploads, bundles: Bundles, footprints: Footprints) -> None:
        self._uploads = uploads
        self._bundles = bundles
        self._footprints = footprints

    async def of(self, entry: Entry) -> list[Download]:
        entry.require_weights()
        if not entry.path:
            return await transfer(self._stored, entry)
        with contextlib.suppress(ReadError):  # a broken model can be downloaded too
            await self._bundles.path(entry)  # reading it tells which files it names
        return await transfer(self._in_place, entry.path)

    def _in_place(self, path: Path) -> list[Download]:
        return [
            Download(
                names.label(file.relative_to(path.parent).as_posix()),
                file.stat().st_size,
                file,
                functools.partial(read_file, file),
            )
            for file in self._footprints.of(path).files
        ]

    def _stored(self, entry: Entry) -> list[Download]:
        store, found = self._uploads.store, []
        for file in self._uploads.files(entry.id):
            originals.check(store, file, entry.name)
            read = functools.partial(originals.read, store, file, entry.name)
            found.append(Download(file.name, file.size, store.local(file.key), read))
        return found
