"""Stored values, and what a compressed weight stands for: `(Convert(stored) - zero point) * scale`."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from opscope.formats.openvino.fields import NF4
from opscope.ir import Node, ReadError, TensorType, Value, Weight, dtypes
from opscope.ir.stored import Array, NoValues, Scaling
from opscope.parsing.weights import elements, scalings
from opscope.parsing.weights.files import digest_of
from opscope.parsing.weights.reader import Reading, WeightReader

# The sixteen quantiles of a normal distribution that QLoRA's NormalFloat picks from.
_NF4_LEVELS = """-1.0 -0.6961928009986877 -0.5250730514526367 -0.39491748809814453 -0.28444138169288635
    -0.18477343022823334 -0.09105003625154495 0.0 0.07958029955625534 0.16093020141124725 0.24611230194568634
    0.33791524171829224 0.44070982933044434 0.5626170039176941 0.7229568362236023 1.0"""
_UNREAD = ("uint3", "uint6", "string")


class OpenVino(WeightReader):
    absent = "the .bin file that holds its values is not with the model, or does not fit it"

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        dtype, shape = value.type.dtype, value.type.shape
        if dtype in _UNREAD and weight.length:
            raise ReadError(f"values of the type {dtype} are not read")
        if dtype == NF4:
            levels, codes = (
                np.array(_NF4_LEVELS.split(), np.float32),
                self.raw(TensorType("uint4", shape), weight),
            )
            return TensorType("float32", shape), lambda: _first(
                elements.count_of(value.type), (levels[part.view(np.uint8)] for part in codes())
            )
        if dtype == "uint1":  # packed from the highest bit
            packed = self.raw(TensorType("uint8", (weight.length or 1,)), weight)
            return TensorType("uint8", shape), lambda: _first(
                elements.count_of(value.type), map(np.unpackbits, packed())
            )
        return value.type, self.raw(value.type, weight)

    def home(self, value: Value) -> bytes | None:
        data = value.data
        if data is None or data.offset is None or data.length is None:
            return None
        return digest_of(self.files.blocks(data.offset, data.length, data.file))

    def scaling(self, value: Value, shape: tuple[int, ...]) -> Scaling | str | None:
        if not dtypes.is_quantized(value.type.dtype):
            return None
        casts = [node for node in self._readers[value] if node.op == "Convert"]
        try:
            return scalings.agreed([found for cast in casts for found in self._scalings(cast, shape)])
        except NoValues:
            return "its scales are computed at run time, or lie in a file that is absent"

    def _scalings(self, cast: Node, shape: tuple[int, ...]) -> Iterator[Scaling | str]:
        if "float" not in ((cast.outputs and cast.outputs[0].type.dtype) or ""):
            return
        for step, operand in self._after(cast):
            if step.op == "Multiply":
                yield _fitted(shape, self._whole(operand), np.zeros(()))
            elif step.op == "Subtract" and step.inputs[1] is operand:
                for product, scale in self._after(step):
                    if product.op == "Multiply":
                        yield _fitted(shape, self._whole(scale), self._whole(operand))

    def _after(self, node: Node) -> Iterator[tuple[Node, Value]]:
        """Each reader of its result that has one other operand, with that operand."""
        for result in node.outputs[:1]:
            for reader in self._readers[result]:
                others = [value for value in reader.inputs if value and value is not result]
                if len(others) == 1:
                    yield reader, others[0]

    def _whole(self, value: Value) -> Array:
        maker = self.model.nodes[value.producer] if value.producer >= 0 else None
        held = maker.inputs[0] if maker and maker.op == "Convert" and maker.inputs else value
        if held is None or held.data is None:
            raise NoValues("it is computed")
        type, reading = self.find(held, held.data)
        return elements.whole(reading(), type)

    @cached_property
    def _readers(self) -> dict[Value | None, list[Node]]:
        found = defaultdict(list)
        for node in self.model.nodes:
            for value in node.inputs:
                found[value].append(node)
        return found


def _first(count: int, parts: Iterator[Array]) -> elements.Arrays:
    """Without the padding of the last byte."""
    for part in parts:
        yield part[: max(count, 0)]
        count -= len(part)


def _fitted(shape: tuple[int, ...], scales: Array, zero_points: Array) -> Scaling | str:
    """Both are broadcast to the weight, whose groups have an axis of their own."""
    if not (np.isfinite(scales).all() and np.isfinite(zero_points).all()):
        return "some of its scales or zero points are NaN or infinite"
    try:
        listed = np.broadcast_shapes(scales.shape, zero_points.shape, (1,) * len(shape))
        fits = np.broadcast_shapes(listed, shape) == shape
    except ValueError:
        fits = False
    if not fits:
        return "its scales or zero points do not fit its shape"
    spans = tuple(max(size, 1) if count == 1 else 1 for size, count in zip(shape, listed, strict=True))
    axis = max((axis for axis, count in enumerate(listed) if count > 1), default=None)
    wide = scales.astype(np.promote_types(scales.dtype, np.float32))
    return Scaling(np.broadcast_to(wide, listed), np.broadcast_to(zero_points, listed), spans, axis)
