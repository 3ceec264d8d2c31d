"""Answers that are sent piece by piece: a model's original, and the files that workers write."""

import io
import itertools
import zipfile
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import FileResponse, StreamingResponse
from starlette.types import Receive, Scope, Send

from opscope.library.downloads import Download
from opscope.library.entries import Entry
from opscope.library.scratch import Scratch

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_CHUNK_BYTES = 2**20
_EARLIEST, _LATEST = (1980, 1, 1, 0, 0, 0), (2107, 12, 31, 0, 0, 0)  # that a zip can record
_PLAIN_FILE = 0o100644 << 16


class LargeFileResponse(FileResponse):
    chunk_size = _CHUNK_BYTES


class PassingFile(LargeFileResponse):
    """A file in a scratch folder, which goes once the answer is sent or broken off."""

    def __init__(
        self,
        path: Path,
        folder: AsyncExitStack,
        media_type: str,
        headers: Mapping[str, str] | None = None,
        filename: str | None = None,
    ) -> None:
        headers = {"Cache-Control": "no-store", **(headers or {})}
        super().__init__(path, 200, headers, media_type, filename=filename)
        self._folder = folder

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._folder:
            await super().__call__(scope, receive, send)


async def written(
    scratch: Scratch,
    write: Callable[[Path], Awaitable[object]],
    media_type: str = "application/json",
    headers: Mapping[str, str] | None = None,
) -> Response:
    """The file that `write` makes, which may be too large to hold in memory."""
    async with AsyncExitStack() as folder:
        target = await folder.enter_async_context(scratch.folder()) / "answer"
        await write(target)
        return PassingFile(target, folder.pop_all(), media_type, headers)


class _Pipe(io.RawIOBase):
    """Holds what was written until it is drained."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: "ReadableBuffer") -> int:
        self._pieces.append(bytes(data))
        return len(self._pieces[-1])

    def drain(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def original(entry: Entry, files: Sequence[Download], is_range: bool) -> Response:
    """Byte for byte: its one file, or a zip of them all that is made as it is sent. Blocks."""
    if len(files) != 1:
        return StreamingResponse(
            _zipped(entry, files), headers=_attachment(f"{entry.name}.zip"), media_type="application/zip"
        )
    file, kind = files[0], "application/octet-stream"
    headers: Mapping[str, str] = {**_attachment(file.name), "Content-Length": str(file.size)}
    if file.path:
        resumable = LargeFileResponse(file.path, 200, headers, kind, stat_result=file.path.stat())
        if is_range:
            return resumable
        headers = resumable.headers
    chunks = file.read()
    first = next(chunks, b"")  # so that damage to a small file gets a message, not a broken connection
    return StreamingResponse(itertools.chain([first], chunks), headers=headers, media_type=kind)


def _attachment(name: str) -> dict[str, str]:
    last = name.rpartition("/")[2]
    quoted = quote(last, safe="")
    parameter = f'filename="{last}"' if quoted == last else f"filename*=utf-8''{quoted}"
    return {"Content-Disposition": f"attachment; {parameter}"}


def _zipped(entry: Entry, files: Sequence[Download]) -> Iterator[bytes]:
    pipe = _Pipe()
    time = min(max(entry.created.timetuple()[:6], _EARLIEST), _LATEST)
    with zipfile.ZipFile(pipe, "w") as archive:
        for file in files:
            info = zipfile.ZipInfo(file.name, time)
            info.file_size, info.external_attr = file.size, _PLAIN_FILE
            with archive.open(info, "w") as member:
                for chunk in file.read():
                    member.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()
