"""The bytes that are alive at each step of a run."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opscope.analysis.memory.run import NO_BUFFER, Context, Run, Span
from opscope.analysis.memory.wiring import Spot
from opscope.analysis.shapes import Size, Tensor, is_known, total

MAX_POINTS = 160
MAX_TENSORS = 8

Numbers = NDArray[Any]  # int64, or Python's integers where sums may pass that


class Point(NamedTuple):
    """An operator, and the bytes that are alive while it runs."""

    bytes: int
    context: Context
    node: int


class Alive(NamedTuple):
    bytes: int
    spot: Spot


class Peak(NamedTuple):
    bytes: int | None = None  # None until the symbols are bound
    unsized: int = 0  # tensors and calls that are missing from it
    steps: int = 0
    at: Point | None = None
    largest: tuple[Alive, ...] = ()  # of the tensors that are alive there
    curve: tuple[Point, ...] = ()  # the highest point of each equal stretch of the run


def measure(run: Run, bytes_of: Callable[[Tensor], Size], cached: Iterable[Spot]) -> Peak:
    """The tensors in `cached` do not count."""
    # Operators of one type, attributes and operands share one object for their results.
    ids = np.fromiter(map(id, run.tensors), np.uintp, len(run.tensors))
    _, firsts, kind = np.unique(ids, return_index=True, return_inverse=True)
    of_kind = [bytes_of(run.tensors[first]) for first in firsts.tolist()]
    for buffer, size in _without_cache(run, bytes_of, cached).items():
        kind[buffer] = len(of_kind)
        of_kind.append(size)
    counts = np.bincount(kind, minlength=len(of_kind)).tolist()
    counted = [(size, count) for size, count in zip(of_kind, counts, strict=True) if count]
    unsized = run.unfollowed + sum(count for size, count in counted if not is_known(size))
    if any(is_known(size) and not isinstance(size, int) for size, _ in counted):
        return Peak(None, unsized, len(run.steps))

    numbers = [size if isinstance(size, int) else 0 for size in of_kind]
    fits = (sum(numbers) + 1) * len(kind) * (1 + len(run.repeats)) < 2**63
    sizes = np.array(numbers, np.int64 if fits else object)[kind]
    births, deaths = (np.fromiter(steps, np.int64, len(kind)) for steps in (run.births, run.deaths))
    if not run.steps:
        return Peak(int(sizes.sum()), unsized)

    def live(span: Span) -> Numbers:
        own, steps = slice(span.buffers.start, span.buffers.stop), len(span.steps)
        changes = np.zeros(steps + 1, sizes.dtype)
        np.add.at(changes, (births[own] - span.steps.start).clip(0, steps), sizes[own])
        np.subtract.at(changes, (deaths[own] - span.steps.start + 1).clip(0, steps), sizes[own])
        return changes.cumsum()[:-1]

    highest = cache(lambda span: live(span).max(initial=0))
    for buffer, span in run.repeats:
        sizes[buffer] = highest(span)
    curve = live(Span(range(len(run.steps)), range(len(sizes))))

    def point(step: int) -> Point:
        return Point(int(curve[step]), run.context_at(step), run.steps[step])

    top = int(curve.argmax())
    alive = np.flatnonzero((births <= top) & (top <= deaths) & (sizes > 0))
    largest = alive[np.argsort(-sizes[alive], kind="stable")[:MAX_TENSORS]].tolist()
    borders = np.linspace(0, len(curve), min(len(curve), MAX_POINTS) + 1).astype(int).tolist()
    return Peak(
        int(curve[top]),
        unsized,
        len(curve),
        point(top),
        tuple(Alive(int(sizes[b]), Spot(run.context_of(b), run.values[b])) for b in largest),
        tuple(point(a + int(curve[a:b].argmax())) for a, b in pairwise(borders)),
    )


def _without_cache(run: Run, bytes_of: Callable[[Tensor], Size], cached: Iterable[Spot]) -> dict[int, Size]:
    """What is left of the buffers that hold the cache. Keys may be a view of a tensor with the queries."""
    parts: dict[int, list[Size]] = defaultdict(list)
    for spot in cached:
        parts[spot.context.buffers.get(spot.value, NO_BUFFER)].append(bytes_of(spot.tensor))
    left: dict[int, Size] = {}
    for buffer, sizes in parts.items():
        rest = bytes_of(run.tensors[buffer]) - total(sizes)
        left[buffer] = max(rest, 0) if isinstance(rest, int) else 0
    return left
