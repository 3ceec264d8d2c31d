"""Which files `opscope push` sends, and each of them as a stream."""

import io
import os
import re
import stat
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import click
from msgspec.structs import replace

from opscope.cli.options import settings_from
from opscope.cli.terminal import printable
from opscope.hub.ids import ModelId
from opscope.ir import Limits, ReadError, model_files
from opscope.settings import ReadSettings

_CHANGED_ON_THE_WAY = re.compile(r"[\x00-\x1f\\]|%22")  # by multipart's escapes


class Part(NamedTuple):
    name: str
    path: Path
    size: int
    modified: int


def parts_of(paths: Sequence[Path]) -> list[Part]:
    """Named from the folder that holds them all, so that a model still finds the files that it refers to."""
    from opscope import formats  # slow to import

    # Weights are passed over, so a file's size is for the server to judge.
    limits = replace(settings_from(ReadSettings, {}).limits, max_file_bytes=sys.maxsize)
    try:
        given = [_absolute(formats.meant_by(path)) for path in paths]
        files = dict.fromkeys(file for path in given for file in _files(path, limits))
        base = os.path.commonpath([path.parent for path in given])
        return [_part(file.relative_to(base).as_posix(), file) for file in files]
    except OSError as error:
        raise _unreadable(error.filename, str(error.strerror).lower()) from error


def parts_by_id(id: ModelId) -> list[Part]:
    """Downloaded with the sender's token, so that the server needs neither that nor the hub."""
    from opscope.hub import cache

    files = cache.download(id, settings_from(ReadSettings, {}).limits)
    return [_part(f"{id.repository}/{name}", path) for name, path in files.items()]


class Stream(io.RawIOBase):
    """A part for httpx to send. Its file is open only while it is read, since a folder may hold thousands."""

    def __init__(self, part: Part, on_sent: Callable[[int], None]) -> None:
        self.part = part
        self.position = 0
        self._on_sent = on_sent

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """By this httpx learns the body's length, so that a server can refuse it at once."""
        self.position = offset + (0, self.position, self.part.size)[whence]
        return self.position

    def read(self, size: int = -1) -> bytes:
        """Raises before the body's end, without which the server stores nothing."""
        part = self.part
        try:
            with part.path.open("rb") as file:
                file.seek(self.position)
                chunk = file.read(size)
                status = os.fstat(file.fileno())
        except OSError as error:
            raise _unreadable(part.path, str(error.strerror).lower()) from error
        if (status.st_size, status.st_mtime_ns) != (part.size, part.modified):
            raise _unreadable(part.path, "it changed while it was being sent; nothing was stored")
        self.position += len(chunk)
        self._on_sent(len(chunk))
        return chunk


def _absolute(path: Path) -> Path:
    """A link keeps its own name, since its target is often called by a hash."""
    path.stat()
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def _files(path: Path, limits: Limits) -> list[Path]:
    named = _named_files(path, limits)
    files = model_files.files_of(path, named)
    folder, sent = path if path.is_dir() else path.parent, set(files)
    for entry in model_files.entries_under(path, _raise) if path.is_dir() else ():
        if entry.is_symlink() and entry not in sent:
            click.echo(f"Left out, as it links to no file in the folder: {printable(str(entry))}", err=True)
    for name in named:
        if folder / name not in sent:
            click.echo(f"Left out, as it is not with the model that names it: {printable(name)}", err=True)
        elif _CHANGED_ON_THE_WAY.search(name):
            raise _unreadable(folder / name, "this name would change on the way; send a tar file")
    if not files:
        raise _unreadable(path, "the folder holds no file to send")
    return files


def _named_files(path: Path, limits: Limits) -> list[str]:
    from opscope import loading  # slow to import
    from opscope.parsing.limits import PastLimit

    try:
        return list(loading.named_files(path, limits))
    except PastLimit as error:
        raise _unreadable(path, f"it cannot be read to find its files: {error.cause}") from error
    except ReadError:  # one part of a model, or for the server to judge: it may have more readers
        return []


def _part(name: str, path: Path) -> Part:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise _unreadable(path, "it is neither a file nor a folder")
    path.open("rb").close()  # better to fail now than after the gigabytes before it
    return Part(name, path, status.st_size, status.st_mtime_ns)


def _raise(error: OSError) -> None:
    raise error


def _unreadable(path: object, cause: str) -> click.ClickException:
    return click.ClickException(printable(f"{path}: {cause}"))
