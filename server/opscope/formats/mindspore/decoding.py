"""ANF types and values. The field that is filled counts, not the tag, because some files' tags are off."""

from collections.abc import Callable
from typing import Any

from opscope.formats.common.anf import setting, shape_of, tuple_of, weight_of
from opscope.ir import UNKNOWN, Json, TensorType, Weight
from opscope.parsing import stored, values
from opscope.parsing.source import Source

_NUMERIC = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
_DTYPES = dict(enumerate(_NUMERIC.split(), 1)) | {
    43: "complex64",
    44: "complex128",
    46: "bfloat16",
    48: "int4",
}
_FLOAT64, _STRING, _TUPLE, _LIST = 12, 13, 31, 32


def has_shifted_tag(type: Any) -> bool:
    """Whether a tensor is tagged as a string, the tag before its own."""
    return bool(type.data_type == _STRING and type.HasField("tensor_type"))


def type_of(type: Any, in_tuple: bool = False) -> TensorType:
    if type.HasField("tensor_type"):
        tensor = type.tensor_type
        sizes = [dimension.size for dimension in tensor.shape.dim]
        # The writer leaves out the shape of a scalar, and of every tensor in a tuple.
        return TensorType(_DTYPES.get(tensor.elem_type), None if in_tuple and not sizes else shape_of(sizes))
    if type.HasField("sequence_type"):
        return tuple_of([type_of(element, True) for element in type.sequence_type.elem_types])
    # The debugger's tags for side effects are the numbers of the complex types.
    return TensorType(_DTYPES[type.data_type], ()) if 0 < type.data_type <= _FLOAT64 else UNKNOWN


def _tensor_type(tensor: Any) -> TensorType:
    if tensor.HasField("data_type"):
        return TensorType(_DTYPES.get(tensor.data_type), shape_of(tensor.dims[:]))
    return TensorType(_DTYPES.get(tensor.debugger_data_type), shape_of(tensor.debugger_dims[:]))


def _tensor(tensor: Any) -> Json:
    type = _tensor_type(tensor)
    return values.tensor(type, stored.elements(type, tensor.raw_data or tensor.tensor_content))


def value_of(value: Any) -> Json:
    for field, content in value.ListFields():
        if field.name == "dict_val":
            return {entry.key: value_of(entry.value) for entry in content}
        if convert := _CONVERTERS.get(field.name.removesuffix("s")):
            return values.items(content, convert) if field.name.endswith("s") else convert(content)
    return [] if value.dtype in (_TUPLE, _LIST) else None


_CONVERTERS: dict[str, Callable[[Any], Json]] = {
    "bool_val": bool,
    "int_val": values.integer,
    "uint_val": values.integer,
    "float_val": values.float32,
    "double_val": values.float64,
    "str_val": values.text,
    "tensor_val": _tensor,
    "graph": lambda graph: values.text(graph.name),
    "value": value_of,
    "type_val": lambda type: type_of(type).dtype,
}


def constant(value: Any, source: Source) -> tuple[TensorType, Weight]:
    if value.HasField("tensor_val"):
        tensor = value.tensor_val
        type = _tensor_type(tensor)
        raw = tensor.raw_data or tensor.tensor_content
        return type, stored.recorded(weight_of(type, tensor, raw), source, raw)
    return setting(value_of(value), _DTYPES.get(value.dtype))
