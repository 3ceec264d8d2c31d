"""Initializers and the tensors of Constant operators: their type, preview and place in the file."""

from typing import Any, NamedTuple

from opscope.ir import TensorType, Value, Weight
from opscope.readers import values
from opscope.readers.assembly import Assembly, quoted
from opscope.readers.external import ExternalData
from opscope.readers.onnx import tensors


class _Layout(NamedTuple):
    type: TensorType
    size: int | None  # of its raw data
    previews: dict[bytes, str | None] | None  # by raw data, since axes and shapes repeat; None if too long


class Constants:
    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._external = ExternalData(assembly)
        self._layouts: dict[tuple[int, ...], _Layout] = {}

    def value(self, name: str, tensor: Any) -> Value:
        key = (tensor.data_type, *tensor.dims[:])
        layout = self._layouts.get(key)
        if layout is None:
            type = tensors.tensor_type(key[0], key[1:])
            previews: dict[bytes, str | None] | None = {} if values.worth_previewing(type) else None
            layout = self._layouts[key] = _Layout(type, values.stored_bytes(type), previews)
        type, size, previews = layout
        if tensor.data_location:
            return Value(name, type, self._locate(tensor, size))
        preview = None
        if previews is not None:
            raw = tensor.raw_data
            if not raw or raw not in previews:
                previews[raw] = values.preview(type, tensors.elements(tensor, type))
            preview = previews[raw]
        if offset := tensor.skipped_offset:
            length = tensor.skipped_length
            if size in (None, length):
                return Value(name, type, Weight(preview, offset, length))
            message = f"{quoted(name)} holds {length:,} bytes, which do not fit {values.type_text(type)}."
            self._assembly.report("weight-size", "error", message)
        return Value(name, type, Weight(preview))

    def _locate(self, tensor: Any, size: int | None) -> Weight:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        offset = _count(entries.get("offset") or "0")
        length = _count(entries["length"]) if entries.get("length") else None
        return self._external.locate(entries.get("location", ""), offset, length, size)

    def report(self) -> None:
        self._external.report()


def _count(text: str) -> int:
    """Anything but a count is -1, which no file holds."""
    return int(text) if text.isdecimal() and len(text) < 20 else -1
