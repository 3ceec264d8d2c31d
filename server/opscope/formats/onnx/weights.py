"""ONNX tensors: raw, in typed fields, sparse, external, or as a Constant's list."""

from typing import Any

from google.protobuf.message import Message

from opscope.formats.common.onnx.weights import OnnxWeights
from opscope.formats.onnx.tensors import TYPED_FIELDS
from opscope.ir import ReadError, TensorType, Value, Weight
from opscope.ir.stored import NoValues
from opscope.parsing.assembly import quoted
from opscope.parsing.weights import elements
from opscope.parsing.weights.listed import Listed
from opscope.parsing.weights.reader import Reading, held


class Onnx(OnnxWeights):
    trusts_offsets = True

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        type, record = value.type, weight.record
        if weight.offset is not None or record is None:
            return type, self.raw(type, weight)
        if isinstance(record, Message):
            return type, self._tensor(type, record)
        if isinstance(record, tuple):
            return type, lambda: self._sparse(type, *record)
        return type, lambda: elements.from_list(record, elements.scalar(type.dtype))

    def _tensor(self, type: TensorType, tensor: Any) -> Reading:
        if tensor.data_location:
            location = {entry.key: entry.value for entry in tensor.external_data}.get("location", "")
            if self.files.beside(location):
                raise ReadError(f"{quoted(location)} does not hold the bytes that the model names")
            raise NoValues(f"its values are in {quoted(location)}, which is not with the model")
        if tensor.raw_data:
            return held(type, tensor.raw_data)
        if tensor.skipped_offset and not Listed(self.files, tensor, "raw_data").is_empty():
            elements.check_size(type, tensor.skipped_length)
        if type.dtype == "string":
            return Listed(self.files, tensor, "string_data").strings
        name = TYPED_FIELDS.get(type.dtype or "", "int32_data")
        numbers, width = Listed(self.files, tensor, name).numbers, elements.bits(type.dtype)
        # Each integer holds the bits of one element, or a byte of 2-bit or 4-bit ones.
        unit = {"float_data": "<f4", "double_data": "<f8"}.get(name, f"<u{max(width // 8, 1)}")
        return lambda: elements.from_bytes(elements.as_bytes(numbers(), unit), type.dtype, packed=width != 6)
