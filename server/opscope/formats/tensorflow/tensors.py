"""TensorFlow's types, constant tensors and attribute values."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from opscope.ir import Dim, Json, TensorType, Weight
from opscope.parsing import values
from opscope.parsing.wire import KEPT_BYTES

_DTYPE_NAMES = """float32 float64 int32 uint8 int16 int8 string complex64 int64 bool qint8 quint8 qint32
    bfloat16 qint16 quint16 uint16 complex128 float16 resource variant uint32 uint64 float8_e5m2 float8_e4m3fn
    float8_e4m3fnuz float8_e4m3b11fnuz float8_e5m2fnuz int4 uint4 int2 uint2 float4_e2m1fn"""
_DTYPES = dict(enumerate(_DTYPE_NAMES.split(), start=1))
_REFERENCE = 100
_UNPACKED = ("int4", "uint4", "int2", "uint2", "float4_e2m1fn")  # each takes a whole byte here
TYPED_FIELDS = {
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
    count = values.decoded_count(type)
    if count is None or type.dtype in (None, "resource", "variant") or tensor.skipped_length > KEPT_BYTES:
        return None
    name = str(type.dtype).removeprefix("q")
    if raw := tensor.tensor_content or tensor.float8_val:
        if name in _UNPACKED and len(raw) == count:
            return [item for byte in raw for item in values.decode(name, bytes([byte]), 1) or ()]
        found = values.decode(name, raw, count if tensor.tensor_content else min(len(raw), count))
        return _filled(found, count)
    if name not in TYPED_FIELDS and "int" not in name:
        return None
    parts = 2 if name.startswith("complex") else 1
    stored = getattr(tensor, TYPED_FIELDS.get(name, "int_val"))[: count * parts]
    if name == "string":
        found = (
            None
            if any(len(item) > KEPT_BYTES for item in stored)
            else list(map(values.text, stored or [b""]))
        )
    elif TYPED_FIELDS.get(name) == "half_val":
        found = values.from_bits(name, stored or [0], len(stored) or 1)
    else:
        found = values.numbers(name, stored or [0.0 if "int" not in name else 0] * parts)
    return _filled(found, count)


def _filled(found: list[Json] | None, count: int) -> list[Json] | None:
    """The last value fills the rest of a tensor."""
    return (found + found[-1:] * count)[:count] if found else None


def weight(tensor: Any, type: TensorType) -> Weight:
    small = values.weight(type, _elements(tensor, type) if values.worth_decoding(type) else None)
    # A short list holds only the first values, and strings have an encoding of their own.
    if tensor.skipped_offset and tensor.skipped_length == values.stored_bytes(type):
        return replace(small, offset=tensor.skipped_offset, length=tensor.skipped_length)
    return small


def tensor_value(tensor: Any) -> Json:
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
    "tensor": tensor_value,
    "func": lambda function: values.text(function.name),
    "placeholder": lambda name: f"${values.text(name)}",
}


def attribute_value(proto: Any) -> Json:
    kind = proto.WhichOneof("value")
    if kind == "list":
        lists = proto.list.ListFields()
        return [item for field, items in lists for item in values.items(items, _CONVERTERS[field.name])]
    return _CONVERTERS[kind](getattr(proto, kind)) if kind else None
