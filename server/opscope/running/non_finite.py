"""Follows NaN and infinities from where they arise to where they end, to tell a fault from a mask."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from opscope.formats.programs import Data
from opscope.ir import ReadError, Value, node_id
from opscope.running import statistics
from opscope.running.schema import NonFinite, RunTensor
from opscope.running.subject import Subject

_FINITE, _NEGATIVE, _POSITIVE, _NAN = range(4)  # the worst that a tensor holds
_ABSORBING = frozenset({"softmax", "attention", "control", "other"})  # the last two may hide a softmax

Cause = Literal["operator", "mask", "weight", "input"]


@dataclass(eq=False)
class _Origin:
    node: int
    result: RunTensor
    cause: Cause
    source: str | None
    is_mask: bool  # it is negative infinity, and was stored, or met a softmax or something worse
    is_fixed: bool = False  # it is negative infinity, whatever the values of the inputs


class Tracker:
    def __init__(self, subject: Subject, feeds: dict[Value, Data]) -> None:
        self._subject = subject
        self._worst = {value: _worst_of(data) for value, data in feeds.items()}
        self._origins_of: dict[Value, set[_Origin]] = {}
        self._origins: list[_Origin] = []
        self._varying = set(feeds)  # what follows from the inputs' values, and not just from their shapes

    def see(self, index: int, results: list[tuple[Value, RunTensor, Data]]) -> None:
        """Each operator after those that it reads."""
        wiring = self._subject.wiring
        reads = wiring.reads[index]
        if wiring.random[index] or not (
            wiring.meanings[index].reads_shape or self._varying.isdisjoint(reads)
        ):
            self._varying.update(wiring.results(index))
        if self._absorbs(index):
            self._excuse([value for value in reads if self._worst.get(value) == _NEGATIVE])
        for value, figures, data in results:
            if figures["nans"] or figures["infinities"]:
                self._worst[value] = worst = _worst_of(data)
                self._origins_of[value] = self._trace(index, figures, worst)

    def first(self) -> NonFinite | None:
        """What was computed is a fault wherever it ends. A mask is one only if it reaches an output.

        So is a fixed negative infinity, such as T5's logarithm of the distance 0, which it discards.
        """
        reaching = {each for value in self._subject.outputs for each in self._origins_of.get(value, ())}
        faults = [
            each
            for each in self._origins
            if not each.is_mask and ((each.cause == "operator" and not each.is_fixed) or each in reaching)
        ]
        origin = min(faults or reaching, key=lambda each: each.node, default=None)
        if origin is None:
            return None
        node, result = self._subject.model.nodes[origin.node], origin.result
        return {
            "id": node_id(node),
            "name": node.name,
            "op": node.op,
            "tensor": result["name"],
            "nans": result["nans"],
            "infinities": result["infinities"],
            "cause": origin.cause,
            "origin": origin.source,
        }

    def _trace(self, index: int, result: RunTensor, worst: int) -> set[_Origin]:
        wiring = self._subject.wiring
        operands = {value: level for value in wiring.reads[index] if (level := self._level(value))}
        if not operands:
            is_filled = wiring.meanings[index].category == "data" and worst == _NEGATIVE
            is_fixed = worst == _NEGATIVE and self._varying.isdisjoint(wiring.results(index))
            return {self._add(_Origin(index, result, "operator", None, is_filled, is_fixed))}
        level = max(operands.values())
        if level > _NEGATIVE:
            self._excuse([value for value in operands if operands[value] == _NEGATIVE])
        origins: set[_Origin] = set()
        for value in (value for value in operands if operands[value] == level):
            cause: Cause = "weight" if wiring.stored[value.producer] else "input"
            is_mask = level == _NEGATIVE and (worst == _NEGATIVE or self._absorbs(index))
            origins |= self._origins_of.get(value) or {
                self._add(_Origin(index, result, cause, value.name, is_mask))
            }
        if level == _NEGATIVE < worst:
            origins.add(self._add(_Origin(index, result, "mask", next(iter(operands)).name, False)))
        return origins

    def _add(self, origin: _Origin) -> _Origin:
        self._origins.append(origin)
        return origin

    def _excuse(self, masks: list[Value]) -> None:
        for value in masks:
            for origin in self._origins_of.get(value, ()):
                origin.is_mask = True

    def _absorbs(self, index: int) -> bool:
        is_exponential = self._subject.model.nodes[index].op.casefold() == "exp"
        return is_exponential or self._subject.wiring.meanings[index].category in _ABSORBING

    def _level(self, value: Value) -> int:
        """A stored tensor is read only once a result gives cause to."""
        if value.data and value not in self._worst:
            self._worst[value] = _FINITE
            with suppress(ReadError):
                chunks = self._subject.opened.tensor(value).chunks()
                self._worst[value] = max(map(_worst_of, chunks), default=_FINITE)
        return self._worst.get(value, _FINITE)


def _worst_of(data: Data) -> int:
    array, worst = statistics.as_array(data), _FINITE
    for chunk in statistics.chunks(array) if statistics.is_numeric(array) else ():
        if np.isnan(high := chunk.max()):
            return _NAN
        worst = max(worst, _POSITIVE if high == np.inf else _NEGATIVE if chunk.min() == -np.inf else _FINITE)
    return worst
