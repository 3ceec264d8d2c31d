"""Formats that are zip files, of which a few JSON members are read and the rest is never unpacked."""

import io
import re
import zipfile
from mmap import mmap
from typing import Any

from opscope.ir import ReadError
from opscope.parsing import archives, jsontext, text, text_census
from opscope.parsing.limits import enforce
from opscope.parsing.source import Source

_HEAD_BYTES = 2**16
_LOCAL_HEADER = re.compile(rb"PK\x03\x04.{22}(..)..", re.S)


class _View(io.RawIOBase):
    """Bytes as a file, without the copy that BytesIO makes of a mapping."""

    def __init__(self, data: bytes | mmap) -> None:
        self._data = data
        self._position = 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        position = offset + (0, self._position, len(self._data))[whence]
        if position < 0:
            raise OSError("before the start of the file")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        chunk = self._data[self._position : None if size < 0 else self._position + size]
        self._position += len(chunk)
        return chunk


def member_names(source: Source) -> list[str] | None:
    """None if there is no directory to be read quickly: the file is no zip, lacks its end, or is crowded."""
    data = source.data
    if data[:4] != archives.ZIP[0]:
        return None
    if archives.least_members(data[-archives.ZIP_END_BYTES :]) > source.limits.max_archive_members:
        return None
    try:
        return zipfile.ZipFile(_View(data)).namelist()
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return None


def first_names(source: Source) -> list[str]:
    """Of a zip file's first two members, as far as they begin near its start."""
    head = source.data[:_HEAD_BYTES]
    headers = list(_LOCAL_HEADER.finditer(head))[:2] if head.startswith(archives.ZIP[0]) else []
    names = (head[found.end() :][: int.from_bytes(found[1], "little")] for found in headers)
    return [name.decode(errors="replace") for name in names]


class Members:
    def __init__(self, source: Source, kind: str) -> None:
        self._limits = source.limits
        self._kind = kind
        self._tally = archives.Tally(source.limits)
        with archives.as_damage(kind):
            self._archive = zipfile.ZipFile(_View(source.data))
        self.names = self._archive.namelist()

    def size(self, name: str) -> int:
        return self._archive.getinfo(name).file_size

    def json(self, name: str) -> Any:
        member = self._archive.getinfo(name)
        enforce(self._limits, "max_text_bytes", member.file_size)
        self._tally.add(1, member.file_size)
        with archives.as_damage(self._kind), archives.open_member(self._archive, member) as stream:
            content = stream.read(member.file_size)
        try:
            decoded = text.decode(content, self._limits)
            text_census.check(decoded, self._limits)
            return jsontext.parse(decoded, "file")
        except ReadError as error:  # its line is the member's, not the archive's
            raise type(error)(f"in {name}, {error.cause}") from None
