"""What a server may ask of the hub, and for whom."""

import asyncio
import hashlib
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from opscope.hub import errors, ids
from opscope.hub.ids import ModelId
from opscope.ir import Limits
from opscope.ir.original import Fetch
from opscope.library.entries import Entry, ModelFile
from opscope.library.errors import Refusal
from opscope.library.threads import transfer
from opscope.parsing.limits import enforce
from opscope.pipeline.messages import WriteOutline
from opscope.pipeline.pool import Pool

if TYPE_CHECKING:  # with it comes the hub's library
    from opscope.hub.remote import Remote

_PIECE = 2**25  # of a whole file, after each of which a download can be cancelled


class Closed(Refusal):
    status = 403


class _Absent(Refusal):
    status = 404


class _Unreachable(Refusal):
    status = 503


@dataclass(frozen=True)
class HubAccess:
    is_allowed: bool = False
    # The server is one person's. Otherwise the operator's token and cache are never used.
    is_personal: bool = False
    named: Mapping[Path, ModelId] = field(default_factory=dict)  # on the command line, by their files

    def fetch_for(self, entry: Entry) -> Fetch | None:
        """Only the server gives a model an origin, so no upload leads to a request."""
        if not (entry.origin and self.is_allowed):
            return None
        from opscope.hub import cache, client

        id = ids.parse(entry.origin)
        return partial(cache.fetch, id) if self.is_personal else client.Client(id, with_token=False).fetch

    async def find(self, text: str, limits: Limits) -> "Remote":
        if not self.is_allowed:
            message = "This server does not open models by id. Its operator can allow that with --hub."
            raise Closed(message, "hub-off")
        id = ids.typed(text)

        def find() -> "Remote":
            from opscope.hub import remote

            return remote.Remote(remote.pinned(id, self.is_personal), self.is_personal, limits)

        return await transfer(find)


async def receive(
    remote: "Remote", pool: Pool, work: Path, limits: Limits, check_room: Callable[[int], Awaitable[None]]
) -> list[ModelFile]:
    """As the files of an upload: the model's outline, or else its files."""
    title = remote.id.title
    if await transfer(lambda: remote.has_outline):
        job = WriteOutline(title, str(remote.id), remote.entry, remote.sizes, os.fsencode(work / "0"))
        await pool.write_outline(job, remote.fetch)
        return [await asyncio.to_thread(_described, title, work / "0")]
    enforce(limits, "max_file_bytes", sum(remote.sizes.values()))
    await check_room(sum(remote.sizes.values()))
    files = []
    for number, (name, size) in enumerate(remote.sizes.items()):
        with (work / str(number)).open("wb") as file:
            for offset in range(0, size, _PIECE):
                blocks = remote.fetch(name, offset, min(_PIECE, size - offset))
                await transfer(file.writelines, blocks)
        files.append(
            await asyncio.to_thread(_described, f"{remote.id.repository}/{name}", work / str(number))
        )
    return files


@contextmanager
def as_refusals() -> Iterator[None]:
    """Each with a status and a code of its own."""
    try:
        yield
    except errors.Gated as error:
        raise Closed(str(error), "hub-gated", id=error.file or "") from None
    except errors.Missing as error:
        raise _Absent(str(error), "hub-missing", id=error.file or "") from None
    except errors.Offline as error:
        raise _Unreachable(str(error), "hub-offline", id=error.file or "") from None


def _described(name: str, path: Path) -> ModelFile:
    with path.open("rb") as file:
        return ModelFile(name, hashlib.file_digest(file, "sha256").hexdigest(), file.tell(), path)
