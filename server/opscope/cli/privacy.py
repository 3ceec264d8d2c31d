"""Keeps a library's files, and secrets given as flags, from the machine's other users."""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from pydantic import SecretStr

from opscope.pipeline import platform
from opscope.settings import ServeSettings, flag

_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_ENTRIES = ("catalogue.sqlite*", "originals", "bundles", "scratch")
_SECRET_FLAGS = {
    "--token",
    *(flag(name) for name, field in ServeSettings.model_fields.items() if field.annotation is SecretStr),
}


@contextlib.contextmanager
def private_files(data_dir: Path) -> Iterator[None]:
    """Whatever this process or a worker creates meanwhile is private, and so is what the library holds.

    The folder itself keeps its mode, since it may hold other things.
    """
    for pattern in _ENTRIES:
        with contextlib.suppress(OSError):  # opening the library says what is wrong with the folder
            for entry in data_dir.glob(pattern):
                _close_off(entry)
    before = os.umask(_OTHERS)
    try:
        yield
    finally:
        os.umask(before)


def hide_secret_flags(words: Sequence[str]) -> None:
    """Takes their values out of the command line that `ps` shows."""
    given = [*pairwise(words), *(word.partition("=")[::2] for word in words)]
    if secrets := [(name, value) for name, value in given if name in _SECRET_FLAGS and value]:
        platform.blank_arguments(secrets)


def _close_off(entry: Path) -> None:
    if entry.stat().st_mode & _OTHERS:
        for path in (*entry.rglob("*"), entry):
            with contextlib.suppress(OSError):  # gone meanwhile, or on a file system without modes
                if path == entry or not path.is_symlink():
                    path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_OTHERS)
