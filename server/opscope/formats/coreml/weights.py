"""Core ML's stored values. A compressed tensor gives the numbers that the network computes with."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from opscope.formats.coreml import compression
from opscope.formats.coreml.constants import Constant
from opscope.formats.coreml.layer_weights import Record
from opscope.ir import ReadError, TensorType, Value, Weight, dtypes
from opscope.ir.stored import Array
from opscope.parsing.weights import elements
from opscope.parsing.weights.listed import Listed
from opscope.parsing.weights.reader import Reading, WeightReader


class CoreMl(WeightReader):
    absent = "the weight file that holds its values is absent, or is not this model's"

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        return value.type, self._reading(value.type, weight)

    def _reading(self, type: TensorType, weight: Weight) -> Reading:
        record = weight.record
        if isinstance(record, Record) and weight.offset is None:
            return lambda: self._of_layer(type, record)
        if isinstance(record, Constant):
            parts = {
                name: compression.Part(part.type, self._reading(part.type, part.weight))
                for name, part in record.parts.items()
            }
            return lambda: compression.decompressed(record.op, parts, type, record.port)
        if isinstance(record, list):
            return lambda: elements.from_list(record, object)
        if dtypes.is_integer(type.dtype) and (width := dtypes.bits(type.dtype) or 8) < 8:
            count = elements.count_of(type)
            packed = self.raw(TensorType("uint8", (math.ceil(count * width / 8),)), weight)
            return lambda: _signed(compression.codes(map(bytes, packed()), width, count), type, width)
        return self.raw(type, weight)

    def _of_layer(self, type: TensorType, record: Record) -> elements.Arrays:
        listed = Listed(self.files, record.proto, record.field)
        if record.field == "floatValue":
            return listed.numbers()
        if type.dtype != "float32":
            return elements.from_bytes(listed.blocks(), type.dtype)
        quantization = record.proto.quantization
        if record.field == "int8RawValue":
            codes = elements.from_bytes(listed.blocks(), "int8")
        else:
            codes = compression.codes(
                listed.blocks(), quantization.numberOfBits, elements.count_of(type), "big"
            )
        if table := quantization.lookupTableQuantization.floatValue:
            return compression.looked_up(codes, np.array(table, np.float32))
        shape = elements.shape_of(type)
        linear = quantization.linearQuantization
        scales, biases = (_along(shape, record.axis, each) for each in (linear.scale, linear.bias or [0]))
        return (
            (chunk * compression.spread(scales, shape, at) + compression.spread(biases, shape, at)).astype(
                np.float32
            )
            for at, chunk in compression.placed(codes)
        )


def _along(shape: tuple[int, ...], axis: int, numbers: Iterable[float]) -> Array:
    """One number for the tensor, or one for each channel."""
    found = np.array(list(numbers), np.float64)
    if len(found) != 1 and (len(found),) != shape[axis : axis + 1]:
        raise ReadError(f"its {len(found):,} scales or offsets do not fit its channels")
    return found.reshape([len(found) if at == axis else 1 for at in range(len(shape))])


def _signed(codes: elements.Arrays, type: TensorType, width: int) -> Iterator[Array]:
    if (type.dtype or "").startswith("u"):
        return codes
    return ((chunk << 8 - width).view(np.int8) >> 8 - width for chunk in codes)
