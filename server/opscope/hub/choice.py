"""Which of a repository's files make the model. Only their names decide, and never what is in one."""

from collections.abc import Mapping
from typing import NamedTuple

from opscope import formats
from opscope.hub.client import File
from opscope.hub.errors import Missing
from opscope.hub.ids import ModelId
from opscope.ir import ReadError

_MOST_NAMED = 30


class Choice(NamedTuple):
    entry: str  # the file or folder that is the model
    sizes: dict[str, int]


def choose(id: ModelId, files: Mapping[str, File]) -> Choice:
    offered: dict[str, list[str]] = {}
    for format in formats.built_in():
        offered = dict(format.offered(list(files)) if format.offered else {}) | offered
    entry, names = _of_file(id.file, files, offered) if id.file in files else _of_folder(id, files, offered)
    return Choice(entry, {name: files[name].size for name in names})


def _of_file(file: str, files: Mapping[str, File], offered: Mapping[str, list[str]]) -> tuple[str, list[str]]:
    """Beside a file that no format speaks for, weights are commonly called by its name and a suffix."""
    holders = sorted((entry for entry in offered if file in offered[entry]), key=len, reverse=True)
    return file, offered[holders[0]] if holders else [name for name in files if name.startswith(file)]


def _of_folder(
    id: ModelId, files: Mapping[str, File], offered: Mapping[str, list[str]]
) -> tuple[str, list[str]]:
    inside = f"{id.file}/" if id.file else ""
    names = [name for name in files if name.startswith(inside)]
    if not names:
        raise Missing("the model has no such file" if id.file else "the model has no files", file=str(id))
    own = offered.get(id.file, [])
    # A configuration without weights often lies beside converted copies, and may be only a stub.
    others = [entry for entry in offered if entry.startswith(inside) and entry != id.file]
    if len(own) > 1 or (own and not others):
        return id.file, own
    candidates = others or [name for name in names if files[name].is_large] or names
    if len(candidates) == 1:
        only = candidates[0]
        return (only, offered[only]) if only in offered else _of_file(only, files, offered)
    more = f" and {len(candidates) - _MOST_NAMED:,} more" if len(candidates) > _MOST_NAMED else ""
    listed = ", ".join(name.removeprefix(inside) for name in sorted(candidates)[:_MOST_NAMED])
    what = "several models" if others else "no checkpoint"
    raise ReadError(f"it holds {what}; add /FILE to the id, with one of {listed}{more}", file=str(id))
