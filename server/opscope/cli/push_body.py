"""Which files `opscope push` sends, and the multipart body that streams them."""

import os
import secrets
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
from msgspec.structs import replace

from opscope.cli.options import settings_from
from opscope.cli.terminal import printable
from opscope.ir import Limits, ReadError, model_files
from opscope.settings import ReadSettings

_CHUNK_BYTES = 2**20
_ESCAPES = {ord('"'): "%22", ord("\r"): "%0D", ord("\n"): "%0A", ord("\\"): "%5C"}


class Part(NamedTuple):
    name: str
    path: Path
    size: int
    modified: int


def parts_of(paths: Sequence[Path]) -> list[Part]:
    """Named from the folder that holds them all, so that a model still finds the files that it refers to."""
    # Weights are passed over, so a file's size is for the server to judge.
    limits = replace(settings_from(ReadSettings, {}).limits, max_file_bytes=sys.maxsize)
    try:
        given = [_absolute(path) for path in paths]
        files = dict.fromkeys(file for path in given for file in _files(path, limits))
        base = os.path.commonpath([path.parent for path in given])
        return [_part(file.relative_to(base).as_posix(), file) for file in files]
    except OSError as error:
        raise _unreadable(error.filename, str(error.strerror).lower()) from error


class Body:
    """Its length is known beforehand, so a server can refuse it at once. One file is open at a time."""

    def __init__(self, parts: Sequence[Part], on_sent: Callable[[int], None]) -> None:
        self._parts = parts
        self._on_sent = on_sent
        self.sent = False
        self._boundary = secrets.token_hex(16)
        self._ending = f"--{self._boundary}--\r\n".encode()
        length = sum(len(self._heading(part)) + part.size + 2 for part in parts) + len(self._ending)
        self.headers = {
            "Content-Type": f"multipart/form-data; boundary={self._boundary}",
            "Content-Length": str(length),
        }

    def __iter__(self) -> Iterator[bytes]:
        for part in self._parts:
            yield self._heading(part)
            for chunk in _chunks(part):
                yield chunk
                self._on_sent(len(chunk))
            yield b"\r\n"
        yield self._ending  # without it the server stores nothing
        self.sent = True

    def _heading(self, part: Part) -> bytes:
        name = part.name.translate(_ESCAPES)
        disposition = f'Content-Disposition: form-data; name="file"; filename="{name}"'
        return f"--{self._boundary}\r\n{disposition}\r\n\r\n".encode(errors="replace")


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
        elif name.translate(_ESCAPES).replace("%22", '"') != name:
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


def _chunks(part: Part) -> Iterator[bytes]:
    try:
        with part.path.open("rb") as file:
            left = part.size
            while chunk := file.read(min(left, _CHUNK_BYTES)):
                left -= len(chunk)
                yield chunk
            status = os.fstat(file.fileno())
    except OSError as error:
        raise _unreadable(part.path, str(error.strerror).lower()) from error
    if left or (status.st_size, status.st_mtime_ns) != (part.size, part.modified):
        raise _unreadable(part.path, "it changed while it was being sent; nothing was stored")


def _raise(error: OSError) -> None:
    raise error


def _unreadable(path: object, cause: str) -> click.ClickException:
    return click.ClickException(printable(f"{path}: {cause}"))
