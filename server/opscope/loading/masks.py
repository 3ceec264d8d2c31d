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
    """Reads two rows of each tensor that has a mask's shape: square or wider, and the same for all heads."""
    found = (
        value
        for node in model.nodes
        if not node.inputs
        for value in node.outputs
        if (shape := value.type.shape) and len(shape) > 2 and shape[-3] == 1
    )
    for value in islice(filter(_may_be_mask, found), _MOST_MASKS):
        with suppress(OSError):  # a weight that cannot be read is reported where its values are asked for
            if (
                value.data
                and (reach := _reach(*(_row(value, at, data, given) for at in (0, -1)))) is not None
            ):
                value.data = replace(value.data, reach=reach)


def _sizes(value: Value) -> list[int]:
    return [size if isinstance(size, int) else 0 for size in value.type.shape or ()]


def _may_be_mask(value: Value) -> bool:
    sizes = _sizes(value)
    is_placed = value.data is not None and value.data.offset is not None
    return is_placed and min(sizes) > 0 and 1 < sizes[-2] <= sizes[-1] >= _FEWEST_KEYS


def _row(value: Value, at: int, data: bytes | mmap, given: Path | None) -> list[bytes]:
    stored, sizes = value.data, _sizes(value)
    if stored is None or stored.offset is None or not stored.length:
        return []
    width, rest = divmod(stored.length, prod(sizes))
    length = width * sizes[-1]
    start = stored.offset + at * length % stored.length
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


def _reach(first: list[bytes], last: list[bytes]) -> int | None:
    """The last position sees itself and those before it. In an encoder, the first sees as many after it."""
    ahead, behind = ([sum(1 for _ in run) for _, run in islice(groupby(row), 3)] for row in (first, last))
    if not ahead or len(behind) not in (1, 2):
        return None
    if len(behind) == 1:
        return 0
    return 2 * behind[1] - 1 if first[0] == last[-1] and ahead[0] == behind[1] else behind[1]
