"""Sets of byte ranges."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

Range = tuple[int, int]  # an offset and a length


class Ranges:
    """Ranges that touch are joined. Iterating gives them in order."""

    def __init__(self, ranges: Iterable[Range] = ()) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for offset, length in sorted(ranges):
            self.add(offset, length)

    def __iter__(self) -> Iterator[Range]:
        return ((start, end - start) for start, end in zip(self._starts, self._ends, strict=True))

    def __len__(self) -> int:
        return len(self._starts)

    @property
    def size(self) -> int:
        return sum(self._ends) - sum(self._starts)

    def add(self, offset: int, length: int) -> None:
        if length > 0:
            first, last = bisect_left(self._ends, offset), bisect_right(self._starts, offset + length)
            self._starts[first:last] = [min([offset, *self._starts[first:last][:1]])]
            self._ends[first:last] = [max([offset + length, *self._ends[first:last][-1:]])]

    def reach(self, offset: int) -> int:
        """Where the range that holds `offset` ends; `offset` itself if none does."""
        at = bisect_right(self._starts, offset)
        return max(self._ends[at - 1], offset) if at else offset

    def holds(self, offset: int, length: int) -> bool:
        return self.reach(offset) >= offset + length

    def within(self, offset: int, length: int) -> Iterator[Range]:
        end = offset + length
        for at in range(bisect_right(self._ends, offset), bisect_left(self._starts, end)):
            start = max(self._starts[at], offset)
            yield start, min(self._ends[at], end) - start

    def lacking(self, offset: int, length: int) -> Iterator[Range]:
        end = offset + length
        for start, size in (*self.within(offset, length), (end, 0)):
            if start > offset:
                yield offset, start - offset
            offset = start + size
