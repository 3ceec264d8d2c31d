"""Compares stored values, a chunk of each tensor at a time."""

from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from itertools import compress, zip_longest
from math import copysign, inf
from typing import NamedTuple

import numpy as np

from opscope.analysis.diff import drift
from opscope.analysis.diff.drift import Drift
from opscope.analysis.diff.originals import Place, Reopened, is_real
from opscope.analysis.diff.pairs import Pairs
from opscope.analysis.diff.side import Side, element_count
from opscope.ir import UNKNOWN, Json, Model, ReadError
from opscope.ir.stored import Array, NoValues
from opscope.loading.opened import may_have_rest
from opscope.parsing.values import is_abridged


class Outcome(NamedTuple):
    differs: bool
    largest: float | None = None  # absolute difference, where both values are finite numbers
    unread: str = ""  # why it is not known whether they differ
    drift: Drift | None = None  # where their real values were read


_SAME = Outcome(False)
_UNREAD = Outcome(False)
_START = 64  # elements
_WHOLE_PREVIEW = 80  # characters; one as long may have been cut
_FEW = 8  # elements, as in a shape, which say nothing of the layer that they belong to


class Values:
    """Opens a model's files only once a tensor is too large to have been read with the graph."""

    def __init__(self, a: Reopened, b: Reopened) -> None:
        self._a, self._b = a, b
        self.known: dict[tuple[int, int], Outcome] = {}  # of first results, by their nodes
        # Why, for each pair that could not be compared:
        self.unread_weights: list[str] = []
        self.unread_attributes: list[str] = []

    def alike(self, a: Side, b: Side) -> Pairs:
        """The weights that start with the same values, as no other weight of either model does."""
        if a.across or self._a.is_outline or self._b.is_outline:  # a request for each would be needed
            return []
        left, right = _by_start(a, self._a), _by_start(b, self._b)
        return [(xs[0], ys[0]) for key, xs in left.items() if len(xs) == len(ys := right.get(key, [])) == 1]

    def compare(self, x: Place, y: Place) -> Outcome:
        """Of two stored tensors of one type and shape. Keeps count of those that cannot be compared."""
        if x.key != 0:
            outcome = self.outcome(x, y)
        elif (outcome := self.known.get((x.node, y.node), _UNREAD)) is _UNREAD:
            outcome = self.known[x.node, y.node] = self.outcome(x, y)
        if outcome.unread:
            (self.unread_weights if isinstance(y.key, int) else self.unread_attributes).append(outcome.unread)
        return outcome

    def outcome(self, x: Place, y: Place) -> Outcome:
        before, after = x.within(self._a.model), y.within(self._b.model)
        p, q = before.data, after.data
        if p is None or q is None:
            return Outcome(p is not q)
        if isinstance(y.key, str) and after.type == UNKNOWN and None not in (p.preview, q.preview):
            return Outcome(p.preview != q.preview)
        if p.values is not None and q.values is not None and len(p.values) == len(q.values):
            if are_equal(p.values, q.values):
                return _SAME
            dtype = np.float32 if before.type.dtype == "float32" else None  # text holds the shortest digits
            return compare_chunks(np.array(p.values, dtype), np.array(q.values, dtype))
        is_measured = is_real(before.type.dtype) and not (p.published and p.published.shift)
        compare = _measured if is_measured else compare_chunks
        try:
            return joined([compare(*pair) for pair in zip_longest(self._a.chunks(x), self._b.chunks(y))])
        except ReadError as error:
            return self._without_values(x, y, error)

    def _without_values(self, x: Place, y: Place, error: ReadError) -> Outcome:
        """A setting is told by its text, and a tensor that is not decoded by the bytes around it."""
        before, after = _told(self._a.model, x), _told(self._b.model, y)
        if before is not None and after is not None:
            if not are_equal(before, after):
                return Outcome(True)
            if isinstance(error, NoValues):
                return _SAME
        with suppress(ReadError):
            if (home := self._a.home(x)) is not None and (other := self._b.home(y)) is not None:
                cause = f"{error.cause.partition(';')[0]}; the bytes that hold them differ"
                return _SAME if home == other else Outcome(False, unread=cause)
        return Outcome(False, unread=error.cause)

    def have_equal_files(self) -> bool:
        """Whether the files that hold the two graphs are the same, byte for byte."""
        try:
            return self._a.opened.own_digest() == self._b.opened.own_digest()
        except ReadError:
            return False

    def unequal_rest(self) -> list[str]:
        """Why, for each part of the files that no node describes and that is not the same in both."""
        if not may_have_rest(self._b.model.format):
            return []
        try:
            before, after = self._a.opened.rest(), self._b.opened.rest()
        except ReadError as error:
            return [f"what is stored beside the graph, since {error.cause}"]
        return [
            f'"{name}", which ' + ("differs and is not decoded" if p and q else "a model lacks")
            for name in sorted(before | after)
            if (p := before.get(name)) != (q := after.get(name)) or not p
        ]


