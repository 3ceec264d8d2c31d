"""An operator's arguments. Tensors are operands, and the others are attributes with ATen's names."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from opscope.operators.aten.names import plain_name
from opscope.operators.aten.signatures import DTYPES, OPERAND
from opscope.operators.shapes import NOTHING, UNKNOWN, Expr, Op, Rules, Shape, Size, Tensor, Unknown
from opscope.operators.shapes.tensors import either, scalar, vector

BY_NAME = Rules()  # by plain name
NONE = Tensor(container="optional")  # Python's None, and an optional input that is not given
_NOT_FINITE = ("Infinity", "-Infinity", "NaN")


def name_of(op: Op) -> str:
    return plain_name(op.type)


def _slot(written: Any) -> int | None:
    is_operand = isinstance(written, str) and written.startswith(OPERAND)
    return int(written.removeprefix(OPERAND)) if is_operand else None


def tensors(op: Op) -> list[Tensor]:
    """The operands before the computed numbers. One that is omitted is NONE."""
    written = (
        each for value in op.attributes.values() for each in (value if isinstance(value, list) else [value])
    )
    end = min((slot for each in written if (slot := _slot(each)) is not None), default=None)
    return [NONE if each is None else each for each in op.inputs[:end]]


def setting(op: Op, name: str, default: Any = None) -> Any:
    """With computed numbers put in. They may be formulas, or UNKNOWN."""
    found = _resolved(op, op.attributes.get(name))
    return default if found is None else found


def _resolved(op: Op, written: Any) -> Any:
    if isinstance(written, list):
        return [_resolved(op, each) for each in written]
    if (slot := _slot(written)) is None:
        is_large = isinstance(written, str) and written.removeprefix("-").isdecimal()
        return int(written) if is_large else written
    given = op[slot]
    if given.container:
        return None if given == NONE else UNKNOWN
    if given.shape:
        return list(given.sizes() if given.values is None else given.values)
    return given.values[0] if given.values else UNKNOWN


def size(op: Op, name: str, default: Size | None = None) -> Size:
    found = setting(op, name, default)
    if not isinstance(found, int | Expr):
        raise Unknown
    return found


def whole(op: Op, name: str, default: int | None = None) -> int:
    found = size(op, name, default)
    if not isinstance(found, int):
        raise Unknown
    return int(found)


def sizes(op: Op, name: str, default: Any = None, count: int | None = None) -> Shape:
    """With `count`, one size stands for that many."""
    found = setting(op, name, default)
    if found is UNKNOWN and count is None:  # not even their number is known
        raise Unknown
    listed = list(found) if isinstance(found, list | tuple) else [found]
    if not all(isinstance(each, int | Expr) for each in listed):
        raise Unknown
    return tuple(listed * count if count and len(listed) == 1 else listed)


def wholes(op: Op, name: str, default: Any = None, count: int | None = None) -> tuple[int, ...]:
    return vector(sizes(op, name, default, count)).ints()


def as_tensor(op: Op, name: str) -> Tensor:
    """A number or a list of numbers."""
    written = op.attributes.get(name)
    if (slot := _slot(written)) is not None:
        return op[slot]
    found = _resolved(op, written)
    if found is None:
        return NONE
    if found in _NOT_FINITE:
        return Tensor("float64", ())
    if isinstance(found, str):  # scripts ask whether a message is empty
        return Tensor("string", (len(found),))
    listed = found if isinstance(found, list) else [found]
    if not all(isinstance(each, int | float | Expr) for each in listed):
        return NOTHING
    kinds = set(map(type, listed))
    dtype = "float64" if float in kinds else "bool" if kinds == {bool} else "int64"
    numbers = [int(each) if isinstance(each, bool) else each for each in listed]
    return vector(numbers, dtype) if isinstance(found, list) else scalar(numbers[0], dtype)


def dtype_of(op: Op, default: str | None) -> str | None:
    found = setting(op, "dtype", default)
    if isinstance(found, int):
        return DTYPES[found] if 0 <= found < len(DTYPES) else None
    return found if isinstance(found, str) else None


def sequence(items: Sequence[Tensor]) -> Tensor:
    shared = reduce(either, (item.like() for item in items)) if items else NOTHING
    return Tensor(shared.dtype, shared.shape, None, "sequence", tuple(items), (len(items), len(items)))


def length_of(listed: Tensor) -> Size:
    """A sequence that is too long to follow keeps its length as its `extent`."""
    if listed.items is not None:
        return len(listed.items)
    return listed.extent[0] if listed.extent else UNKNOWN


def several(op: Op, items: Sequence[Tensor]) -> Sequence[Tensor]:
    """A list is one result, unless the file takes it apart."""
    return [sequence(items)] if op.declared[0].container else items
