"""Notes how far each stored attention mask reaches. Nothing else tells a windowed layer from a global one."""

from contextlib import suppress
from itertools import groupby, islice
from math import prod
from mmap import mmap
from pathlib import Path

from msgspec.structs import replace

from opscope.ir import Model, Value, model_files

_FEWEST_KEYS = 8  # a convolution's kernel is smaller
_LONGEST_ROW = 2**17  # bytes
_MOST_MASKS = 256


def note_reaches(model: Model, data: bytes | mmap, given: Path | None) -> None:
    """Reads one row of each tensor that has a mask's shape: square or wider, and the same for all heads."""
    found = (
        value
        for node in model.nodes
        if not node.inputs
        for value in node.outputs
        if (shape := value.type.shape) and len(shape) > 2 and shape[-3] == 1
    )
    for value in islice(filter(_may_be_mask, found), _MOST_MASKS):
        with suppress(OSError):  # a weight that cannot be read is reported where its values are asked for
            if value.data and (reach := _reach(_last_row(value, data, given))) is not None:
                value.data = replace(value.data, reach=reach)


def _sizes(value: Value) -> list[int]:
    return [size if isinstance(size, int) else 0 for size in value.type.shape or ()]


def _may_be_mask(value: Value) -> bool:
    sizes = _sizes(value)
    is_placed = value.data is not None and value.data.offset is not None
    return is_placed and min(sizes) > 0 and 1 < sizes[-2] <= sizes[-1] >= _FEWEST_KEYS


def _last_row(value: Value, data: bytes | mmap, given: Path | None) -> list[bytes]:
    stored, sizes = value.data, _sizes(value)
    if stored is None or stored.offset is None or not stored.length:
        return []
    width, rest = divmod(stored.length, prod(sizes))
    length = width * sizes[-1]
    start = stored.offset + stored.length - length
    if rest or not 0 < length <= _LONGEST_ROW or start < 0:
        return []
    if stored.file is None:
        row = data[start : start + length]
    elif given and (path := model_files.beside(given, stored.file)):
        with path.open("rb") as file:
            file.seek(start)
            row = file.read(length)
    else:
        return []
    return [row[at : at + width] for at in range(0, length, width)] if len(row) == length else []


def _reach(row: list[bytes]) -> int | None:
    """The last position sees itself, and a window hides the earliest ones from it."""
    runs = [sum(1 for _ in run) for _, run in islice(groupby(row), 3)]
    return 0 if len(runs) == 1 else runs[1] if len(runs) == 2 else None
