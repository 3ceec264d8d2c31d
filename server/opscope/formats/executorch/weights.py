"""Stored values whose axes lie in another order, and the scales of XNNPACK's quantized ones."""

from typing import NamedTuple

import numpy as np

from opscope.ir import ReadError, TensorType, Value, Weight
from opscope.ir.stored import Array, Scaling
from opscope.parsing.weights import elements, scalings
from opscope.parsing.weights.reader import Reading, WeightReader

_MOST_REORDERED = 2**25  # elements, which are held at once


class Scales(NamedTuple):
    scale: float | Value
    zero_point: int
    axis: int | None = None
    group: int = 0


class Layout(NamedTuple):
    order: tuple[int, ...] | None = None  # of the axes in memory, outermost first
    scales: Scales | None = None


class ExecuTorch(WeightReader):
    absent = "the program holds no values for it: it is state, or lies in a .ptd file that is absent"

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        if weight.offset is None and weight.values is not None:  # a number among the instructions' values
            numbers = weight.values
            return value.type, lambda: elements.from_list(numbers, elements.scalar(value.type.dtype))
        read = self.raw(value.type, weight)
        if not (order := weight.record and weight.record.order):
            return value.type, read
        shape = elements.shape_of(value.type)
        if sorted(order) != list(range(len(shape))):
            raise ReadError("the order of its axes is damaged")
        if elements.count_of(value.type) > _MOST_REORDERED:
            raise ReadError("it is too large to put its axes in order")

        def in_order() -> elements.Arrays:
            laid = _whole(read).reshape([shape[axis] for axis in order])
            yield laid.transpose(np.argsort(order)).ravel()

        return value.type, in_order

    def home(self, value: Value) -> bytes | None:
        weight = value.data or Weight()
        return b"" if weight.purpose == "fixed" and weight.stored_bytes == 0 else None

    def scaling(self, value: Value, shape: tuple[int, ...]) -> Scaling | str | None:
        if not (stated := value.data and value.data.record and value.data.record.scales):
            return None
        scale = stated.scale
        if isinstance(scale, Value):
            if not scale.data or not scale.data.length:
                return "the files do not hold its scales"
            scale = _whole(self.raw(scale.type, scale.data))
        scales = np.asarray(scale).astype(np.float32)
        return scalings.along(shape, scales, np.array(stated.zero_point), stated.axis, stated.group)


def _whole(read: Reading) -> Array:
    return np.concatenate(list(read()))
