"""Declared types, and stored tensors."""

from msgspec.structs import replace

from opscope.formats.ort.schema import Dimension, SparseTensor, Tensor, TypeInfo
from opscope.ir import UNKNOWN, Dim, Json, TensorType, Value, Weight
from opscope.operators.onnx.dtypes import DTYPES
from opscope.parsing import stored, values
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.flat_tables import Table


def declared(assembly: Assembly, info: Table | None, depth: int = 0) -> TensorType:
    assembly.check_nesting(depth)
    if info is None or (held := info.table(TypeInfo.VALUE)) is None:
        return UNKNOWN
    match info.number(TypeInfo.TAG, "B"):
        case TypeInfo.TENSOR:
            shape = held.table(1)
            sizes = tuple(map(_size, shape.tables(0))) if shape else None
            return TensorType(DTYPES.get(held.number(0, "i")), sizes)
        case TypeInfo.SEQUENCE:
            member = values.type_text(declared(assembly, held.table(0), depth + 1))
            return TensorType(container=f"sequence<{member}>")
        case TypeInfo.MAP:
            member = values.type_text(declared(assembly, held.table(1), depth + 1))
            return TensorType(container=f"map<{DTYPES.get(held.number(0, 'i'), '?')},{member}>")
    return UNKNOWN


def _size(dimension: Table) -> Dim:
    if (value := dimension.table(0)) is None:
        return None
    kind = value.number(Dimension.KIND, "b")
    if kind == Dimension.SIZE:
        size: int = value.number(Dimension.SIZE, "q")
        return size if size >= 0 else None
    symbol = value.string(Dimension.SYMBOL) if kind == Dimension.SYMBOL else ""
    return None if symbol in ("", "?") else symbol


def _stored_type(tensor: Table, sizes: list[int]) -> TensorType:
    shape = tuple(size if size >= 0 else None for size in sizes)
    return TensorType(DTYPES.get(tensor.number(Tensor.DTYPE, "i")), shape)


def dense(assembly: Assembly, tensor: Table, node: int) -> tuple[Value, list[Json] | None]:
    """With its elements, if they are few."""
    name, type = tensor.string(Tensor.NAME), _stored_type(tensor, tensor.numbers(Tensor.DIMS, "q"))
    count, elements = values.decoded_count(type), None
    if type.dtype == "string":
        strings = [each.encode() for each in tensor.strings(Tensor.STRINGS)]
        elements = None if count is None else [values.text(each) for each in strings]
        weight = replace(values.weight(type, elements), stored_bytes=sum(map(len, strings)))
        return Value(name, type, stored.recorded(weight, assembly.source, strings)), elements
    offset, length = tensor.span(Tensor.RAW)
    if values.stored_bytes(type) not in (None, length):
        message = f"{quoted(name)} holds {length:,} bytes, which do not fit {values.type_text(type)}."
        assembly.report("weight-size", "error", message, node)
        return Value(name, type, Weight()), None
    if count is not None and length <= stored.MAX_SMALL_BYTES * 2:
        elements = values.decode(type.dtype, tensor.bytes(Tensor.RAW), count)
    small = values.weight(type, elements)
    return Value(name, type, replace(small, offset=offset, length=length) if length else small), elements


def sparse(assembly: Assembly, tensor: Table, node: int) -> Value:
    listed, indices = tensor.table(SparseTensor.VALUES), tensor.table(SparseTensor.INDICES)
    if listed is None or indices is None:
        return Value("", data=Weight())
    parts = dense(assembly, listed, node)[0], dense(assembly, indices, node)[0]
    weight = Weight(stored_bytes=sum(values.stored_bytes(part.type) or 0 for part in parts))
    type = _stored_type(listed, tensor.numbers(SparseTensor.DIMS, "q"))
    return Value(parts[0].name, type, stored.recorded(weight, assembly.source, parts))
