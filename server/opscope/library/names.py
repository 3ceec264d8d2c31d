"""File names that come from a client or a disk, and may hold anything."""

import posixpath
import re
import shutil
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from opscope.ir import ReadError
from opscope.library.entries import ModelFile

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_LONGEST_LABEL = 255
_LONGEST_PART_BYTES = 255  # of one file's or folder's name, on common file systems
_LONGEST_PATH_BYTES = 1024


def label(name: str) -> str:
    """The name as one line of valid Unicode. A long one keeps its end, which has the extension."""
    line = _UNPRINTABLE.sub("\ufffd", name)
    return line if len(line) <= _LONGEST_LABEL else "…" + line[1 - _LONGEST_LABEL :]


def as_typed(name: str) -> str:
    """A file's name as a model's. macOS spells accents apart, which would start another line of versions."""
    return label(unicodedata.normalize("NFC", name)).strip() or "model"


def numbered(name: str, number: int) -> str:
    return label(f"{name} ({number})")


def folded(text: str) -> str:
    """For comparing, whatever the case and however an accent was typed."""
    return unicodedata.normalize("NFC", text).casefold()


def lone_name(given: str) -> str:
    """What to call a file that came alone. The name is only a label, so none is refused."""
    parts = _parts(given)
    if _leads_outside(given):
        parts = [part for part in parts if part != ".."][-1:]
    return label("/".join(parts)) or "model"


def relative_names(given: Sequence[str]) -> list[str]:
    """The names of an upload's several files, checked to fit together inside one folder."""
    names = [_relative_name(name) for name in given]
    folders = {name[:at] for name in names for at, character in enumerate(name) if character == "/"}
    seen: set[str] = set()
    for name in names:
        if name in seen or name in folders:
            raise ReadError("the upload holds two files or folders of this name", file=label(name))
        seen.add(name)
    return names


def checked(given: Sequence[str]) -> list[str]:
    """Of an upload's files."""
    return [lone_name(*given)] if len(given) == 1 else relative_names(given)


def shared_folder(files: Sequence[ModelFile]) -> str:
    """The innermost folder that holds them all, or the empty string."""
    return _shared([file.name for file in files])


def of_upload(files: Sequence[str], model: str = "") -> str:
    """Its file's name, its folder's or, for a loose selection, that of the file which is the `model`."""
    return files[0] if len(files) == 1 else label(_shared(files) or model) or counted(files)


def counted(files: Sequence[object]) -> str:
    return f"{len(files)} files"


def in_outline(files: Sequence[str]) -> tuple[list[str], str, str]:
    """The files' names in an upload's outline, the one that a reader is given, and what messages call it."""
    if len(files) == 1:  # its own name is only a label
        return ["model"], "model", files[0]
    return list(files), _shared(files), of_upload(files)


def _shared(files: Sequence[str]) -> str:
    return posixpath.commonpath(list(map(posixpath.dirname, files)))


def lay_out(files: Sequence[ModelFile], folder: Path) -> None:
    """Put the files under their names, where a reader expects them, without copying if possible."""
    for file in files:
        target = folder / file.name
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            link(file.location, target)
        except FileExistsError:
            raise ReadError("two names in the upload differ only in letter case", file=file.name) from None


def link(file: Path, target: Path) -> None:
    try:
        target.hardlink_to(file)
    except FileExistsError:
        raise
    except OSError:  # a file system without hard links
        shutil.copyfile(file, target)


def _relative_name(given: str) -> str:
    parts = _parts(given)
    name = "/".join(parts)
    if _leads_outside(given):
        cause = "a file's name must not lead outside the upload's folder"
    elif not name:
        cause = "each of several files needs a name"
    elif _UNPRINTABLE.search(name):
        cause = "a file's name must not hold control characters"
    elif len(name.encode()) > _LONGEST_PATH_BYTES or any(
        len(p.encode()) > _LONGEST_PART_BYTES for p in parts
    ):
        cause = "the file's name is too long"
    else:
        return name
    raise ReadError(cause, file=label(given))


def _parts(given: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", given) if part not in ("", ".")]


def _leads_outside(given: str) -> bool:
    """By the rules of any platform, since a data folder or a downloaded zip may move to another."""
    parts = _parts(given)
    return (
        given.startswith(("/", "\\")) or ".." in parts or any(PureWindowsPath(part).drive for part in parts)
    )
