"""A model that lies elsewhere, as one small zip file: its configuration, and the headers of its weights.

Unpacked into sparse files, it reads as the model does. It says where it came from only as a label: whoever
opens it supplies the way to the missing bytes, so that no file can cause a request.
"""

import os
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from opscope.ir import Limits, Model, ReadError, model_files
from opscope.ir.original import Absence, Fetch
from opscope.loading.detect import header_of
from opscope.parsing import archives
from opscope.parsing.gaps import Gaps
from opscope.parsing.limits import enforce
from opscope.parsing.pieces import Pieces
from opscope.parsing.ranges import Range

HEAD_BYTES = 2**16  # of each file, the first that are asked for
_FOLDER = ".opscope-outline"  # hidden, so that nothing else takes its files for a model
_LIST = f"{_FOLDER}/files.json"
_DAMAGED = "this outline of a model is damaged; open the model by its id again"
_PROBE_BYTES = 2**20


class _File(msgspec.Struct):
    size: int
    held: list[Range]


class Outline(msgspec.Struct, omit_defaults=True):
    label: str
    entry: str  # the file or folder that is the model
    files: dict[str, _File]
    weights: Absence | None = None  # of an upload; None for a model on a hub


def write(
    target: Path, label: str, entry: str, sizes: Mapping[str, int], fetch: Fetch, limits: Limits
) -> None:
    """The same files give the same bytes."""
    outline, tally = Outline(label, entry, {}), archives.Tally(limits)
    with zipfile.ZipFile(target, "w") as archive:
        for number, (name, size) in enumerate(sorted(sizes.items())):
            try:
                pieces = _needed(name, size, fetch, limits)
            except ReadError as error:
                raise type(error)(error.cause, file=error.file or f"{label} ({name})") from error
            tally.add(1, sum(map(len, pieces.values())))
            outline.files[name] = _File(size, [(offset, len(piece)) for offset, piece in pieces.items()])
            archive.writestr(zipfile.ZipInfo(f"{_FOLDER}/{number}"), b"".join(pieces.values()))
        archive.writestr(zipfile.ZipInfo(_LIST), msgspec.json.encode(outline))


def write_upload(target: Path, entry: str, files: Mapping[str, Pieces], weights: Absence) -> None:
    listed = {name: _File(file.size, list(file.held)) for name, file in files.items()}
    with zipfile.ZipFile(target, "w") as archive:
        for number, file in enumerate(files.values()):
            archive.writestr(zipfile.ZipInfo(f"{_FOLDER}/{number}"), file.joined())
        archive.writestr(zipfile.ZipInfo(_LIST), msgspec.json.encode(Outline("", entry, listed, weights)))


def is_of(outline: Path, files: Sequence[Path]) -> bool:
    """Whether these files, in the outline's order, have the bytes that it has."""
    with zipfile.ZipFile(outline) as archive:
        listed = msgspec.json.decode(archive.read(_LIST), type=Outline).files.values()
        for number, (file, path) in enumerate(zip(listed, files, strict=True)):
            with archive.open(f"{_FOLDER}/{number}") as stored, path.open("rb") as whole:
                for offset, length in file.held:
                    whole.seek(offset)
                    if whole.read(length) != stored.read(length):
                        return False
    return True


def _needed(name: str, size: int, fetch: Fetch, limits: Limits) -> dict[int, bytearray]:
    """By offset, all that the file's reader looks at."""
    pieces: dict[int, bytearray] = {}

    def read(offset: int, length: int) -> bytes:
        end = min(offset + length, size)
        start = next((at for at, piece in pieces.items() if at <= offset <= at + len(piece)), offset)
        piece = pieces.setdefault(start, bytearray())
        if (missing := end - start - len(piece)) > 0:
            enforce(limits, "max_text_bytes", missing + sum(map(len, pieces.values())))
            for block in fetch(name, start + len(piece), missing):
                piece += block
        return bytes(piece[offset - start : end - start])

    if header := header_of(name, read(0, HEAD_BYTES)):
        header(read, size, limits)
    else:
        read(0, size)
    return pieces


def found_in(unpacked: Path) -> Outline | None:
    if not (unpacked / _LIST).is_file():
        return None
    try:
        return msgspec.json.decode((unpacked / _LIST).read_bytes(), type=Outline)
    except msgspec.DecodeError:
        raise ReadError(_DAMAGED) from None


def expand(outline: Outline, unpacked: Path, fetch: Fetch | None, tally: archives.Tally) -> Gaps:
    folder = unpacked / _FOLDER / "model"
    if any(model_files.is_written_outside(name) for name in (outline.entry, *outline.files)):
        raise ReadError(_DAMAGED)
    if not _keeps_holes(unpacked):
        tally.add(0, sum(file.size for file in outline.files.values()))
    for number, (name, file) in enumerate(outline.files.items()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (unpacked / _FOLDER / str(number)).open("rb") as stored, (folder / name).open("xb") as sparse:
            is_inside = all(0 <= offset <= offset + length <= file.size for offset, length in file.held)
            if not is_inside or sum(length for _, length in file.held) != os.fstat(stored.fileno()).st_size:
                raise ReadError(_DAMAGED)
            sparse.truncate(file.size)
            for offset, length in file.held:
                sparse.seek(offset)
                sparse.write(stored.read(length))
    partial = {name: file.held for name, file in outline.files.items() if (0, file.size) not in file.held}
    return Gaps(folder, partial, fetch)


def forget_unheld(model: Model, path: Path, gaps: Gaps) -> None:
    """A reader previews small tensors, and in a gap it has seen zeros."""
    for value in (value for node in model.nodes for value in node.outputs):
        if (weight := value.data) and weight.offset is not None and (weight.preview or weight.values):
            name = gaps.name_of(path.parent / weight.file if weight.file else path)
            if name and not gaps.holds(name, weight.offset, weight.length or 0):
                value.data = replace(weight, preview=None, values=None)


def _keeps_holes(folder: Path) -> bool:
    with (folder / _FOLDER / "probe").open("wb") as probe:
        probe.truncate(_PROBE_BYTES)
        return getattr(os.fstat(probe.fileno()), "st_blocks", _PROBE_BYTES) * 512 < _PROBE_BYTES
