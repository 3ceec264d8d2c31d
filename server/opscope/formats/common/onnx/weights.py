"""Sparse and quantized tensors, which ONNX describes with other tensors."""

import math
from functools import cached_property

import numpy as np

from opscope.formats.common.onnx.quantization import Parameters, Uses
from opscope.ir import ReadError, TensorType, Value, Weight
from opscope.ir.stored import Array, NoValues, Scaling
from opscope.parsing.weights import elements, scalings
from opscope.parsing.weights.reader import WeightReader


class OnnxWeights(WeightReader):
    def _sparse(self, type: TensorType, listed: Value, indices: Value) -> elements.Arrays:
        shape, positions = elements.shape_of(type), self._whole(indices).astype(np.int64)
        if positions.ndim == 2:
            if positions.shape[1] != len(shape) or ((positions < 0) | (positions >= shape)).any():
                raise ReadError("the indices of the sparse tensor do not fit its shape")
            positions = positions @ np.array([math.prod(shape[at + 1 :]) for at in range(len(shape))], int)
        return elements.scattered(positions.ravel(), self._whole(listed).ravel(), math.prod(shape))

    def _whole(self, value: Value) -> Array:
        type, reading = self.find(value, value.data or Weight())
        return elements.whole(reading(), type)

    def scaling(self, value: Value, shape: tuple[int, ...]) -> Scaling | str | None:
        if value.type.dtype in ("float32", "float64", "float16", "bfloat16", "string", "bool"):
            return None
        try:
            found = scalings.agreed([self._scaling(found, shape) for found in self._uses.parameters(value)])
        except NoValues:
            return "its scales are computed at run time, or lie in a file that is absent"
        if found is None and (reader := self._uses.own_decoder(value)):
            return f"{reader} decodes it in a way of its own, which is not followed here"
        return found

    def _scaling(self, found: Parameters, shape: tuple[int, ...]) -> Scaling | str:
        scales = math.prod((self._whole(factor) for factor in found.factors), start=np.float32(1))
        zero_points = self._whole(found.zero_point) if found.zero_point else np.zeros(())
        return scalings.along(shape, np.asarray(scales), zero_points, found.axis, found.block)

    @cached_property
    def _uses(self) -> Uses:
        return Uses(self.model)
