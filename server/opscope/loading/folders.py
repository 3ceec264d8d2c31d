"""Finds the models in a folder.

Files are judged by their first bytes and never mapped, so this is safe to call in the server while
they are being rewritten.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from mmap import mmap
from pathlib import Path
from typing import cast

from opscope import formats
from opscope.formats.record import EDITION, FolderModel
from opscope.ir import model_files
from opscope.loading import refusals
from opscope.loading.detect import HEAD_BYTES, Match, detect
from opscope.parsing import archives, partial, text
from opscope.parsing.source import Source

SAMPLE_BYTES = 2**18


def find_models(folder: Path) -> Iterator[Path]:
    """Yield the model files, and folders that are one model, under `folder`, in the order of their names."""
    found = [path for path in _entries(folder) if path.is_dir() or _is_own_model(path)]
    holders = {parent for path in found for parent in path.parents}
    return (path for path in found if path not in holders or ((own := _checkpoint(path)) and own.has_weights))


def _is_own_model(file: Path) -> bool:
    """Bare weights can begin like anything."""
    return looks_like_model(file) and not any(descriptions_of(file))


def descriptions_of(weights: Path) -> Iterator[Path]:
    """The files beside this one that, by their names and formats, may describe it."""
    for format in formats.built_in():
        for name in format.described_by(weights.name) if format.described_by else ():
            path = model_files.beside(weights, name)
            if path and path != weights and (match := _match_of(path)) and match.format is format:
                yield path


def entry_of(path: Path) -> Path:
    """The file to read, for what `find_models` gave."""
    if not path.is_dir():
        return path
    return _marking_file(path) or path / getattr(_checkpoint(path), "file", "")


def _checkpoint(folder: Path, files: list[str] | None = None) -> FolderModel | None:
    with suppress(OSError):
        names = {path.name for path in folder.iterdir()} if files is None else set(files)
        asked = (format.folder_model(folder, names) for format in formats.built_in() if format.folder_model)
        return next(filter(None, asked), None)
    return None


def _marking_file(folder: Path) -> Path | None:
    """The file that makes a folder one model."""
    paths = (folder / name for format in formats.built_in() for name in format.folder_marks)
    return next((path for path in paths if model_files.is_file_in(path, folder)), None)


def why_no_model(folder: Path) -> str:
    """The most useful thing to say of a folder in which no model was found."""
    for path in sorted(_entries(folder), key=lambda path: -path.stat().st_size):
        head = _head(path, HEAD_BYTES)
        if head.strip() and (cause := refusals.not_a_model(head)):
            return f"no model was found in it; as for {path.relative_to(folder).as_posix()}, {cause}"
    if any(path.is_symlink() for path in folder.iterdir()):
        return "no model was found in it, and links that lead outside it are not followed; name the file"
    return "no model was found in it"


def _entries(folder: Path) -> Iterator[Path]:
    for parent, subfolders, files in os.walk(folder):
        if _marking_file(Path(parent)):
            subfolders.clear()
            yield Path(parent)
            continue
        owned = {name for each in formats.built_in() if each.accessories for name in each.accessories(files)}
        if checkpoint := _checkpoint(Path(parent), files):
            owned.update(checkpoint.owned)
            files[:] = set(files).difference(checkpoint.unread)
            yield Path(parent)
        subfolders[:] = sorted(
            name for name in set(subfolders) - owned if not _is_passed_over(Path(parent, name))
        )
        names = sorted(set(files) - _later_parts(files))
        paths = (Path(parent, name) for name in names if not archives.is_clutter(name))
        inside = (path for path in paths if model_files.is_file_in(path, folder))
        yield from (path for path in inside if path.name not in owned or edition_of(path) < EDITION)


def _later_parts(names: list[str]) -> set[str]:
    """Of models that are split. The first that is here stands for them all."""
    found: set[str] = set()
    for first_part in (format.first_part for format in formats.built_in() if format.first_part):
        earliest = {first_part(name): name for name in sorted(names, reverse=True)}
        found.update(set(names) - set(earliest.values()))
    return found


def _is_passed_over(folder: Path) -> bool:
    return archives.is_clutter(folder.name) or model_files.is_blob_store(folder)


def _head(path: Path, size: int) -> bytes:
    try:
        with partial.open_file(path) as file:
            return file.read(size)
    except OSError:
        return b""


def looks_like_model(path: Path) -> bool:
    return _match_of(path) is not None


def splits(path: Path) -> bool:
    """As `Form.splits`."""
    match = _match_of(path)
    return bool(match and match.form.splits)


def edition_of(path: Path) -> int:
    """As `Form.edition`. A plug-in may have been there from the start."""
    if (match := _match_of(path)) is None:
        return EDITION
    return match.form.edition if match.format.name in formats.BUILT_IN else 1


def _sample_of(path: Path) -> bytes:
    """The start of a file, by which it is judged."""
    gapped = partial.file_at(path)
    if gapped and not text.is_text(_head(path, HEAD_BYTES)):
        with path.open("rb") as file:  # only what recognition looks at has to arrive
            return cast("bytes", partial.watched(file.read(SAMPLE_BYTES), path))
    return _head(path, HEAD_BYTES if gapped and gapped.watch.withholds else SAMPLE_BYTES)


def _match_of(path: Path) -> Match | None:
    if (
        partial.is_withholding()
        and partial.file_at(path)
        and _head(path, HEAD_BYTES).startswith(archives.ZIP)
    ):
        with partial.mapped(path) as data:  # a sample has no directory, which would be sought among weights
            return _match_in(path, data)
    return _match_in(path, _sample_of(path))


def _match_in(path: Path, sample: bytes | mmap) -> Match | None:
    try:
        if sample[: len(archives.GZIP)] == archives.GZIP:
            if gapped := partial.file_at(path):
                raise gapped.need_whole()
            sample = archives.inflated_head(path, SAMPLE_BYTES)
        if text.is_text(sample[:HEAD_BYTES]):
            sample = text.decodable(sample[:])
        return detect(Source(path.name, sample))
    except Exception:  # one odd file must not end a listing
        return None
