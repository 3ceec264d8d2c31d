"""Reads a few of a model's stored tensors after it has been parsed."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from opscope.ir import model_files
from opscope.parsing import partial


class StoredBytes(NamedTuple):
    path: Path  # of the model's own file
    given: Path | None  # which other files are found beside
    watch: partial.Watch | None = None  # with it, bytes that have not arrived count as not there

    def __call__(self, file: str | None, start: int, size: int) -> bytes:
        """Fewer than `size` if they are not there, which is reported where the values are asked for."""
        path = self.path if file is None else self.given and model_files.beside(self.given, file)
        with suppress(OSError, OverflowError, ValueError):
            if path and start >= 0 and (not self.watch or self.watch.offers(path, start, size)):
                with partial.open_file(path) as opened:
                    opened.seek(start)
                    return opened.read(size)
        return b""
