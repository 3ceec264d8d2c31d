"""The overview that a viewer starts from. It goes with the page if it is ready in time."""

import asyncio
import contextlib
import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from opscope.ir import ReadError
from opscope.library.entries import Entry
from opscope.library.errors import UnknownModel
from opscope.library.library import Library
from opscope.pipeline.messages import Summary
from opscope.pipeline.pool import Unavailable

if TYPE_CHECKING:
    from opscope.bundle import Bundle, Projection

_PATIENCE_SECONDS = 0.15  # about what a browser takes over the scripts, which run once the page has ended


async def from_build(library: Library, entry: Entry) -> bytes | None:
    """The default one, while the bundle is still being written."""
    early = await library.bundles.first_view(entry)
    if early and entry.path:
        library.in_place.mark_opened(entry, early.summary)
    return bytes(early.overview) if early else None


async def from_bundle(library: Library, entry: Entry, choose: Callable[["Bundle"], "Projection"]) -> bytes:
    def question(bundle: "Bundle") -> bytes:
        overview = choose(bundle).overview()
        if entry.path:
            library.in_place.mark_opened(entry, Summary(overview["format"], overview["ops"]))
        return msgspec.json.encode(overview)

    return await library.bundles.ask(entry, question)


async def for_page(library: Library, entry: Entry) -> str | None:
    """JSON that can stand in a script element. With None the page asks, and is told of any failure."""
    found = None
    with contextlib.suppress(TimeoutError, OSError, ReadError, Unavailable, UnknownModel, sqlite3.Error):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            found = await from_build(library, entry)
        if not found and library.bundles.is_cached(entry):
            found = await from_bundle(library, entry, lambda bundle: bundle.projection())
    return found.decode().replace("<", "\\u003c") if found else None
