"""Compares stored values, a chunk of each tensor at a time."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from typing import NamedTuple

import numpy as np

from opscope.ir import Model, ReadError, Value
from opscope.ir.stored import Array, StoredTensor
from opscope.readers.weights import OpenModel

Opener = Callable[[], AbstractContextManager[OpenModel]]


class Verdict(NamedTuple):
    differs: bool
    largest: float | None = None  # absolute difference, where both values are finite numbers


_SAME = Verdict(False)


class Values:
    """Opens a model's files only once a tensor is too large to have been read with the graph."""

    def __init__(self, models: tuple[Model, Model], openers: tuple[Opener, Opener], files: ExitStack) -> None:
        self._models = models
        self._openers = openers
        self._files = files
        self._opened = cache(self._open)
        self.unread = 0  # pairs of tensors
        self.first_cause = ""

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
            left, right = self._tensor(0, before), self._tensor(1, after)
            if left.count != right.count:
                return Verdict(True)
            verdicts = [_compare(*chunks) for chunks in zip(left.chunks(), right.chunks(), strict=True)]
        except ReadError as error:
            if p.preview is not None and q.preview is not None:
                return Verdict(p.preview != q.preview)
            self.unread += 1
            self.first_cause = self.first_cause or str(error)
            return _SAME
        gaps = [verdict.largest for verdict in verdicts if verdict.largest is not None]
        return Verdict(any(verdict.differs for verdict in verdicts), max(gaps, default=None))

    def _tensor(self, side: int, value: Value) -> StoredTensor:
        opened = self._opened(side)
        if isinstance(opened, ReadError):
            raise ReadError(opened.cause, file=opened.file)
        return opened.tensor(opened.model.nodes[value.producer].outputs[value.port])

    def _open(self, side: int) -> OpenModel | ReadError:
        try:
            opened = self._files.enter_context(self._openers[side]())
        except ReadError as error:
            return error
        if len(opened.model.nodes) != len(self._models[side].nodes):
            return ReadError("the file changed after it was read")
        return opened


def _compare(p: Array, q: Array) -> Verdict:
    if p.dtype.kind not in "fiu" or q.dtype.kind not in "fiu":
        return Verdict(not np.array_equal(p, q, equal_nan=p.dtype.kind == q.dtype.kind == "c"))
    if (p.dtype == q.dtype and p.tobytes() == q.tobytes()) or np.array_equal(p, q, equal_nan=True):
        return _SAME
    with np.errstate(all="ignore"):
        gaps = np.abs(p.astype(np.float64) - q)
    finite = gaps[np.isfinite(gaps)]
    return Verdict(True, (float(finite.max()) or None) if len(finite) else None)
