"""Formats that are zip files, of which a few members are read and the rest is never unpacked."""

import io
import re
import struct
import zipfile
from mmap import mmap
from typing import Any

from opscope.ir import ReadError
from opscope.parsing import archives, jsontext, text, text_census
from opscope.parsing.limits import enforce
from opscope.parsing.source import Source

_HEAD_BYTES = 2**16
_BARE_END_BYTES = 22  # the last record, if it has no comment
_LOCAL_HEADER = re.compile(rb"PK\x03\x04.{22}(..)..", re.S)
_LOCAL_LENGTHS = struct.Struct("<26xHH")  # of the name and the extra field that follow it


class View(io.RawIOBase):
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

    def readline(self, size: int | None = -1) -> bytes:
        end = self._data.find(b"\n", self._position)
        return self.read(-1 if end < 0 else end + 1 - self._position)

    def readinto(self, buffer: Any) -> int:
        chunk = self.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)


def member_names(source: Source) -> list[str] | None:
    """None if there is no directory to be read quickly: the file is no zip, lacks its end, or is crowded."""
    data = source.data
    if data[:4] != archives.ZIP[0]:
        return None
    end = data[-_BARE_END_BYTES:]
    end = end if end.startswith(archives.ZIP[1]) else data[-archives.ZIP_END_BYTES :]
    if archives.least_members(end) > source.limits.max_archive_members:
        return None
    try:
        return zipfile.ZipFile(View(data)).namelist()
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return None


def first_names(source: Source) -> list[str]:
    """Of a zip file's first two members, as far as they begin near its start."""
    head = source.data[:_HEAD_BYTES] if source.data[:4] == archives.ZIP[0] else b""
    headers = list(_LOCAL_HEADER.finditer(head))[:2]
    names = (head[found.end() :][: int.from_bytes(found[1], "little")] for found in headers)
    return [name.decode(errors="replace") for name in names]


def start_of(data: bytes | mmap, member: zipfile.ZipInfo) -> int | None:
    """Where a member's bytes begin. None if its header is damaged."""
    at = member.header_offset
    header = data[at : at + _LOCAL_LENGTHS.size] if at >= 0 else b""
    if not _LOCAL_HEADER.fullmatch(header):
        return None
    start: int = at + len(header) + sum(_LOCAL_LENGTHS.unpack(header))
    return start


class Members:
    def __init__(self, source: Source, kind: str) -> None:
        self._limits = source.limits
        self._kind = kind
        self._data = source.data
        self._tally = archives.Tally(source.limits)
        with archives.as_damage(kind):
            self._archive = zipfile.ZipFile(View(source.data))
        self.names = self._archive.namelist()

    def size(self, name: str) -> int:
        return self._archive.getinfo(name).file_size

    def offset(self, name: str) -> int | None:
        """Of a member's bytes in the file. None if they are compressed, or are not all there."""
        member = self._archive.getinfo(name)
        is_plain = member.compress_type == zipfile.ZIP_STORED and not member.flag_bits & 1
        start = start_of(self._data, member) if is_plain else None
        return start if start and start + member.file_size <= len(self._data) else None

    def read(self, name: str) -> bytes:
        member = self._archive.getinfo(name)
        enforce(self._limits, "max_text_bytes", member.file_size)
        self._tally.add(1, member.file_size)
        return self.peek(name)

    def peek(self, name: str) -> bytes:
        """A member that the caller knows to be small, and that counts towards no limit."""
        member = self._archive.getinfo(name)
        with archives.as_damage(self._kind), archives.open_member(self._archive, member) as stream:
            return stream.read(member.file_size)

    def json(self, name: str) -> Any:
        content = self.read(name)
        try:
            decoded = text.decode(content, self._limits)
            text_census.check(decoded, self._limits)
            return jsontext.parse(decoded, "file")
        except ReadError as error:  # its line is the member's, not the archive's
            raise type(error)(f"in {name}, {error.cause}") from None
