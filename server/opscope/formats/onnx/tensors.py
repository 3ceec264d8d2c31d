"""ONNX's types and constant tensors."""

from collections.abc import Sequence
from typing import Any

from opscope.ir import UNKNOWN, Dim, Json, TensorType
from opscope.operators.onnx.dtypes import DTYPES
from opscope.parsing import values
from opscope.parsing.wire import KEPT_BYTES

TYPED_FIELDS = {
    "float32": "float_data",
    "complex64": "float_data",
    "float64": "double_data",
    "complex128": "double_data",
    "int64": "int64_data",
    "uint32": "uint64_data",
    "uint64": "uint64_data",
}


def value_type(proto: Any) -> TensorType:
    match proto.WhichOneof("value"):
        case "tensor_type":
            return _shaped(proto.tensor_type)
        case "sparse_tensor_type":
            container = f"sparse<{values.type_text(_shaped(proto.sparse_tensor_type))}>"
        case "sequence_type":
            container = f"sequence<{type_text(proto.sequence_type.elem_type)}>"
        case "optional_type":
            container = f"optional<{type_text(proto.optional_type.elem_type)}>"
        case "map_type":
            container = (
                f"map<{DTYPES.get(proto.map_type.key_type, '?')},{type_text(proto.map_type.value_type)}>"
            )
        case "opaque_type":
            container = (
                f"opaque<{'.'.join(filter(None, (proto.opaque_type.domain, proto.opaque_type.name)))}>"
            )
        case _:
            return UNKNOWN
    return TensorType(container=container)


def type_text(proto: Any) -> str:
    return values.type_text(value_type(proto))


def _shaped(proto: Any) -> TensorType:
    shape = tuple(map(_dimension, proto.shape.dim)) if proto.HasField("shape") else None
    return TensorType(DTYPES.get(proto.elem_type), shape)


def _dimension(proto: Any) -> Dim:
    if proto.HasField("dim_value"):
        return proto.dim_value if proto.dim_value >= 0 else None  # some exporters write -1
    return proto.dim_param if proto.dim_param not in ("", "?") else None


def tensor_type(data_type: int, dims: Sequence[int]) -> TensorType:
    return TensorType(DTYPES.get(data_type), tuple(size if size >= 0 else None for size in dims))


def sparse_type(sparse: Any) -> TensorType:
    return tensor_type(sparse.values.data_type, sparse.dims[:])


def elements(tensor: Any, type: TensorType) -> list[Json] | None:
    """The values of a small tensor whose data is in the message."""
    count = values.decoded_count(type)
    dtype = type.dtype
    if count is None or dtype is None or tensor.skipped_length > KEPT_BYTES:
        return None
    if raw := tensor.raw_data:
        return values.decode(dtype, raw, count)
    if dtype == "string":
        strings = tensor.string_data[: count + 1]
        return None if any(len(item) > KEPT_BYTES for item in strings) else list(map(values.text, strings))
    stored = getattr(tensor, TYPED_FIELDS.get(dtype, "int32_data"))[: 2 * count + 1]
    if dtype in TYPED_FIELDS or (dtype in values.STRUCT_CODES and dtype != "float16"):
        return values.numbers(dtype, stored)
    return values.from_bits(dtype, stored, count)
