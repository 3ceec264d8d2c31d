"""How far a stored attention mask reaches. Nothing else tells a windowed layer from a global one."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, islice
from math import prod

from msgspec.structs import replace

from opscope.ir import Model, Node, Value

_FEWEST_KEYS = 8  # a convolution's kernel is smaller
_LONGEST_ROW = 2**17  # bytes
_MOST_MASKS = 256

Read = Callable[[int, int], bytes]  # from an offset, so many bytes


def note_reaches(model: Model) -> None:
    """For the masks that the reader has placed, in the model's own file or in one beside it."""
    for _, value in candidates(model.nodes):
        if (stored := value.data) and stored.offset is not None and stored.length:
            note_reach(value, partial(model.stored_bytes, stored.file), stored.offset, stored.length)


def candidates(nodes: list[Node]) -> Iterator[tuple[Node, Value]]:
    """The stored tensors that have a mask's shape: square or wider, and the same for all heads."""
    found = (
        (node, value)
        for node in nodes
        if not node.inputs
        for value in node.outputs
        if (shape := value.type.shape) and len(shape) > 2 and shape[-3] == 1 and value.data
        if min(sizes := _sizes(value)) > 0 and 1 < sizes[-2] <= sizes[-1] >= _FEWEST_KEYS
    )
    return islice(found, _MOST_MASKS)


def note_reach(value: Value, read: Read, offset: int, length: int) -> None:
    """Set `Weight.reach` and `Weight.causal` from a candidate's first and last rows."""
    sizes = _sizes(value)
    width, rest = divmod(length, prod(sizes))
    size = width * sizes[-1]
    if value.data is None or rest or offset < 0 or not 0 < size <= _LONGEST_ROW:
        return
    rows = [read(start, size) for start in (offset, offset + length - size)]
    if any(len(row) != size for row in rows):
        return
    first, last = ([row[at : at + width] for at in range(0, size, width)] for row in rows)
    if (reach := _reach(first, last)) is not None:
        itself, *later = first[sizes[-1] - sizes[-2] :]
        hides_later = itself == last[-1] != later[0] and len(set(later)) == 1
        causal = True if hides_later else False if first == last and not reach else None
        value.data = replace(value.data, reach=reach, causal=causal)


def _reach(first: list[bytes], last: list[bytes]) -> int | None:
    ahead, behind = ([sum(1 for _ in run) for _, run in islice(groupby(row), 3)] for row in (first, last))
    if len(behind) != 2:
        return 0 if len(behind) == 1 else None
    # The last position sees itself and those before it. In an encoder, the first sees as many after it.
    return 2 * behind[1] - 1 if first[0] == last[-1] and ahead[0] == behind[1] else behind[1]


def _sizes(value: Value) -> list[int]:
    return [size if isinstance(size, int) else 0 for size in value.type.shape or ()]
