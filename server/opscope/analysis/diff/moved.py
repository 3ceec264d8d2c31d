"""Measures each pair of weights in real values, whatever their types and layouts."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from opscope.analysis.diff import drift, streams
from opscope.analysis.diff.drift import UNMEASURED, Drift
from opscope.analysis.diff.originals import Place, Reopened
from opscope.analysis.diff.side import element_count
from opscope.analysis.diff.values import Outcome, Values, compare_chunks, joined
from opscope.analysis.diff.weight_pairs import WeightPair
from opscope.ir import ReadError, TensorType
from opscope.ir.stored import CHUNK, Array


class Moved:
    """What `Values` has read already is not read again."""

    def __init__(self, a: Reopened, b: Reopened, values: Values) -> None:
        self._a, self._b, self._values = a, b, values
        self._measured: dict[WeightPair, list[tuple[int, Outcome]]] = {}
        self.partners: dict[
            int, int
        ] = {}  # for a weight of `b`, the first of `a` that it was measured against
        self.cause = ""  # why the first pair could not be measured

    def settle(self, pairs: list[WeightPair]) -> None:
        """Tells `Values` about converted tensors, which it would find to differ as they are stored."""
        for pair in pairs:
            if pair.conversion and len(pair.a) == len(pair.b) == 1:
                [(_, self._values.known[pair.a[0], pair.b[0]])] = self._outcomes(pair)

    def has_other_types(self, pairs: list[WeightPair]) -> bool:
        return any(_type(self._a, pair.a[0]) != _type(self._b, pair.b[0]) for pair in pairs)

    def drifts(self, pairs: list[WeightPair], weights: list[int]) -> dict[int, Drift]:
        """For each of the second model's `weights`."""
        found: dict[int, Drift] = defaultdict(Drift)
        for pair in pairs:
            for y, outcome in self._outcomes(pair):
                found[y] += outcome.drift or Drift(np.nan)
                self.partners.setdefault(y, pair.a[0])
                self.cause = self.cause or outcome.unread
        return {y: found[y].of_one_weight() if y in found else UNMEASURED for y in weights}

    def _outcomes(self, pair: WeightPair) -> list[tuple[int, Outcome]]:
        read = self._values.known.get((pair.a[0], pair.b[0]))
        if read and not pair.conversion and (read.drift or read.unread):
            return [(pair.b[0], read)]
        if pair not in self._measured:
            try:
                self._measured[pair] = list(self._measure(pair))
            except ReadError as error:
                self._measured[pair] = [(y, Outcome(False, unread=error.cause)) for y in pair.b]
        return self._measured[pair]

    def _measure(self, pair: WeightPair) -> Iterator[tuple[int, Outcome]]:
        reads = [partial(_real, self._a, pair.a), partial(_real, self._b, pair.b)]
        counts = [element_count(_type(self._b, y)) or 0 for y in pair.b]
        how, source = pair.conversion, 0 if pair.is_b_converted else 1
        if how and how.view:
            reads[source] = partial(streams.viewed, reads[source], how.view)
            counts = [element_count(TensorType(None, how.view.sizes)) or 0]
        both = [streams.Stream(read()) for read in reads]
        shift = how.shift if how else _shift(self._a, pair.a[0])
        for y, count in zip(pair.b, counts, strict=True):
            outcomes = []
            for start in range(0, count, CHUNK):
                chunks = [stream.take(min(CHUNK, count - start)) for stream in both]
                if how and shift:  # rounded as the converter did
                    chunks[source] = chunks[source].astype(np.float32) + np.float32(shift)
                outcome = compare_chunks(*chunks)
                outcomes.append(
                    outcome._replace(drift=drift.between(chunks[0], chunks[1], not outcome.differs, shift))
                )
            yield y, joined(outcomes)


def _real(files: Reopened, nodes: tuple[int, ...]) -> Iterator[Array]:
    return chain.from_iterable(files.real_chunks(Place(node)) for node in nodes)


def _type(files: Reopened, node: int) -> TensorType:
    return Place(node).within(files.model).type


def _shift(files: Reopened, node: int) -> float:
    data = Place(node).within(files.model).data
    return data.published.shift if data and data.published else 0
