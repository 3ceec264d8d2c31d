"""An upload without its large weights, so that one weight can be read without fetching the others.

The outline holds all other bytes. Put back into sparse files with one weight's, they read as the original.
"""

import io
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from opscope.library.entries import ModelFile, StoredFile

MOST_BYTES = 2**26
_LARGE_BYTES = 2**14  # far more than a reader looks into for a preview or a shape
Span = tuple[int, int, int]  # a file's position in the upload, an offset and a length
Read = Callable[[StoredFile, int, int], Iterable[bytes]]  # from an offset, a length
_LENGTH = struct.Struct("<Q")


class Damaged(Exception):
    pass


class _Index(msgspec.Struct):
    """Files are known by name, since equal uploads may list them in any order. A lone one's is empty."""

    names: list[str]
    kept: list[Span] | None  # in the order of their bytes; None if there would be too many
    weights: dict[str, list[Span]]  # by node id. Small ones too, since one may be a view of a large one


def write(files: Sequence[ModelFile], weights: dict[str, list[Span]], target: Path) -> None:
    sizes = [file.size for file in files]
    weights = {node: list(_clipped(spans, sizes)) for node, spans in weights.items()}
    holes = sorted({span for spans in weights.values() for span in spans if span[2] >= _LARGE_BYTES})
    kept = list(_between(holes, sizes))
    fits = sum(length for _, _, length in kept) <= MOST_BYTES
    index = msgspec.json.encode(_Index(_names(files), kept if fits else None, weights if fits else {}))
    with target.open("wb") as outline:
        outline.write(_LENGTH.pack(len(index)) + index)
        for number, offset, length in kept if fits else ():
            with files[number].location.open("rb") as file:
                file.seek(offset)
                outline.write(file.read(length))


def expand(
    outline: bytes, files: Sequence[StoredFile], node: str, read: Read, folder: Path
) -> list[ModelFile] | None:
    """The files, with zeros for every large weight but this node's. None if the outline is incomplete."""
    source = io.BytesIO(outline)
    try:
        index = msgspec.json.decode(source.read(*_LENGTH.unpack(source.read(_LENGTH.size))), type=_Index)
    except (struct.error, OverflowError, msgspec.DecodeError) as error:
        raise Damaged from error
    if index.kept is None:
        return None
    if source.tell() + sum(length for _, _, length in index.kept) != len(outline):
        raise Damaged
    by_name = dict(zip(_names(files), files, strict=True))
    files = [by_name[name] for name in index.names]
    sparse = [ModelFile(file.name, "", file.size, folder / str(number)) for number, file in enumerate(files)]
    for number, file in enumerate(sparse):
        with file.location.open("wb") as target:
            target.truncate(file.size)
            for _, offset, length in (span for span in index.kept if span[0] == number):
                target.seek(offset)
                target.write(source.read(length))
    for number, offset, length in index.weights.get(node, ()):
        with sparse[number].location.open("rb+") as target:
            target.seek(offset)
            target.writelines(read(files[number], offset, length))
    return sparse


def _names(files: Sequence[ModelFile | StoredFile]) -> list[str]:
    return [file.name for file in files] if len(files) > 1 else [""]


def _clipped(spans: Sequence[Span], sizes: Sequence[int]) -> Iterator[Span]:
    """A damaged record may point past the end, which a bucket would refuse."""
    for number, offset, length in spans:
        if length > 0 and 0 <= offset < sizes[number]:
            yield number, offset, min(length, sizes[number] - offset)


def _between(holes: Sequence[Span], sizes: Sequence[int]) -> Iterator[Span]:
    ends = [(number, size, 0) for number, size in enumerate(sizes)]
    reached = [0] * len(sizes)
    for number, offset, length in sorted([*holes, *ends]):
        if offset > reached[number]:
            yield number, reached[number], offset - reached[number]
        reached[number] = max(reached[number], offset + length)
