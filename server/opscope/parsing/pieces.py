"""The pieces of a file that travel ahead of the rest, and how its holder finds those that are wanted."""

import mmap
from collections.abc import Iterator

from opscope.parsing import wire
from opscope.parsing.partial import SMALL_BYTES, TENSOR, TEXT, Walk, Wanted
from opscope.parsing.ranges import Range, Ranges

MOST_BYTES = 2**26  # of all files' pieces together
# Of asking for more. A model that may be sent whole instead is better sent so than asked about for long.
MOST_ROUNDS = {"arriving": 24, "withheld": 96}
CANNOT_SPLIT = "in this form its graph cannot be sent without its weights, so nothing was stored"
TOO_LARGE = f"its graph alone is larger than {MOST_BYTES:,} bytes, so it can only be sent whole"
_TEXT_SAMPLE_BYTES, _TAB = 1024, 9


class Pieces:
    def __init__(self, size: int) -> None:
        self.size = size
        self.held = Ranges()
        self._bytes: dict[int, bytes] = {}  # by offset

    def add(self, offset: int, piece: bytes) -> None:
        """Of a range that is here already, the earlier bytes stay."""
        for start, length in list(self.held.lacking(offset, len(piece))):
            self._bytes[start] = piece[start - offset : start - offset + length]
            self.held.add(start, length)

    def take(self, data: bytes | mmap.mmap, wanted: Wanted) -> None:
        for offset, length in (
            *wanted.ranges,
            *(each for walk in wanted.walks for each in _kept(data, walk)),
        ):
            self.add(offset, data[offset : offset + length])

    def joined(self) -> bytes:
        return b"".join(self._bytes[offset] for offset in sorted(self._bytes))


def _kept(data: bytes | mmap.mmap, walk: Walk) -> Iterator[Range]:
    """As `source/pieces.ts` in the page. Nothing past any damage is kept, since it could be weights."""
    kept_from = at = walk.start
    waiting = [(walk.end, walk.layout[0])]
    while waiting:
        end, kinds = waiting[-1]
        if at == end:
            waiting.pop()
            continue
        field = next(wire.fields(data, at, end), None)
        if field is None or field.end > end:
            at = field.start if field else at + 1
            break
        is_large = field.kind == wire.BYTES and field.end - field.start > SMALL_BYTES
        kind, at = kinds.get(field.number << 3 | wire.BYTES) if is_large else None, field.end
        if kind == TENSOR:
            yield kept_from, field.start - kept_from
            kept_from = field.end
        elif kind == TEXT:
            if min(data[field.start : field.start + _TEXT_SAMPLE_BYTES]) < _TAB:
                at = field.start
                break
        elif kind is not None:
            waiting.append((field.end, walk.layout[kind]))
            at = field.start
    yield kept_from, min(at, walk.end) - kept_from
