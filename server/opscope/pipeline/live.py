"""Turns a model that is in memory into a file, through the format that knows its kind."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path

from opscope import formats
from opscope.formats.record import Live, Serialised
from opscope.ir import Limits
from opscope.ir.original import Original

NAME = "model"


def written(
    model: object, example: object, limits: Limits, needs_values: bool
) -> tuple[Original, Serialised]:
    """The file is removed when the `Original` is no longer in use."""
    folder = Path(tempfile.mkdtemp(prefix="opscope-"))
    try:
        made = _serialised(Live(model, *_arguments(example), needs_values), folder)
        original = Original(made.path, limits, NAME, alone=True)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(original, shutil.rmtree, folder, ignore_errors=True)
    return original, made


def _arguments(example: object) -> tuple[tuple[object, ...], Mapping[str, object]]:
    if isinstance(example, Mapping):
        return (), dict(example)
    return () if example is None else tuple(example) if isinstance(example, tuple | list) else (example,), {}


def _serialised(live: Live, folder: Path) -> Serialised:
    if isinstance(live.model, bytes | bytearray | memoryview):
        (folder / NAME).write_bytes(live.model)
        return Serialised(folder / NAME)
    for format in formats.built_in():
        if format.serialise and (made := format.serialise()(live, folder)):
            return made
    titles = ", ".join(format.title for format in formats.built_in() if format.serialise)
    kind = type(live.model).__name__
    raise TypeError(f"a model is a path, bytes or an object in memory ({titles}), not {kind}")