def are_equal(p: Json, q: Json) -> bool:
    """As `==`, but zero has a sign."""
    if isinstance(p, list | tuple) and isinstance(q, list | tuple):
        return p == q and all(map(are_equal, p, q))
    if isinstance(p, dict) and isinstance(q, dict):
        return p == q and all(are_equal(item, q[key]) for key, item in p.items())
    return bool(p == q and (p != 0 or copysign(1, p) == copysign(1, q)))


def _told(model: Model, place: Place) -> Json:
    """A small constant's whole value, as the reader gave it; None if it gave less."""
    weight = place.within(model).data
    written = model.nodes[place.node].attributes.get("value" if place.key == 0 else str(place.key))
    if is_abridged(written):
        return None
    is_whole = weight and weight.preview is not None and len(weight.preview) < _WHOLE_PREVIEW
    return weight.preview if weight and is_whole else written


def _by_start(side: Side, files: Reopened) -> dict[Hashable, list[int]]:
    found: dict[Hashable, list[int]] = defaultdict(list)
    for index in compress(range(len(side.nodes)), side.stored):
        for value in side.nodes[index].outputs[:1]:
            if value.data and (element_count(value.type) or 0) > _FEW:
                with suppress(ReadError):  # comparing them will say why
                    start = files.first(Place(index), _START)
                    found[value.type, start if start is None else start.tobytes()].append(index)
    return found


def joined(outcomes: list[Outcome]) -> Outcome:
    """Of a tensor, from those of its chunks."""
    if len(outcomes) == 1:
        return outcomes[0]
    gaps = [each.largest for each in outcomes if each.largest is not None]
    drifts = [each.drift for each in outcomes if each.drift]
    total = sum(drifts, Drift()) if len(drifts) == len(outcomes) else None
    return Outcome(any(each.differs for each in outcomes), max(gaps, default=None), drift=total)


def _measured(p: Array | None, q: Array | None) -> Outcome:
    outcome = compare_chunks(p, q)
    if p is None or q is None or len(p) != len(q):
        return outcome
    return Outcome(outcome.differs, outcome.largest, drift=drift.between(p, q, not outcome.differs))


def compare_chunks(p: Array | None, q: Array | None) -> Outcome:
    if p is None or q is None or len(p) != len(q):
        return Outcome(True)
    if p.dtype.kind not in "fiu" or q.dtype.kind not in "fiu":
        return Outcome(not np.array_equal(p, q, equal_nan=p.dtype.kind == q.dtype.kind == "c"))
    if p.dtype == q.dtype and p.tobytes() == q.tobytes():
        return _SAME
    with np.errstate(all="ignore"):
        gaps = np.abs(np.subtract(p, q, dtype=np.float64))
    if 0 < (largest := float(gaps.max(initial=0))) < inf:
        return Outcome(True, largest)
    # Left are NaN, infinities, integers that are closer than a float can tell, and signed zeros, which
    # differ once something is divided by them.
    if np.array_equal(p, q, equal_nan=True) and np.array_equal(np.signbit(p[p == 0]), np.signbit(q[q == 0])):
        return _SAME
    return Outcome(True, float(gaps[np.isfinite(gaps)].max(initial=0)) or None)
