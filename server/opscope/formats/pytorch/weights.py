"""The values of pickled tensors, which lie beside the pickle as raw bytes."""

import numpy as np

from opscope.formats.pytorch.views import View
from opscope.ir import ReadError, TensorType, Value, Weight
from opscope.ir.stored import Array, NoValues, Scaling
from opscope.parsing.weights import elements, scalings, strided
from opscope.parsing.weights.files import Files
from opscope.parsing.weights.reader import Reading, WeightReader


def reading(files: Files, view: View, location: str | None = None) -> Reading:
    """`view` is a `Weight.record`, and `location` its file, unless that is the model's own."""
    storage = view.storage
    if view.unread or storage is None:
        raise NoValues(view.unread)
    if not view.is_whole:
        raise ReadError("the file lacks some or all of its bytes")
    if location and storage.offset is None:
        raise ReadError("the values of a checkpoint that was compressed afterwards are read only on its own")

    def read() -> elements.Arrays:
        is_compressed = storage.offset is None
        with files.member(storage.member or "") if is_compressed else files.open(location) as file:
            yield from strided.read(files, file, (storage.offset or 0) + view.start, view.type, view.strides)

    return read


class PyTorch(WeightReader):
    trusts_offsets = True

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        if weight.offset is None and isinstance(weight.record, View):
            return value.type, reading(self.files, weight.record)
        return super().find(value, weight)

    def scaling(self, value: Value, shape: tuple[int, ...]) -> Scaling | str | None:
        view = value.data.record if value.data else None
        if not isinstance(view, View) or view.quantization is None:
            return None
        scales, zero_points, axis = view.quantization
        return scalings.along(shape, self._numbers(scales), self._numbers(zero_points), axis)

    def home(self, value: Value) -> bytes | None:
        view = value.data.record if value.data else None
        is_in_file = isinstance(view, View) and (view.storage or view.stored_bytes is not None)
        return self.own_digest if is_in_file else None

    def _numbers(self, given: float | View) -> Array:
        if isinstance(given, View):
            return elements.whole(reading(self.files, given)(), given.type)
        return np.array([given])
