"""TFLite's buffers, and the quantization that each tensor states."""

from itertools import pairwise

import numpy as np

from opscope.ir import ReadError, TensorType, Value, Weight
from opscope.ir.stored import Scaling
from opscope.parsing.weights import elements, scalings
from opscope.parsing.weights.reader import Reading, WeightReader

_PADDING = 15  # writers align buffers


class TfLite(WeightReader):
    absent = "the file holds no values for it: it is state, or lies in an external buffer, which is not read"
    trusts_offsets = True

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        type, offset, length = value.type, weight.offset, weight.length
        if weight.record and weight.record.is_sparse:
            raise ReadError("the values of sparse TFLite tensors are not read")
        if type.dtype == "string" and offset and length:
            return type, lambda: _strings(b"".join(self.files.blocks(offset, length)))
        return type, self.raw(type, weight, _PADDING)

    def home(self, value: Value) -> bytes | None:
        weight = value.data or Weight()
        if weight.record and weight.offset is None and not weight.record.is_sparse:
            return b"" if weight.record.is_variable else None  # state starts as zeros
        return self.own_digest

    def scaling(self, value: Value, shape: tuple[int, ...]) -> Scaling | str | None:
        stated = value.data and value.data.record and value.data.record.quantization
        if value.data and value.data.record and value.data.record.block_size:
            return "it is quantized in blocks, whose scales are not read"
        if not stated or "int" not in (value.type.dtype or ""):
            return None
        # A depthwise convolution's bias may name the axis of its filter.
        axis = 0 if len(shape) == 1 else stated.axis
        return scalings.along(shape, np.array(stated.scales, np.float32), np.array(stated.zero_points), axis)


def _strings(raw: bytes) -> elements.Arrays:
    """A count, the offset of each string and of the end, and then the strings."""
    count = int.from_bytes(raw[:4], "little")
    if 4 * (count + 2) > len(raw):
        raise ReadError("its list of strings is damaged")
    offsets = np.frombuffer(raw, "<u4", count + 1, 4).tolist()
    if offsets != sorted(offsets) or offsets[-1] > len(raw):
        raise ReadError("its list of strings is damaged")
    return elements.from_list([raw[start:end] for start, end in pairwise(offsets)], object)
