"""Finds stretches of a sequence that repeat."""

from collections.abc import Sequence
from typing import NamedTuple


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
