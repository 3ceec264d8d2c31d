"""Room on the data folder's disk. The cache gives way to everything else, and uploads to the catalogue."""

import shutil
from collections.abc import Callable
from pathlib import Path

from opscope.library.cache import BundleCache
from opscope.library.errors import StorageFull

_FOR_SMALL_WRITES = 2**20
_MOST_RESERVE = 2**26


class Room:
    """Thread-safe; every method blocks."""

    def __init__(self, folder: Path, cache: BundleCache, close_bundles: Callable[[], None]) -> None:
        self._folder = folder
        self._cache = cache
        self._close_bundles = close_bundles

    def for_small_writes(self) -> None:
        """Such as the journal of a sign-in. If the cache cannot help, the write itself tells."""
        self._free(_FOR_SMALL_WRITES)

    def for_upload(self, size: int) -> None:
        """A reserve stays free, so that everything but uploading goes on."""
        disk = shutil.disk_usage(self._folder)
        wanted = size + min(disk.total // 32, _MOST_RESERVE)
        if not disk.total:  # some network file systems tell nothing
            return
        # An upload that cannot fit must not cost everyone the cache.
        if disk.free >= wanted or disk.free + self._cache.size() >= wanted:
            self._free(wanted + _FOR_SMALL_WRITES)
        if shutil.disk_usage(self._folder).free < wanted:
            raise StorageFull("The server's disk is full. Nothing was stored.")

    def _free(self, wanted: int) -> None:
        disk = shutil.disk_usage(self._folder)
        if disk.total and disk.free < wanted:
            self._cache.give_up(wanted - disk.free)
            self._close_bundles()
