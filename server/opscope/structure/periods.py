"""Finds stretches of a sequence that repeat."""

from collections.abc import Sequence
from typing import NamedTuple

_MOST_BLANKS = 16


class Run(NamedTuple):
    """`keys[i] == keys[i + period]` throughout `start:stop`, which holds at least two periods."""

    start: int
    stop: int
    period: int


def find_runs(keys: Sequence[int]) -> list[Run]:
    """Maximal runs, which may overlap. Only the distances to a key's next two occurrences are tried."""
    runs = []
    recent: dict[int, tuple[int, ...]] = {}
    tried: dict[int, int] = {}  # by period, how far the sequence has been compared
    for position, key in enumerate(keys):
        earlier = recent.get(key, ())
        recent[key] = (position, *earlier[:1])
        for other in earlier:
            period = position - other
            if tried.get(period, 0) > position:
                continue
            start, stop = other, position + 1
            while start and keys[start - 1] == keys[start - 1 + period]:
                start -= 1
            while stop < len(keys) and keys[stop] == keys[stop - period]:
                stop += 1
            tried[period] = stop
            if stop - start >= 2 * period:
                runs.append(Run(start, stop, period))
    return runs


def free_stretches(run: Run, taken: bytearray) -> list[Run]:
    """What is left of a run, where at least two periods in a row are not taken."""
    left = []
    start = taken.find(0, run.start, run.stop)
    while start >= 0:
        stop = taken.find(1, start, run.stop)
        stop = run.stop if stop < 0 else stop
        if stop - start >= 2 * run.period:
            left.append(Run(start, stop, run.period))
        start = taken.find(0, stop, run.stop)
    return left


def loose_periods(keys: Sequence[int | None], run: Run, taken: bytearray) -> list[tuple[int, int]]:
    """Take the stretches on both sides of a run that have its keys, with more or fewer Nones among them."""
    period = keys[run.start : run.start + run.period]
    found = []
    for step, edge, pattern in ((1, run.stop, period), (-1, run.start - 1, period[::-1])):
        while (end := _match(keys, taken, edge, step, pattern)) is not None:
            start, stop = (edge, end) if step > 0 else (end + 1, edge + 1)
            taken[start:stop] = b"\1" * (stop - start)
            found.append((start, stop))
            edge = end
    return found


def _match(
    keys: Sequence[int | None], taken: bytearray, at: int, step: int, pattern: Sequence[int | None]
) -> int | None:
    """Where a stretch like `pattern` ends, going from `at` in the direction of `step`."""

    def is_free(position: int) -> bool:
        return 0 <= position < len(keys) and not taken[position]

    def blanks(position: int) -> int:
        count = 0
        while (
            count < _MOST_BLANKS
            and is_free(position + count * step)
            and keys[position + count * step] is None
        ):
            count += 1
        return count

    places = [place for place, key in enumerate(pattern) if key is not None]
    for place in places:
        at += blanks(at) * step
        if not is_free(at) or keys[at] != pattern[place]:
            return None
        at += step
    count = blanks(at)
    beyond = at + count * step
    if 0 <= beyond < len(keys) and taken[beyond]:  # the gap between two runs
        return beyond
    if is_free(beyond) and keys[beyond] == pattern[places[0]]:
        return at + max(count - places[0], 0) * step
    return at + min(count, len(pattern) - 1 - places[-1]) * step
