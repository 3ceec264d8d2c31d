"""Runs two models side by side, and measures each pair of tensors twice.

The second model runs once by itself, which gives the accumulated error. It runs again with every paired
tensor replaced by the first model's, which gives the error that each step adds.
"""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from opscope.formats.programs import Data, Refused
from opscope.ir import Value
from opscope.running import distance, pairing, statistics, stepping
from opscope.running.distance import Distance
from opscope.running.inputs import Feeds
from opscope.running.statistics import Array
from opscope.running.subject import Subject, Values

_CLEARLY = 0.5  # how much closer a less likely candidate must be, and the most for a reshaped one

Sketch = tuple[tuple[int, ...], Array]  # with the tensor's shape


class Side(NamedTuple):
    subject: Subject
    feeds: Feeds


@dataclass
class Measure:
    twin: Value  # in the first model
    accumulated: Distance
    added: Distance = distance.UNKNOWN
    closer: Value | None = None  # a candidate that fits the step's own result better


@dataclass
class Pass:
    order: list[int]  # of the second model
    measures: dict[Value, Measure] = field(default_factory=dict)
    misshapen: set[int] = field(default_factory=set)  # operators whose result fits no candidate's shape
    broken: set[Value] = field(default_factory=set)  # their step fails on the first model's tensors
    sketches_a: dict[Value, Sketch] = field(default_factory=dict)
    sketches_b: dict[Value, list[Sketch]] = field(default_factory=dict)
    refusal: tuple[Literal["a", "b"], Refused] | None = None


class _ReferenceRefused(Exception):
    pass


class _Reference:
    """The first model, run only as far as the second needs it."""

    def __init__(self, side: Side, wanted: list[Value], found: Pass) -> None:
        order = stepping.order_of(side.subject, (value.producer for value in wanted))
        self._pieces = stepping.Stream(
            side.subject, side.feeds.sizes.shapes, order, side.feeds.values
        ).pieces()
        self._wanted = Counter(wanted)
        self._held: Values = {}
        self._found = found

    def take(self, value: Value) -> Data:
        while value not in self._held:
            self._advance()
        self._wanted[value] -= 1
        return self._held[value] if self._wanted[value] else self._held.pop(value)

    def _advance(self) -> None:
        try:
            _, ran = next(self._pieces)
        except Refused as refusal:
            self._found.refusal = "a", refusal
            raise _ReferenceRefused from None
        for value, data in ran.values.items():
            if self._wanted[value]:
                self._held[value] = data
            if sketch := _sketch(data):
                self._found.sketches_a[value] = sketch


