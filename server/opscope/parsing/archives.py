"""Unpacks gzip, zip and tar files into a folder, within the limits and never outside it."""

import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from opscope.ir import Limits, ReadError
from opscope.parsing import text
from opscope.parsing.limits import enforce

GZIP = b"\x1f\x8b\x08"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
ZIP_END_BYTES = 22 + 2**16  # its last record, with the longest comment
_CHUNK = 2**20


@dataclass
class Tally:
    """What has been unpacked for one model. Archives inside archives share it."""

    limits: Limits
    members: int = 0
    size: int = 0

    def add(self, members: int, size: int) -> None:
        self.members += members
        self.size += size
        enforce(self.limits, "max_archive_members", self.members)
        enforce(self.limits, "max_inflated_bytes", self.size)


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ")


def is_archive(head: bytes) -> bool:
    return head.startswith((GZIP, *ZIP)) or is_tar(head)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that systems and tools add, such as .git or __MACOSX."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__", "node_modules")


@contextmanager
def as_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except (
        EOFError,
        zlib.error,
        lzma.LZMAError,
        gzip.BadGzipFile,
        zipfile.BadZipFile,
        tarfile.TarError,
        NotImplementedError,  # zipfile's word for a version number that no zip has
        UnicodeDecodeError,  # of a member's name
    ) as error:
        raise ReadError(f"the {kind} file is damaged or cut short; download or pack it again") from error


def inflated_head(path: Path, size: int) -> bytes:
    with as_damage("gzip"), gzip.open(path) as stream:
        return stream.read(size)


def gunzip(path: Path, target: Path, tally: Tally) -> None:
    # A gzip file does not state its size reliably, so count as it inflates.
    with as_damage("gzip"), gzip.open(path) as stream, target.open("wb") as out:
        chunk = stream.read(_CHUNK)
        is_text = text.is_text(chunk)
        while chunk:
            tally.add(0, len(chunk))
            if is_text:
                enforce(tally.limits, "max_text_bytes", out.tell() + len(chunk))
            out.write(chunk)
            chunk = stream.read(_CHUNK)


def least_members(end: bytes) -> int:
    """The count in a zip file's last record, which stops at 65,535. Listing a million takes seconds."""
    position = end.rfind(ZIP[1])
    return 0 if position < 0 else int.from_bytes(end[position + 10 : position + 12], "little")


def unzip(path: Path, folder: Path, tally: Tally) -> None:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - ZIP_END_BYTES, 0))
        enforce(tally.limits, "max_archive_members", least_members(file.read()))
    with as_damage("zip"), zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        # zipfile never yields more than a member's stated size.
        tally.add(len(members), sum(member.file_size for member in members))
        for member in members:
            if not is_folder(member):
                with open_member(archive, member) as stream:
                    _extract(stream, member.filename, folder)


def is_folder(member: zipfile.ZipInfo) -> bool:
    return member.filename.endswith(("/", "\\"))


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise ReadError("the zip file is encrypted; unpack it and open the folder")
    try:
        if member.header_offset < 0:
            raise zipfile.BadZipFile
        return archive.open(member)
    except NotImplementedError as error:
        cause = "the zip file's compression method is not read; unpack it and open the folder"
        raise ReadError(cause) from error


def untar(path: Path, folder: Path, tally: Tally) -> None:
    with as_damage("tar"), tarfile.open(path) as archive:
        for member in archive:
            tally.add(1, member.size)
            if member.isfile() and (stream := archive.extractfile(member)):
                _extract(stream, member.name, folder)


def _extract(stream: IO[bytes], name: str, folder: Path) -> None:
    with create(name, folder) as out:
        while chunk := stream.read(_CHUNK):
            out.write(chunk)


def create(name: str, folder: Path) -> IO[bytes]:
    """A plain file for one member. No link is ever made, so the name alone decides where it lands."""
    relative = PurePosixPath(name.replace("\\", "/"))
    target = folder.joinpath(*relative.parts)
    if ".." in relative.parts or not target.is_relative_to(folder):
        raise ReadError(f"the archive holds {name!r}, which leads outside it")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        return target.open("xb")
    except (FileExistsError, NotADirectoryError, IsADirectoryError):
        raise ReadError(f"the archive holds {name!r} more than once") from None
