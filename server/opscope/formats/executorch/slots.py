"""A method's table of values, which its instructions refer to by position."""

from typing import NamedTuple

from opscope.ir import Json, TensorType
from opscope.parsing import values
from opscope.parsing.flat_tables import Table

DTYPES = {
    **dict(enumerate(("uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"))),
    **dict(enumerate(("bool", "qint8", "quint8", "qint32", "bfloat16"), 11)),
    **dict(enumerate(("float8_e5m2", "float8_e4m3fn", "float8_e5m2fnuz", "float8_e4m3fnuz"), 23)),
    **dict(enumerate(("uint16", "uint32", "uint64"), 27)),
}
_INT, _BOOL, _DOUBLE, _TENSOR, _STRING, _INTS, _DOUBLES, _BOOLS, _TENSORS, _OPTIONAL_TENSORS = range(2, 12)
_DTYPE, _, _SIZES, _ORDER, _, _BUFFER, _ALLOCATION, _, _DYNAMISM, _EXTRA = range(10)
_BOUNDED, _UNBOUNDED = 1, 2


class Tensor(NamedTuple):
    type: TensorType
    name: str
    buffer: int  # above 0 if it is stored
    place: tuple[int, ...] | None  # in the planned memory
    order: tuple[int, ...] | None  # of its axes in memory, if that is not their own
    is_external: bool
    state_group: int
    is_bounded: bool  # its sizes are the largest that it may have

    @property
    def is_stored(self) -> bool:
        return bool(self.buffer) or self.is_external


class Literal(NamedTuple):
    value: Json
    type: TensorType = TensorType()  # of a number, which an instruction may overwrite


class Members(NamedTuple):
    """A list of other slots. Among tensors, -1 is an omitted one."""

    slots: list[int]
    are_tensors: bool


Slot = Tensor | Literal | Members


def slot(entry: Table) -> Slot:
    tag, table = entry.number(0, "B"), entry.table(1)
    if table is None:
        return Literal(None)
    if tag == _TENSOR:
        return _tensor(table)
    if tag in (_INTS, _TENSORS, _OPTIONAL_TENSORS):
        return Members(table.numbers(0, "q" if tag == _INTS else "i"), tag != _INTS)
    if tag == _INT:
        return Literal(values.integer(table.number(0, "q")), TensorType("int64", ()))
    if tag == _BOOL:
        return Literal(table.number(0, "?", False), TensorType("bool", ()))
    if tag == _DOUBLE:
        return Literal(values.float64(table.number(0, "d", 0.0)), TensorType("float64", ()))
    if tag in (_DOUBLES, _BOOLS):
        return Literal(values.plain(table.numbers(0, "d" if tag == _DOUBLES else "?")))
    return Literal(values.text(table.string(0)) if tag == _STRING else None)


def _tensor(table: Table) -> Tensor:
    dynamism, allocation, extra = table.number(_DYNAMISM, "b"), table.table(_ALLOCATION), table.table(_EXTRA)
    shape = tuple(None if size < 0 or dynamism == _UNBOUNDED else size for size in table.numbers(_SIZES, "i"))
    order = table.numbers(_ORDER, "B")
    return Tensor(
        TensorType(DTYPES.get(table.number(_DTYPE, "b")), shape),
        extra.string(1) if extra else "",
        table.number(_BUFFER, "I"),
        tuple(allocation.number(field, "I") for field in range(3)) if allocation else None,
        None if order == sorted(order) else tuple(order),
        bool(extra and extra.number(2, "b")),
        extra.number(0, "Q") if extra else 0,
        dynamism == _BOUNDED,
    )
