"""A model's original, byte for byte: its one file, or a zip of them all that is made as it is sent."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from fastapi import HTTPException, Response
from fastapi.responses import FileResponse, StreamingResponse

from opscope.library.entries import Entry

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_CHUNK_BYTES = 2**20


class LargeFileResponse(FileResponse):
    chunk_size = _CHUNK_BYTES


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


def original(entry: Entry, files: Sequence[tuple[str, Path]]) -> Response:
    if not all(path.is_file() for _, path in files):
        raise HTTPException(404, f"{entry.name}: its original is missing from the data folder")
    if len(files) == 1:
        name, path = files[0]
        return LargeFileResponse(path, headers=_attachment(name), media_type="application/octet-stream")
    return StreamingResponse(
        _zipped(files), headers=_attachment(f"{entry.name}.zip"), media_type="application/zip"
    )


def _attachment(name: str) -> dict[str, str]:
    last = name.rpartition("/")[2]
    quoted = quote(last, safe="")
    parameter = f'filename="{last}"' if quoted == last else f"filename*=utf-8''{quoted}"
    return {"Content-Disposition": f"attachment; {parameter}"}


def _zipped(files: Sequence[tuple[str, Path]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, path in files:
            info = zipfile.ZipInfo.from_file(path, name, strict_timestamps=False)
            with path.open("rb") as file, archive.open(info, "w") as member:
                while chunk := file.read(_CHUNK_BYTES):
                    member.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()