class Lockstep:
    def __init__(self, a: Side, b: Side, candidates: pairing.Candidates, outputs: Collection[Value]) -> None:
        self._a, self._b = a.subject, b.subject
        self._candidates = candidates
        self._outputs = outputs
        self._found = found = Pass(stepping.order_of(b.subject))
        results = (value for index in found.order for value in b.subject.wiring.results(index))
        self._reference = _Reference(a, [x for value in results for x in candidates.get(value, ())], found)
        self._stream = stepping.Stream(b.subject, b.feeds.sizes.shapes, found.order, b.feeds.values)
        self._replaced: Values = dict(b.feeds.values)  # what the operators read in the second run
        self._unsound: set[Value] = set()  # of those, what no reader can be judged on
        self._has_diverged = False  # until then, the second run would repeat the first

    def run(self, progress: Callable[[float], None]) -> Pass:
        try:
            for nodes, ran in self._stream.pieces():
                for value in self._replaced.keys() - self._stream.values.keys():
                    del self._replaced[value]
                with np.errstate(all="ignore"):
                    self._compare(nodes, ran.values)
                progress(self._stream.done / len(self._found.order))
        except Refused as refusal:
            self._found.refusal = "b", refusal
        except _ReferenceRefused:
            pass
        return self._found

    def _compare(self, nodes: list[int], own: Values) -> None:
        wiring, found = self._b.wiring, self._found
        offers = {y: {x: self._reference.take(x) for x in self._candidates.get(y, ())} for y in own}
        for value, data in own.items():
            self._pair(value, data, offers[value])
        computed = self._run_replaced(nodes, own) if self._has_diverged else own
        for value, data in computed.items():
            reads = wiring.reads[value.producer]
            is_broken = value in found.broken or any(
                each in found.broken and each not in found.measures for each in reads
            )
            is_sound = not (is_broken or wiring.random[value.producer]) and self._unsound.isdisjoint(reads)
            if is_broken:
                found.broken.add(value)
            found.sketches_b[value] = [
                *filter(None, map(_sketch, [own[value], data][: 1 + (computed is not own)]))
            ]
            self._replaced.setdefault(value, data)
            if (measure := found.measures.get(value)) is None:
                self._unsound |= set() if is_sound else {value}
            elif is_sound and computed is own:
                measure.added = measure.accumulated
            elif is_sound:
                distances = self._distances(value, data, offers[value])
                measure.added = distances.get(measure.twin, Distance(distance.WORST, None, "shape"))
                closest = _closest({measure.twin: measure.added} | distances)
                measure.closer = None if closest is measure.twin else closest

    def _pair(self, value: Value, data: Data, offers: Values) -> None:
        """Chooses among the candidates, and has the second run read the chosen one."""
        distances = self._distances(value, data, offers)
        if not distances:
            if any(
                np.shape(statistics.as_array(each)) != np.shape(statistics.as_array(data))
                for each in offers.values()
            ):
                self._found.misshapen.add(value.producer)
            return
        twin = _closest(distances)
        self._found.measures[value] = measure = Measure(twin, distances[twin])
        if measure.accumulated.fault == "shape" or not isinstance(data, np.ndarray):  # an output
            self._unsound |= set() if measure.accumulated == distance.NONE else {value}
            return
        reference = offers[twin].reshape(data.shape)
        if pairing.is_same_kind(reference, data) or value in self._outputs:
            replacement = (
                reference.astype(data.dtype, copy=False)
                if statistics.is_numeric(data) == statistics.is_numeric(reference)
                else data
            )
            if (
                replacement is not reference
                and statistics.is_floating(data)
                and distance.between(reference, replacement).fault
            ):
                self._unsound.add(value)  # it overflows the narrower type
        elif coding := pairing.coding_of(self._b, value):
            replacement = coding.encode(reference, data)
        else:
            replacement = self._real(self._a, twin, reference).astype(data.dtype)
        self._replaced[value] = replacement
        if self._b.wiring.random[value.producer]:  # both models go on from the same draw
            self._stream.values[value] = replacement
            measure.accumulated = distance.UNKNOWN
        elif not self._has_diverged:
            self._has_diverged = not np.array_equal(replacement, data)

    def _distances(self, value: Value, data: Data, offers: Values) -> dict[Value, Distance]:
        """To those candidates that it could be."""
        if value in self._outputs:
            return {x: distance.between_outputs(each, data) for x, each in offers.items()}
        found = {}
        for twin, offer in offers.items():
            x, y = offer, data
            if not (isinstance(x, np.ndarray) and isinstance(y, np.ndarray) and x.size == y.size):
                continue
            if not pairing.is_same_kind(x, y):
                x, y = self._real(self._a, twin, x), self._real(self._b, value, y)
            if pairing.is_same_kind(x, y):
                apart = distance.between(x.reshape(y.shape), y)
                if self._is_same_operator(twin, value):  # then any other shape or order is an edit
                    is_candidate = x.shape == y.shape
                elif apart.error is None or apart.error < _CLEARLY:
                    is_candidate = x.shape == y.shape or apart.error is not None
                else:
                    is_candidate = x.shape == y.shape and not distance.is_rearranged(x, y)
                if is_candidate:
                    found[twin] = apart
        return found

    def _is_same_operator(self, twin: Value, value: Value) -> bool:
        x, y = self._a.model.nodes[twin.producer], self._b.model.nodes[value.producer]
        return (x.op, x.domain) == (y.op, y.domain)

    @staticmethod
    def _real(subject: Subject, value: Value, array: Array) -> Array:
        coding = pairing.coding_of(subject, value) if array.dtype.kind in "iu" else None
        return coding.decode(array) if coding else array

    def _run_replaced(self, nodes: list[int], own: Values) -> Values:
        """An operator that fails on the first model's tensors hands on its results of the first run."""
        try:
            return self._b.run(nodes, self._replaced).values
        except Refused:
            if len(nodes) == 1:
                results = self._b.wiring.results(nodes[0])
                self._found.broken.update(results)
                return {value: own[value] for value in results}
        first = self._run_replaced(nodes[: len(nodes) // 2], own)
        self._replaced = first | self._replaced
        return first | self._run_replaced(nodes[len(nodes) // 2 :], own)


def _closest(distances: dict[Value, Distance]) -> Value:
    errors = {
        value: distance.WORST if each.error is None else each.error for value, each in distances.items()
    }
    likeliest, closest = next(iter(errors)), min(errors, key=errors.__getitem__)
    return closest if errors[closest] < errors[likeliest] * _CLEARLY else likeliest


def _sketch(data: Data) -> Sketch | None:
    few = distance.sketch(data) if isinstance(data, np.ndarray) else None
    return None if few is None else (data.shape, few)
