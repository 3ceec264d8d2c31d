"""TOSA's constants: bytes in the binary form, and a list of bytes in JSON."""

from collections.abc import Iterator

import numpy as np

from opscope.formats.tosa.attributes import as_bytes
from opscope.ir import ReadError, TensorType, Value, Weight
from opscope.ir.stored import CHUNK, NoValues
from opscope.parsing import values
from opscope.parsing.weights import elements
from opscope.parsing.weights.reader import Reading, WeightReader

_PADDING = 7  # to a whole number of 64-bit words
_INT48_BYTES = 6


class Tosa(WeightReader):
    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        type, length = value.type, weight.length or len(weight.record or ())
        count = elements.count_of(type)
        if count and not length:
            raise NoValues(self.absent)
        if type.dtype == "int48":
            octets = TensorType("uint8", (count * _INT48_BYTES,))
            reading = self._reading(octets, weight, length)
            return TensorType("int64", type.shape), lambda: _int48(reading())
        if type.dtype == "bfloat16" and length == 4 * count and self._is_before_one:
            return type, self._reading(TensorType("float32", type.shape), weight, length)
        return type, self._reading(type, weight, length)

    def home(self, value: Value) -> bytes | None:
        if value.producer < 0 or (value.data and (value.data.length or value.data.record)):
            return self.own_digest
        return b"" if self.model.nodes[value.producer].kind == "weight" else None  # a variable starts unset

    @property
    def _is_before_one(self) -> bool:
        return self.model.metadata.get("TOSA version", "0.").startswith("0.")

    def _reading(self, type: TensorType, weight: Weight, length: int) -> Reading:
        size = elements.size_of(type)
        if not size <= length <= size + _PADDING:
            raise ReadError(f"it holds {length:,} bytes, which do not fit {values.type_text(type)}")
        return lambda: elements.from_bytes(self._blocks(weight, size), type.dtype)

    def _blocks(self, weight: Weight, size: int) -> Iterator[bytes]:
        if weight.offset is not None:
            yield from self.files.blocks(weight.offset, size)
            return
        for start in range(0, size, CHUNK):
            block = as_bytes(weight.record[start : min(start + CHUNK, size)])
            if block is None:
                raise ReadError("its data is not a list of bytes")
            yield block


def _int48(octets: elements.Arrays) -> elements.Arrays:
    for block in elements.in_units(elements.as_bytes(octets, np.uint8), _INT48_BYTES):
        rows = np.frombuffer(block, np.uint8).reshape(-1, _INT48_BYTES)
        yield np.pad(rows, ((0, 0), (2, 0))).view("<i8").ravel() >> 16  # the shift extends the sign
