"""Which files `opscope push` sends, and the multipart body that streams them."""

import os
import secrets
import stat
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from opscope.cli.terminal import printable

_CHUNK_BYTES = 2**20
_WEIGHT_ENDINGS = (".data", "_data")  # as PyTorch's and Optimum's ONNX exporters name external weights


class Part(NamedTuple):
    name: str
    path: Path
    size: int
    modified: int


def parts_of(paths: Sequence[Path]) -> list[Part]:
    """Named from the folder that holds them all, so that a model still finds the files that it refers to."""
    try:
        given = [_absolute(path) for path in paths]
        files = dict.fromkeys(file for path in given for file in _files(path))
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
        name = part.name.translate({ord('"'): "%22", ord("\r"): "%0D", ord("\n"): "%0A", ord("\\"): "%5C"})
        disposition = f'Content-Disposition: form-data; name="file"; filename="{name}"'
        return f"--{self._boundary}\r\n{disposition}\r\n\r\n".encode(errors="replace")


def _absolute(path: Path) -> Path:
    """A link keeps its own name, since its target is often called by a hash."""
    path.stat()
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        beside = [path.with_name(path.name + ending) for ending in _WEIGHT_ENDINGS]
        return [path, *filter(Path.is_file, beside)]
    found = []
    inside = path.resolve()
    for parent, folders, names in os.walk(path, onerror=_raise):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for entry in (Path(parent, name) for name in folders + sorted(names) if not name.startswith(".")):
            if entry.is_file() and entry.resolve().is_relative_to(inside):
                found.append(entry)
            elif entry.is_symlink():
                click.echo(
                    f"Left out, as it links to no file in the folder: {printable(str(entry))}", err=True
                )
    if not found:
        raise _unreadable(path, "the folder holds no file to send")
    return found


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
