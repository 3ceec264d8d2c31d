"""ncnn's weights: raw, as indices into a table, or as int8 with the factors that made them."""

from functools import cached_property

import numpy as np

from opscope.formats.ncnn.reader import PALETTE_BYTES
from opscope.ir import TensorType, Value, Weight
from opscope.ir.stored import Scaling
from opscope.operators.ncnn.set import OPERATORS
from opscope.parsing.weights import elements, scalings
from opscope.parsing.weights.reader import Reading, WeightReader


class Ncnn(WeightReader):
    absent = "its values are in the .bin file, which is absent or does not hold them"

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        if isinstance(weight.record, int):
            return value.type, lambda: self._looked_up(value.type, weight)
        return super().find(value, weight)

    def _looked_up(self, type: TensorType, weight: Weight) -> elements.Arrays:
        table = np.frombuffer(b"".join(self.files.blocks(weight.record, PALETTE_BYTES, weight.file)), "<f4")
        for block in self.files.blocks(weight.record + PALETTE_BYTES, elements.count_of(type), weight.file):
            yield table[np.frombuffer(block, np.uint8)]

    def scaling(self, value: Value, shape: tuple[int, ...]) -> Scaling | str | None:
        stated = self._factors.get(value)
        if value.type.dtype != "int8" or not (stated and stated.data and stated.data.length):
            return None
        factors = elements.whole(self.raw(stated.type, stated.data)(), stated.type)
        scales = np.divide(1, factors, out=np.zeros_like(factors), where=factors != 0)
        if scales.shape == shape[:-1] and scales.ndim > 1:  # for each direction and gate
            return Scaling(scales[..., None], np.zeros_like(scales)[..., None], (1,) * len(shape), 1)
        if scales.size > 1 and shape[0] % scales.size == 0:  # for each group of filters
            scales = np.repeat(scales, shape[0] // scales.size)
        return scalings.along(shape, scales, np.zeros(()), 0)

    @cached_property
    def _factors(self) -> dict[Value | None, Value | None]:
        return {
            node.inputs[described]: node.inputs[slot]
            for node in self.model.nodes
            for slot, described in OPERATORS.meaning(node.op).scale_slots
            if 0 <= described < slot < len(node.inputs) and node.inputs[slot]
        }
