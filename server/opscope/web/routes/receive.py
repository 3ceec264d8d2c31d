"""Writes an upload's files to disk as they arrive, hashing them on the way."""

import asyncio
import hashlib
from collections.abc import Awaitable, Iterable
from io import BufferedWriter
from pathlib import Path
from typing import TypeVar

from fastapi import HTTPException, Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import ClientDisconnect

from opscope.ir import Limits
from opscope.library.entries import ModelFile
from opscope.library.names import lone_name
from opscope.pipeline.messages import past_limit

T = TypeVar("T")
_BATCH_BYTES = 2**22  # handed to a thread at a time, while the next batch arrives
_FRAMING_BYTES = 2**20  # allowed past the limit for boundaries and the parts' headers
_EXPECTED = "Send the model as multipart/form-data, in one or more parts named `file`."
_OF_THE_QUERY = {b"project", b"name", b"description", b"tag"}  # ignoring one would misfile the model


class _Parts:
    """Files get numbers for names, so nothing that the client chose reaches the disk here."""

    def __init__(self, boundary: bytes, folder: Path, limits: Limits) -> None:
        self.files: list[ModelFile] = []
        self.complete = False
        self._folder = folder
        self._limits = limits
        self._total = 0
        self._field, self._value, self._disposition = bytearray(), bytearray(), b""
        self._name = ""
        self._file: BufferedWriter | None = None
        self._hash = hashlib.sha256()
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._field.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin,
                "on_part_data": self._write,
                "on_part_end": self._end,
                "on_end": lambda: setattr(self, "complete", True),
            },
        )

    def feed(self, chunks: Iterable[bytes]) -> None:
        for chunk in chunks:
            self._parser.write(chunk)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _end_header(self) -> None:
        if self._field.lower() == b"content-disposition":
            self._disposition = bytes(self._value)
        self._field.clear()
        self._value.clear()

    def _begin(self) -> None:
        _, options = parse_options_header(self._disposition)
        self._disposition = b""
        if (field := options.get(b"name")) in _OF_THE_QUERY:
            raise HTTPException(422, f"Give `{field.decode()}` in the address's query, not as a form field.")
        if field != b"file":
            return
        if len(self.files) == self._limits.max_archive_members:
            raise _too_many_files(self._limits)
        # Browsers and curl write a quotation mark as %22, and leave any other percent sign as it is.
        self._name = options.get(b"filename", b"").decode(errors="replace").replace("%22", '"')
        self._hash = hashlib.sha256()
        self._file = (self._folder / str(len(self.files))).open("xb")

    def _write(self, data: bytes, start: int, end: int) -> None:
        if self._file:
            self._total += end - start
            if self._total > self._limits.max_file_bytes:
                raise _too_many_bytes(self._limits, "" if self.files else f"{lone_name(self._name)}: ")
            piece = memoryview(data)[start:end]
            self._hash.update(piece)
            self._file.write(piece)

    def _end(self) -> None:
        if self._file:
            location = Path(self._file.name)
            self.files.append(ModelFile(self._name, self._hash.hexdigest(), self._file.tell(), location))
            self._file.close()
            self._file = None


def least_file_bytes(request: Request, limits: Limits) -> int:
    """What its files hold at the least, as far as the request says beforehand. Refuses too many."""
    size = max(0, int(request.headers.get("content-length", 0)) - _FRAMING_BYTES)
    if size > limits.max_file_bytes:
        raise _too_many_bytes(limits)
    return size


def check_declared(files: int, size: int, limits: Limits) -> None:
    if files > limits.max_archive_members:
        raise _too_many_files(limits)
    if size > limits.max_file_bytes:
        raise _too_many_bytes(limits)


async def receive_files(request: Request, folder: Path, limits: Limits) -> list[ModelFile]:
    """Each `file` part, under the name that the client gave it."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind != b"multipart/form-data" or not options.get(b"boundary"):
        raise HTTPException(422, _EXPECTED)
    try:
        parts = _Parts(options[b"boundary"], folder, limits)
        try:
            await _pump(request, parts, limits)
        finally:
            parts.close()
    except FormParserError as error:
        raise HTTPException(422, f"The upload is not well-formed multipart/form-data: {error}") from error
    if not parts.complete:
        raise HTTPException(422, "The upload was cut short: it ends before its closing boundary.")
    if not parts.files:
        raise HTTPException(422, _EXPECTED)
    return parts.files


async def unless_disconnected(request: Request, work: Awaitable[T]) -> T:
    """Wait for `work`, and cancel it if the client leaves. The request's body must have been read."""
    task, left = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([task, left], return_when=asyncio.FIRST_COMPLETED)
    finally:
        left.cancel()
        task.cancel()
        await asyncio.wait([task])
    if task.cancelled():
        raise ClientDisconnect
    return task.result()


async def _pump(request: Request, parts: _Parts, limits: Limits) -> None:
    loop = asyncio.get_running_loop()
    writing = loop.run_in_executor(None, parts.feed, ())
    batch: list[bytes] = []
    received = handed_over = 0
    try:
        async for chunk in request.stream():
            batch.append(chunk)
            received += len(chunk)
            if received > limits.max_file_bytes + _FRAMING_BYTES:
                raise _too_many_bytes(limits)
            if received - handed_over >= _BATCH_BYTES:
                await writing
                writing = loop.run_in_executor(None, parts.feed, batch)
                batch, handed_over = [], received
    finally:
        await writing  # the folder must not be cleared under the thread
    await asyncio.to_thread(parts.feed, batch)


def _too_many_files(limits: Limits) -> HTTPException:
    excess = f"the upload holds more than {limits.max_archive_members:,} files"
    return HTTPException(413, past_limit(excess, "max_archive_members"))


def _too_many_bytes(limits: Limits, place: str = "") -> HTTPException:
    excess = f"{place}the upload is larger than {limits.max_file_bytes:,} bytes"
    return HTTPException(413, past_limit(excess, "max_file_bytes"))
