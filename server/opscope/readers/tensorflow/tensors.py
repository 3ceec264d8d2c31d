"""TensorFlow's types, constant tensors and attribute values."""

import math
import struct
from collections.abc import Callable
from typing import Any

from opscope.ir import Dim, Json, TensorType, Weight
from opscope.readers import values
from opscope.readers.wire import KEPT_BYTES

_DTYPE_NAMES = """float32 float64 int32 uint8 int16 int8 string complex64 int64 bool qint8 quint8 qint32
    bfloat16 qint16 quint16 uint16 complex128 float16 resource variant uint32 uint64 float8_e5m2 float8_e4m3fn
    float8_e4m3fnuz float8_e4m3b11fnuz float8_e5m2fnuz int4 uint4 int2 uint2 float4_e2m1fn"""
_DTYPES = dict(enumerate(_DTYPE_NAMES.split(), start=1))
_REFERENCE = 100
_TYPED_FIELDS = {
    "float32": "float_val",
    "float64": "double_val",
    "float16": "half_val",
    "bfloat16": "half_val",
    "complex64": "scomplex_val",
    "complex128": "dcomplex_val",
    "string": "string_val",
    "bool": "bool_val",
    "int64": "int64_val",
    "uint32": "uint32_val",
    "uint64": "uint64_val",
}


def dtype(number: int) -> str | None:
    return _DTYPES.get(number - _REFERENCE if number > _REFERENCE else number)


def shape(proto: Any) -> tuple[Dim, ...] | None:
    if proto.unknown_rank:
        return None
    return tuple([size if (size := dim.size) >= 0 else None for dim in proto.dim])


def tensor_type(tensor: Any) -> TensorType:
    return TensorType(dtype(tensor.dtype), shape(tensor.tensor_shape))


def _elements(tensor: Any, type: TensorType) -> list[Json] | None:
    count = values.small_count(type.shape)
    if count is None or type.dtype in (None, "resource", "variant") or tensor.skipped_length:
        return None
    name = str(type.dtype).removeprefix("q")
    if raw := tensor.tensor_content or tensor.float8_val:
        return values.decode(name, raw, count)
    if name not in _TYPED_FIELDS and "int" not in name:
        return None
    parts = 2 if name.startswith("complex") else 1
    stored = getattr(tensor, _TYPED_FIELDS.get(name, "int_val"))[: count * parts]
    found: list[Json] | None
    if name == "string":
        found = (
            None
            if any(len(item) > KEPT_BYTES for item in stored)
            else list(map(values.text, stored or [b""]))
        )
    elif _TYPED_FIELDS.get(name) == "half_val":
        found = values.from_bits(name, stored or [0], len(stored) or 1)
    else:
        found = values.numbers(name, stored or [0.0 if "int" not in name else 0] * parts)
    # The last value fills the rest of the tensor, and with none it is all zeros.
    return (found + found[-1:] * count)[:count] if found else None


def weight(tensor: Any, type: TensorType) -> Weight:
    if not tensor.skipped_offset:
        return Weight(
            values.preview(type, _elements(tensor, type)) if values.worth_previewing(type) else None
        )
    if (code := values.STRUCT_CODES.get(type.dtype or "")) and type.shape is not None:
        sizes = [size if isinstance(size, int) else 0 for size in type.shape[:64]]
        if math.prod(sizes) * struct.calcsize(f"<{code}") != tensor.skipped_length:
            return Weight()  # only its first values are stored
    return Weight(None, tensor.skipped_offset, tensor.skipped_length)


def _tensor_value(tensor: Any) -> Json:
    type = tensor_type(tensor)
    return values.tensor(type, _elements(tensor, type))


def _shape_value(proto: Any) -> Json:
    return values.plain(shape(proto))


_CONVERTERS: dict[str, Callable[[Any], Json]] = {
    "s": values.text,
    "i": values.integer,
    "f": values.float32,
    "b": bool,
    "type": lambda number: dtype(number) or "unknown",
    "shape": _shape_value,
    "tensor": _tensor_value,
    "func": lambda function: values.text(function.name),
    "placeholder": lambda name: f"${values.text(name)}",
}


def attribute_value(proto: Any) -> Json:
    kind = proto.WhichOneof("value")
    if kind == "list":
        lists = proto.list.ListFields()
        return [item for field, items in lists for item in values.items(items, _CONVERTERS[field.name])]
    return _CONVERTERS[kind](getattr(proto, kind)) if kind else None
