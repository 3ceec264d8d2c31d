"""Initializers and the tensors of Constant operators: their type, preview and place in the file."""

import struct
from typing import Any, NamedTuple

from msgspec.structs import replace

from opscope.formats.onnx import tensors
from opscope.ir import TensorType, Value, Weight
from opscope.parsing import stored, values
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.external import ExternalData

_UNDESCRIBED = Weight()


class _Layout(NamedTuple):
    type: TensorType
    size: int | None  # of its raw data
    decoded: dict[bytes, Weight] | None  # by raw data, since axes and shapes repeat; None if too large


class Constants:
    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._for_values = assembly.source.for_values
        self._external = ExternalData(assembly)
        self._layouts: dict[tuple[int, ...], _Layout] = {}
        self._misfits: list[tuple[str, str]] = []  # names and messages, kept until the tensors have nodes

    def value(self, name: str, tensor: Any) -> Value:
        value = self._value(name, tensor)
        if self._for_values and value.data:
            value.data = self.recorded(value.data, tensor)
        return value

    def sparse(self, name: str, sparse: Any) -> Value:
        parts = (
            tensors.tensor_type(part.data_type, part.dims[:]) for part in (sparse.values, sparse.indices)
        )
        weight = Weight(stored_bytes=sum(values.stored_bytes(type) or 0 for type in parts))
        if self._for_values:
            weight = self.recorded(
                weight, (self.value(name, sparse.values), self.value(name, sparse.indices))
            )
        return Value(name, tensors.sparse_type(sparse), weight)

    def recorded(self, weight: Weight, record: Any) -> Weight:
        return stored.recorded(weight, self._assembly.source, record)

    def _value(self, name: str, tensor: Any) -> Value:
        key = (tensor.data_type, *tensor.dims[:])
        layout = self._layouts.get(key)
        if layout is None:
            type = tensors.tensor_type(key[0], key[1:])
            decoded: dict[bytes, Weight] | None = {} if values.worth_decoding(type) else None
            layout = self._layouts[key] = _Layout(type, values.stored_bytes(type), decoded)
        type, size, decoded = layout
        if tensor.data_location:
            return Value(name, type, self._locate(tensor, size))
        small = _UNDESCRIBED
        if decoded is not None:
            raw = tensor.raw_data
            if not raw or raw not in decoded:
                decoded[raw] = _decode(tensor, type, size)
            small = decoded[raw]
        if type.dtype == "string":
            small = replace(small, stored_bytes=sum(map(len, tensor.string_data)) + tensor.skipped_length)
        if offset := tensor.skipped_offset:
            length = tensor.skipped_length
            if size in (None, length):
                return Value(name, type, Weight(small.preview, offset, length, None, small.values))
            message = f"{quoted(name)} holds {length:,} bytes, which do not fit {values.type_text(type)}."
            self._misfits.append((name, message))
        return Value(name, type, small)

    def _locate(self, tensor: Any, size: int | None) -> Weight:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        offset = _count(entries.get("offset") or "0")
        length = _count(entries["length"]) if entries.get("length") else None
        return self._external.locate(entries.get("location", ""), offset, length, size)

    def report(self) -> None:
        self._external.report()
        nodes = self._assembly.model.nodes if self._misfits else []
        stored = {value.name: value.producer for node in nodes for value in node.outputs if value.data}
        for name, message in self._misfits:
            self._assembly.report("weight-size", "error", message, stored.get(name))


def _decode(tensor: Any, type: TensorType, size: int | None) -> Weight:
    raw = tensor.raw_data
    if type.dtype == "float32" and len(raw) == size and not values.worth_previewing(type):
        # Small biases are many, and finding their shortest digits would be the slowest step.
        return Weight(values=values.if_finite(struct.unpack(f"<{len(raw) // 4}f", raw)))
    return values.weight(type, tensors.elements(tensor, type))


def _count(text: str) -> int:
    """Anything but a count is -1, which no file holds."""
    return int(text) if text.isdecimal() and len(text) < 20 else -1
