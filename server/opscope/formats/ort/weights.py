"""Stored values: raw bytes in the file, strings, or the two parts of a sparse tensor."""

from opscope.formats.common.onnx.weights import OnnxWeights
from opscope.ir import TensorType, Value, Weight
from opscope.parsing.weights import elements
from opscope.parsing.weights.reader import Reading


class Ort(OnnxWeights):
    trusts_offsets = True

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        type, record = value.type, weight.record
        if isinstance(record, tuple):
            return type, lambda: self._sparse(type, *record)
        if isinstance(record, list):
            return type, lambda: elements.from_list(record, object)
        return type, self.raw(type, weight)
