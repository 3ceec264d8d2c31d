"""How far weights have moved: the length of their change, as a share of their length before."""

import math

import numpy as np
from msgspec import Struct

from opscope.ir.stored import Array


class Drift(Struct, frozen=True, gc=False):
    """Sums of squares, so that a block's is the sum of its weights'."""

    moved: float = 0
    before: float = 0
    measured: int = 0  # weights
    unmeasured: int = 0

    def __add__(self, other: "Drift") -> "Drift":
        return Drift(
            self.moved + other.moved,
            self.before + other.before,
            self.measured + other.measured,
            self.unmeasured + other.unmeasured,
        )

    @property
    def relative(self) -> float | None:
        """None if nothing was measured, or if what moved was all zeros before."""
        if self.measured and not self.moved:
            return 0.0
        return math.sqrt(self.moved / self.before) if self.before else None

    def of_one_weight(self) -> "Drift":
        """From the sum over its chunks. NaN and infinity lie at no distance from anything."""
        return Drift(self.moved, self.before, 1) if math.isfinite(self.moved + self.before) else UNMEASURED


UNMEASURED = Drift(unmeasured=1)


def between(before: Array, after: Array, is_same: bool, shift: float = 0) -> Drift:
    """Of one chunk. `shift` is in both, and is no part of the weight."""
    with np.errstate(all="ignore"):
        moved = 0.0 if is_same else _squared(np.subtract(after, before, dtype=np.float64))
        return Drift(moved, _squared(before - shift if shift else before))


def _squared(values: Array) -> float:
    values = values.astype(np.float64, copy=False)
    return float(np.einsum("i,i", values, values))  # `dot` would wake BLAS's threads
