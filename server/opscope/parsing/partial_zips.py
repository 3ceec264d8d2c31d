"""Zip files of which only some ranges have arrived."""

import zipfile
import zlib
from collections.abc import Iterator
from mmap import mmap
from pathlib import Path

from msgspec.structs import replace

from opscope.parsing import archives, partial, zipped
from opscope.parsing.partial import SMALL_BYTES, Lacking, PartialFile, Walk
from opscope.parsing.ranges import Ranges

_LONGEST_HEADER = 1024  # of a member, as far as is asked for unseen


class _Stored(PartialFile):
    """A member whose bytes lie in the archive as they are."""

    def __init__(self, archive: PartialFile, start: int, size: int) -> None:
        held = Ranges((offset - start, length) for offset, length in archive.held.within(start, size))
        super().__init__(archive.watch, archive.name, size, held)
        self.is_plain = archive.is_plain
        self._archive, self._start = archive, start

    def want(self, offset: int, length: int) -> None:
        self._archive.want(self._start + offset, min(length, self.size - offset))

    def want_walk(self, walk: Walk) -> None:
        self._archive.want_walk(replace(walk, start=self._start + walk.start, end=self._start + walk.end))


class _Deflated(PartialFile):
    """A member that can be read only from its start, so a range brings all that lies before it."""

    is_plain = False

    def __init__(self, archive: PartialFile, start: int, member: zipfile.ZipInfo, inflated: int) -> None:
        super().__init__(archive.watch, archive.name, member.file_size, Ranges([(0, inflated)]))
        self._archive, self._start, self._packed = archive, start, member.compress_size

    def want(self, offset: int, length: int) -> None:
        if not self.has(offset, length):
            is_all_the_rest = offset <= self.held.reach(0) and offset + length >= self.size
            self.watch.wants_weights |= not is_all_the_rest
            self._archive.want(self._start, min(_packed_at_most(offset + length), self._packed))

    def want_walk(self, walk: Walk) -> None:
        self.watch.wants_weights = True
        self.want(0, walk.end)


def want_listing(data: bytes | mmap, file: PartialFile) -> None:
    """The directory, then each member's header and the small members: three round trips, however many."""
    file.want(max(file.size - SMALL_BYTES, 0), SMALL_BYTES)
    if file.has(max(file.size - SMALL_BYTES, 0), SMALL_BYTES):
        for member, header in _with_header_sizes(zipfile.ZipFile(zipped.View(data))):
            is_small = member.compress_size <= SMALL_BYTES
            file.want(member.header_offset, header + member.compress_size * is_small)


def unzip(path: Path, file: PartialFile, folder: Path, tally: archives.Tally, head_bytes: int) -> None:
    """As `archives.unzip`. A member that is not all here becomes a partial file too, with its head."""
    with partial.mapped(path) as data, archives.as_damage("zip"):
        archive = zipfile.ZipFile(zipped.View(data))
        members = archive.infolist()
        tally.add(len(members), sum(member.file_size for member in members))
        starts = {each: zipped.start_of(data, each) for each in members if not archives.is_folder(each)}
        for member, start in starts.items():
            is_read = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if start is None or member.flag_bits & 1 or not is_read:
                raise file.need_whole()
            is_packed = member.compress_type == zipfile.ZIP_DEFLATED
            head = _packed_at_most(head_bytes) if is_packed else head_bytes
            file.want(start, min(head, member.compress_size))
        if file.watch.wanted:
            raise Lacking
        for member, start in starts.items():
            _unpack(data, file, member, start or 0, folder)


def _unpack(data: bytes | mmap, file: PartialFile, member: zipfile.ZipInfo, start: int, folder: Path) -> None:
    unpacked: PartialFile
    with archives.create(member.filename, folder) as out:
        if member.compress_type == zipfile.ZIP_STORED:
            unpacked = _Stored(file, start, member.file_size)
            for offset, length in unpacked.held:
                out.seek(offset)
                out.write(data[start + offset : start + offset + length])
        else:
            packed = data[start : min(file.held.reach(start), start + member.compress_size)]
            inflater = zlib.decompressobj(-zlib.MAX_WBITS)
            while out.tell() < member.file_size and (chunk := inflater.decompress(packed, 2**20)):
                out.write(chunk)
                packed = inflater.unconsumed_tail
            unpacked = _Deflated(file, start, member, out.tell())
        out.truncate(member.file_size)
    file.watch.add(Path(out.name), unpacked)


def _with_header_sizes(archive: zipfile.ZipFile) -> Iterator[tuple[zipfile.ZipInfo, int]]:
    """The directory does not state them, but they fill the room between the members."""
    members = sorted(archive.infolist(), key=lambda member: member.header_offset)
    ends = [*(member.header_offset for member in members[1:]), archive.start_dir]
    for member, end in zip(members, ends, strict=False):
        if member.header_offset >= 0:
            yield member, min(end - member.header_offset - member.compress_size, _LONGEST_HEADER)


def _packed_at_most(size: int) -> int:
    """Deflating adds a few bytes for each block that it cannot shrink, and a table of codes."""
    return size + size // 64 + 512
