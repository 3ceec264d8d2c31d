"""Compares stored values, a chunk of each tensor at a time."""

from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from itertools import compress, zip_longest
from math import inf
from typing import NamedTuple

import numpy as np

from opscope.analysis.diff.originals import Reopened
from opscope.analysis.diff.pairs import Pairs
from opscope.analysis.diff.side import Side, element_count
from opscope.ir import ReadError, Value
from opscope.ir.stored import Array


class Verdict(NamedTuple):
    differs: bool
    largest: float | None = None  # absolute difference, where both values are finite numbers


_SAME = Verdict(False)
_START = 64  # elements
_FEW = 8  # elements, as in a shape, which say nothing of the layer that they belong to


class Values:
    """Opens a model's files only once a tensor is too large to have been read with the graph."""

    def __init__(self, a: Reopened, b: Reopened) -> None:
        self._a, self._b = a, b
        self.unread = 0  # pairs of tensors
        self.first_cause = ""

    def alike(self, a: Side, b: Side) -> Pairs:
        """The weights that start with the same values, as no other weight of either model does."""
        if a.across:
            return []
        left, right = _by_start(a, self._a), _by_start(b, self._b)
        return [(xs[0], ys[0]) for key, xs in left.items() if len(xs) == len(ys := right.get(key, [])) == 1]

    def compare(self, before: Value, after: Value) -> Verdict:
        """Of two stored tensors of one type and shape."""
        p, q = before.data, after.data
        if p is None or q is None:
            return _SAME
        if p.values is not None and q.values is not None and len(p.values) == len(q.values):
            if p.values == q.values:
                return _SAME
            dtype = np.float32 if before.type.dtype == "float32" else None  # text holds the shortest digits
            return _compare(np.array(p.values, dtype), np.array(q.values, dtype))
        try:
            chunks = zip_longest(self._a.chunks(before), self._b.chunks(after))
            verdicts = [_compare(*pair) for pair in chunks]
        except ReadError as error:
            if p.preview is not None and q.preview is not None:
                return Verdict(p.preview != q.preview)
            self.unread += 1
            self.first_cause = self.first_cause or error.cause
            return _SAME
        if len(verdicts) == 1:
            return verdicts[0]
        gaps = [verdict.largest for verdict in verdicts if verdict.largest is not None]
        return Verdict(any(verdict.differs for verdict in verdicts), max(gaps, default=None))


def _by_start(side: Side, files: Reopened) -> dict[Hashable, list[int]]:
    found: dict[Hashable, list[int]] = defaultdict(list)
    for index in compress(range(len(side.nodes)), side.stored):
        for value in side.nodes[index].outputs[:1]:
            if value.data and (element_count(value.type) or 0) > _FEW:
                with suppress(ReadError):  # comparing them will say why
                    start = files.first(value, _START)
                    found[value.type, start if start is None else start.tobytes()].append(index)
    return found


def _compare(p: Array | None, q: Array | None) -> Verdict:
    if p is None or q is None or len(p) != len(q):
        return Verdict(True)
    if p.dtype.kind not in "fiu" or q.dtype.kind not in "fiu":
        return Verdict(not np.array_equal(p, q, equal_nan=p.dtype.kind == q.dtype.kind == "c"))
    if p.dtype == q.dtype and p.tobytes() == q.tobytes():
        return _SAME
    with np.errstate(all="ignore"):
        gaps = np.abs(np.subtract(p, q, dtype=np.float64))
    if 0 < (largest := float(gaps.max(initial=0))) < inf:
        return Verdict(True, largest)
    # Left are NaN, infinities, signed zeros, and integers that are closer than a float can tell.
    if np.array_equal(p, q, equal_nan=True):
        return _SAME
    return Verdict(True, float(gaps[np.isfinite(gaps)].max(initial=0)) or None)
