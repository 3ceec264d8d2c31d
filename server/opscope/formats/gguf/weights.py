"""GGUF's stored values. Those of a quantized tensor are the real numbers that its blocks stand for."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from opscope.formats.gguf import blocks
from opscope.ir import ReadError, TensorType, Value, Weight, dtypes
from opscope.ir.stored import CHUNK, Array
from opscope.parsing.weights import elements
from opscope.parsing.weights.files import digest_of
from opscope.parsing.weights.reader import Reading, WeightReader


class Gguf(WeightReader):
    trusts_offsets = True

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        type = value.type
        if weight.record:
            return type, self._big_endian(type, weight)
        if not type.dtype or not dtypes.is_in_blocks(type.dtype) or weight.offset is None:
            return type, self.raw(type, weight)
        decode = blocks.decoder(type.dtype)

        def reading() -> elements.Arrays:
            for rows in self._rows(type, weight):
                with np.errstate(all="ignore"):  # a scale may be NaN or infinite
                    values = decode(rows)
                yield values.ravel()

        return type, reading

    def without_nans(self, values: Iterable[Value]) -> set[Value]:
        """Looking only at a block's scales is many times quicker than decoding it."""
        values = list(values)
        clean = super().without_nans(value for value in values if not dtypes.is_in_blocks(value.type.dtype))
        for value in values:
            if value.data and value.data.offset and (place := blocks.SCALES.get(value.type.dtype or "")):
                scales = (rows[:, place].copy().view("<f2") for rows in self._rows(value.type, value.data))
                with suppress(ReadError):  # reading it in full will say why
                    clean.update([value] if all(np.isfinite(each).all() for each in scales) else [])
        return clean

    def home(self, value: Value) -> bytes | None:
        weight = value.data
        if weight is None or weight.offset is None or weight.length is None:
            return None
        return digest_of(self.files.blocks(weight.offset, weight.length, weight.file))

    def _rows(self, type: TensorType, weight: Weight) -> Iterator[Array]:
        """The bytes of each block, for at most a chunk of values at a time."""
        block = dtypes.block(type.dtype)
        assert block and weight.offset is not None and weight.length is not None
        size, step = block.bits // 8, CHUNK // block.elements
        for raw in elements.in_units(self.files.blocks(weight.offset, weight.length, weight.file), size):
            rows = np.frombuffer(raw, np.uint8).reshape(-1, size)
            yield from (rows[start : start + step] for start in range(0, len(rows), step))

    def _big_endian(self, type: TensorType, weight: Weight) -> Reading:
        if dtypes.is_in_blocks(type.dtype):
            raise ReadError("quantized values in a big-endian file are not read")
        width, length = elements.scalar(type.dtype).itemsize, elements.size_of(type)

        def reading() -> elements.Arrays:
            stored = elements.from_bytes(
                self.files.blocks(weight.record.offset, length, weight.file), f"uint{8 * width}"
            )
            return (array.byteswap().view(elements.scalar(type.dtype)) for array in stored)

        return reading
