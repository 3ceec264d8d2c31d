"""MindIR's types. That of a result is written as an attribute."""

from typing import Any

from opscope.formats.common.anf import shape_of, tuple_of
from opscope.ir import UNKNOWN, TensorType

_NAMES = """float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64
    complex128 bfloat16 float64 qint4x2"""
DTYPES = dict(enumerate(_NAMES.split(), 1))  # attributes number their scalars alike, up to bfloat16
BOOL, UINT64, LAST_SCALAR, TUPLE, LIST, DICT = 9, 13, 16, 20, 21, 22
MONADS = {23: "U", 24: "IO"}  # tokens that put side effects in order
_CONTAINERS = {
    **dict.fromkeys(MONADS, "state"),
    **dict.fromkeys(range(26, 30), "function"),
    DICT: "dict",
    30: "sparse CSR",
    31: "sparse COO",
    32: "sparse rows",
    37: "map",
}


def of_tensor(tensor: Any) -> TensorType:
    return TensorType(DTYPES.get(tensor.data_type), shape_of(tensor.dims[:]))


def of_result(attribute: Any) -> TensorType:
    if attribute.type in _CONTAINERS:
        return TensorType(container=_CONTAINERS[attribute.type])
    if attribute.type in (TUPLE, LIST):
        return tuple_of([of_result(element) for element in attribute.values])
    if "[" in attribute.ref_attr_name:  # early releases write `shape:Tuple[shape1,shape2,]`
        return tuple_of([of_tensor(tensor) for tensor in attribute.tensors])
    return of_tensor(attribute.tensors[0]) if attribute.tensors else UNKNOWN


def of_argument(info: Any) -> TensorType:
    if info.HasField("attr_info"):
        return of_result(info.attr_info)
    return of_tensor(info.tensor[0]) if info.tensor else UNKNOWN


def describes_result(attribute: Any) -> bool:
    form = attribute.ref_attr_name
    return bool(form.startswith("shape:") if form else attribute.name == "shape")
