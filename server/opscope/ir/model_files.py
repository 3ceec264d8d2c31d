"""Which files on disk are a model's. Reading, pushing, downloading and the cache all ask here.

A model that is given as a folder has the files under it. Any model also has the files that it names, which
its reader lists in `Model.named_files`. Neither a name nor a link leads to a file that is not the model's.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PureWindowsPath

_SHARED_BLOBS_MARK = ".huggingface-shared-blobs"
_UNUSABLE = (OSError, ValueError, RuntimeError)  # too long, a NUL, a loop of links

Stamp = tuple[int, int, int]


def files_of(path: Path, named: Iterable[str]) -> list[Path]:
    """Those that are there now, of the model in this file or folder."""
    if path.is_dir():
        others = (path / name for name in named if not is_written_outside(name))
        return list(dict.fromkeys([*under(path), *(file for file in others if is_file_in(file, path))]))
    return list(dict.fromkeys([path, *filter(None, (beside(path, name) for name in named))]))


def under(folder: Path, on_error: Callable[[OSError], None] | None = None) -> list[Path]:
    return [path for path in entries_under(folder, on_error) if is_file_in(path, folder)]


def entries_under(folder: Path, on_error: Callable[[OSError], None] | None = None) -> Iterator[Path]:
    """All but the hidden ones, such as `.git` and `.env`. No link is followed."""
    for parent, folders, files in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in folders + sorted(files) if not name.startswith("."))


def is_file_in(path: Path, folder: Path) -> bool:
    try:
        return path.is_file() and _stays_in(path, folder)
    except _UNUSABLE:
        return False


def beside(model: Path, name: str) -> Path | None:
    """The file that the model calls `name`; None if it is absent or not the model's."""
    path = model.parent / name
    try:
        return path if not leads_outside(model, name) and path.is_file() else None
    except _UNUSABLE:
        return None


def is_written_outside(name: str) -> bool:
    # Windows' rules know both separators, so a path that leaves on any system leaves here.
    written = PureWindowsPath(name)
    return bool(written.anchor) or ".." in written.parts


def leads_outside(model: Path, name: str) -> bool:
    """Where the model's file is a link, what the linked model has under that name is inside too."""
    if is_written_outside(name):
        return True
    folder, path = model.parent, model.parent / name
    try:
        model.stat()  # fails for a loop
        while not _stays_in(model.parent / name, model.parent):
            if not model.is_symlink():
                return True
            model = model.parent / model.readlink()
        return model.parent != folder and (model.parent / name).resolve() != path.resolve()
    except _UNUSABLE:
        return os.path.isfile(path)  # noqa: PTH113 never raises. What leads nowhere is merely absent


def is_blob_store(folder: Path) -> bool:
    """Whether Hugging Face's cache keeps files here under their hashes, for its snapshots to link to."""
    if folder.name != "blobs":
        return False
    is_of_repository = "--" in folder.absolute().parent.name and (folder.parent / "snapshots").is_dir()
    return is_of_repository or (folder / _SHARED_BLOBS_MARK).is_file()


def stamp(path: Path) -> Stamp | None:
    """Changes with the file's bytes, even if whatever wrote them set the modification time back."""
    try:
        status = path.stat()
    except _UNUSABLE:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _stays_in(path: Path, folder: Path) -> bool:
    inside = folder.resolve()
    if path.resolve().is_relative_to(inside):
        return True
    return path.parent.resolve().is_relative_to(inside) and _links_to_own_blob(path)


def _links_to_own_blob(path: Path) -> bool:
    """`REPOSITORY/snapshots/…` links into `REPOSITORY/blobs/`, which may link on to the cache's `blobs/`."""
    if not path.is_symlink():
        return False
    place, real = path.parent.resolve(), path.resolve()
    blobs = (place / path.readlink()).parent.resolve()
    if blobs.name != "blobs" or blobs.with_name("snapshots") not in place.parents:
        return False
    shared = blobs.parent.parent / "blobs"
    return real.parent == blobs or (real.parent.parent == shared and (shared / _SHARED_BLOBS_MARK).is_file())
