"""The files of a checkpoint, by name and range."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from opscope.ir import ReadError, model_files
from opscope.parsing import jsontext, partial, text
from opscope.parsing.assembly import quoted
from opscope.parsing.source import Source

_MAX_JSON_BYTES = 2**27


class Repository:
    """Names are relative to the file that was opened, which may have come alone."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.own = source.path.name if source.path else source.name.rpartition("/")[2]
        self.named: dict[str, int | None] = {}  # as `Model.named_files`

    def names(self, folder: str = "") -> list[str]:
        if self.source.path is None:
            return [] if folder else [self.own]
        place = self.source.path.parent / folder
        return sorted(path.name for path in place.iterdir()) if place.is_dir() else []

    def location(self, name: str) -> str | None:
        """As `Weight.file`."""
        return None if name == self.own else name

    def size(self, name: str) -> int | None:
        """None if it is absent."""
        if name == self.own:
            return len(self.source.data)
        if name not in self.named:
            given = self.source.path
            path = given and model_files.beside(given, name)
            if not path and (
                model_files.is_written_outside(name) or (given and model_files.leads_outside(given, name))
            ):
                raise ReadError(f"{quoted(name)} lies outside the model's folder, and is never read")
            self.named[name] = path.stat().st_size if path else None
        return self.named[name]

    def read(self, name: str, offset: int, length: int) -> bytes:
        if name == self.own:
            return self.source.data[offset : offset + length]
        with partial.open_file(self._path(name)) as file:
            file.seek(offset)
            return file.read(length)

    @contextmanager
    def mapped(self, name: str) -> Iterator[Source]:
        with partial.mapped(self._path(name)) as data:
            yield replace(self.source, name=name, data=data, text=None)

    def json(self, name: str) -> dict[str, Any]:
        with self.blaming(name):
            if (size := self.size(name) or 0) > _MAX_JSON_BYTES:
                raise ReadError(f"it is larger than {_MAX_JSON_BYTES:,} bytes, which no configuration is")
            written = self.source.text if name == self.own else None  # less what was pasted around it
            written = written or text.decode(self.read(name, 0, size), self.source.limits)
            try:
                found = msgspec.json.decode(written)
            except (msgspec.DecodeError, RecursionError):  # Python also writes NaN and Infinity
                found = jsontext.parse(written, "configuration")
            if not isinstance(found, dict):
                raise ReadError("it is not a JSON object")
            return found

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        """Errors name this file, and not the one that was opened."""
        try:
            yield
        except ReadError as error:
            if error.file or name == self.own:
                raise
            folder = self.source.name.rpartition("/")[0]
            raise type(error)(error.cause, error.line, f"{folder}/{name}" if folder else name) from None

    def _path(self, name: str) -> Path:
        if self.size(name) is None or self.source.path is None:
            raise ReadError(f"{quoted(name)} is missing")
        return self.source.path.parent / name
