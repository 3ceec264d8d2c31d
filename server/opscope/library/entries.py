"""A model as the library knows it, before anything is read from it."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from opscope.ir.original import Absence
from opscope.library.errors import AbsentWeights


class Entry(Struct, frozen=True):
    id: str
    name: str
    size: int
    created: datetime
    content: str  # changes whenever the bytes do; the key of its bundle
    format: str | None = None
    ops: int | None = None
    path: Path | None = None  # of a model read in place; never shown
    project: str | None = None  # only an upload has one
    version: int | None = None  # likewise
    sides: "tuple[Entry, Entry] | None" = None  # of a comparison
    origin: str | None = None  # the pinned id, of one that was opened by its id
    absent_weights: Absence | None = None  # if set, its content is that of its outline

    def require_weights(self) -> None:
        if self.absent_weights:
            raise AbsentWeights(self.name, self.absent_weights)


class ModelFile(Struct, frozen=True):
    """One file of an upload."""

    name: str  # with its relative folders
    sha256: str
    size: int
    location: Path  # where its bytes are now


class StoredFile(Struct, frozen=True):
    """One file of an upload that is in the store."""

    name: str
    size: int
    key: str


class Description(Struct, frozen=True):
    """What people say about an upload."""

    name: str
    project: str
    description: str = ""
    tags: Sequence[str] = ()
    owner: str | None = None
    separate: bool = False  # whether a new upload is numbered apart from any model of its name
    receipt: str | None = None  # of the request that brings it
    origin: str | None = None  # as `Entry.origin`


def content_of(files: Sequence[ModelFile]) -> str:
    """A lone file is known by its bytes. Several also by their names, which they use to find each other."""
    if len(files) == 1:
        return files[0].sha256
    listing = sorted(f"{file.name}\0{file.sha256}\0" for file in files)
    return hashlib.sha256("".join(listing).encode()).hexdigest()
