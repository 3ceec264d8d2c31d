"""Constant propagation: the elements of small tensors, which may be symbolic sizes."""

import itertools
import math
import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any

from opscope.operators.shapes import common
from opscope.operators.shapes.sizes import UNKNOWN, Expr, Size, at_least, exact_quotient, maximum, minimum
from opscope.operators.shapes.tensors import Element, Shape, Tensor, small_count

Function = Callable[..., Element]

_INTEGER_RANGES = {
    f"{sign}int{bits}": range(2**bits) if sign else range(-(2 ** (bits - 1)), 2 ** (bits - 1))
    for sign in ("", "u")
    for bits in (8, 16, 32, 64)
}
_HOLDS_ANY_SIZE = ("int32", "int64", "uint32", "uint64", "float32", "float64")


def stored(element: Element, dtype: str | None) -> Element:
    """What a tensor of this dtype holds when it is given this element; UNKNOWN if it overflows."""
    if dtype == "bool":
        return negation(equal(element, 0))
    if isinstance(element, Expr):
        return element if dtype in _HOLDS_ANY_SIZE else UNKNOWN
    if dtype in _INTEGER_RANGES:
        return int(element) if math.isfinite(element) and int(element) in _INTEGER_RANGES[dtype] else UNKNOWN
    if dtype == "float32" and abs(element) < 3e38:
        return float(struct.unpack("f", struct.pack("f", element))[0])
    return float(element) if dtype == "float64" and abs(element) < 1e308 else UNKNOWN


def elementwise(function: Function | None, operands: Sequence[Tensor], dtype: str | None) -> Tensor:
    """Broadcasts the operands and, if they are small, applies one of this module's functions."""
    shapes = [operand.shape for operand in operands if operand.shape is not None]
    if len(shapes) < len(operands):
        return Tensor(dtype)
    shape = common.broadcast(*shapes)
    if function is None or small_count(shape) is None or all(each.values is None for each in operands):
        return Tensor(dtype, shape, extent=_moved(function, operands, dtype) if 0 not in shape else None)
    values = []
    for row in zip(*(spread(operand, shape) for operand in operands), strict=True):
        try:
            values.append(stored(function(*row), dtype))
        except (ArithmeticError, ValueError):
            values.append(UNKNOWN)
    return Tensor(dtype, shape, tuple(values))


def _moved(
    function: Function | None, operands: Sequence[Tensor], dtype: str | None
) -> tuple[int, int] | None:
    """The extent of many integers after arithmetic with one, as of positions with an offset."""
    if function is None or function not in (add, subtract, multiply) or len(operands) != 2:
        return None
    a, b = (each.extent or (each.size(),) for each in operands)
    return _extent([function(x, y) for x in a for y in b], dtype) if len(a) + len(b) == 3 else None


def _extent(ends: Sequence[Element], dtype: str | None) -> tuple[int, int] | None:
    numbers = [end for end in ends if isinstance(end, int) and end in _INTEGER_RANGES.get(dtype or "", ())]
    return (min(numbers), max(numbers)) if len(numbers) == 2 else None


def cast(tensor: Tensor, dtype: str | None) -> Tensor:
    values = tensor.values and tuple(stored(element, dtype) for element in tensor.values)
    return Tensor(dtype, tensor.shape, values, extent=_extent(tensor.extent or (), dtype))


def spread(tensor: Tensor, shape: Shape) -> tuple[Element, ...]:
    """The elements, broadcast to a small shape."""
    own = (1,) * (len(shape) - tensor.rank) + tensor.dims
    picks = [
        [0 if size == 1 else at for at in range(_number(to))] for size, to in zip(own, shape, strict=True)
    ]
    return picked(tensor.viewed(own), picks)


def picked(tensor: Tensor, picks: Sequence[Sequence[int]]) -> tuple[Element, ...]:
    """The elements at every combination of these positions, one list for each axis."""
    if tensor.values is None:
        return (UNKNOWN,) * math.prod(map(len, picks))
    sizes = [_number(size) for size in tensor.dims]
    strides = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    offsets = [
        [range(size)[at] * stride for at in positions]
        for size, stride, positions in zip(sizes, strides, picks, strict=True)
    ]
    return tuple(tensor.values[sum(place)] for place in itertools.product(*offsets))


def gather(data: Tensor, indices: Tensor, axis: int) -> Tensor:
    axis = common.axis_of(axis, data.rank)
    shape = common.replaced(data.dims, axis, *indices.dims)
    if data.values is None or indices.values is None or small_count(shape) is None:
        return data.shaped(shape)
    picks: list[Sequence[int]] = [range(_number(size)) for size in data.dims]
    length = len(picks[axis])
    picks[axis] = [at for at in indices.values if isinstance(at, int) and -length <= at < length]
    if len(picks[axis]) < len(indices.values):
        return data.shaped(shape)
    return Tensor(data.dtype, shape, picked(data, picks))


def sliced(data: Tensor, cuts: dict[int, tuple[Size | None, Size | None, Size]]) -> Tensor:
    """`cuts` has start, stop and step by axis, counted from the front."""
    shape = tuple(
        common.slice_length(size, *cuts[at]) if at in cuts else size for at, size in enumerate(data.dims)
    )
    if data.values is None or any(isinstance(end, Expr) for cut in cuts.values() for end in cut):
        return data.shaped(shape)
    picks = [range(_number(size))[slice(*cuts.get(at, (None,)))] for at, size in enumerate(data.dims)]
    return Tensor(data.dtype, shape, picked(data, picks))


def concat(parts: Sequence[Tensor], axis: int) -> Tensor:
    dtype = next((part.dtype for part in parts if part.dtype), None)
    shape = common.concat([part.shape for part in parts], axis)
    counts = [small_count(part.shape) for part in parts]
    if not small_count(shape) or None in counts or all(part.values is None for part in parts):
        return Tensor(dtype, shape)
    rows = math.prod(map(_number, shape[: axis % len(shape)]))
    values: list[Element] = []
    for row in range(rows):
        for part in parts:
            elements = part.sizes() if part.values is None else part.values
            width = len(elements) // rows
            values += elements[row * width : (row + 1) * width]
    return Tensor(dtype, shape, tuple(values))


def transpose(data: Tensor, order: Sequence[int]) -> Tensor:
    shape = common.transpose(data.shape, order)
    if data.values is None:
        return data.shaped(shape)
    places = itertools.product(*(range(_number(size)) for size in data.dims))
    pairs = sorted(zip(places, data.values, strict=True), key=lambda pair: [pair[0][axis] for axis in order])
    return Tensor(data.dtype, shape, tuple(value for _, value in pairs))


def filled(shape: Sequence[Size], element: Element, dtype: str | None) -> Tensor:
    count = small_count(tuple(shape))
    return Tensor(dtype, tuple(shape), None if count is None else (stored(element, dtype),) * count)


def arange(start: Tensor, stop: Tensor, step: Tensor) -> Tensor:
    dtype = start.dtype or stop.dtype or step.dtype
    first, last, stride = (each.values[0] if each.values else UNKNOWN for each in (start, stop, step))
    shape = (common.range_length(first, last, stride),)
    count = small_count(shape)
    if dtype not in _INTEGER_RANGES:
        return Tensor(dtype, shape)
    if count is None:
        return Tensor(
            dtype, shape, extent=_extent((first, add(first, multiply(stride, shape[0] - 1))), dtype)
        )
    return Tensor(dtype, shape, tuple(add(first, multiply(stride, at)) for at in range(count)))


def _number(size: Size) -> int:
    if not isinstance(size, int):
        raise ValueError("not a number")
    return size


def _lifted(on_numbers: Callable[..., Any], on_sizes: Callable[..., Size | None]) -> Function:
    def apply(*elements: Element) -> Element:
        if not any(isinstance(element, Expr) for element in elements):
            result: Element = on_numbers(*elements)
            return result
        if any(isinstance(element, float) and not element.is_integer() for element in elements):
            return UNKNOWN
        size = on_sizes(*(int(element) if isinstance(element, float) else element for element in elements))
        return UNKNOWN if size is None else size

    return apply


def _less(a: Size, b: Size) -> Size:
    return 1 if at_least(b, a + 1) else 0 if at_least(a, b) else UNKNOWN


def _equal(a: Size, b: Size) -> Size:
    return 1 if a - b == 0 else 0 if at_least(a, b + 1) or at_least(b, a + 1) else UNKNOWN


def _truncated(a: Size, b: Size) -> Size | None:
    if isinstance(a, int) and isinstance(b, int):
        return a // b if (a < 0) == (b < 0) else -(-a // b)
    if not at_least(b, 0):
        return exact_quotient(a, b)
    return a // b if at_least(a, 0) else -(-a // b) if at_least(0, a) else exact_quotient(a, b)


add = _lifted(operator.add, operator.add)
subtract = _lifted(operator.sub, operator.sub)
multiply = _lifted(operator.mul, operator.mul)
true_divide = _lifted(operator.truediv, exact_quotient)
floor_divide = _lifted(operator.floordiv, operator.floordiv)
truncate_divide = _lifted(_truncated, _truncated)  # of integers, as C does
modulo = _lifted(operator.mod, operator.mod)
least = _lifted(min, minimum)
greatest = _lifted(max, maximum)
negative = _lifted(operator.neg, operator.neg)
absolute = _lifted(abs, lambda a: maximum(a, -a))
floor = _lifted(math.floor, lambda a: a)
ceil = _lifted(math.ceil, lambda a: a)
square_root = _lifted(math.sqrt, lambda a: None)
power = _lifted(math.pow, lambda a, b: a if b == 1 else a * a if b == 2 else None)
less = _lifted(lambda a, b: int(a < b), _less)
equal = _lifted(lambda a, b: int(a == b), _equal)


def negation(a: Element) -> Element:
    return UNKNOWN if isinstance(a, Expr) else int(not a)


def greater(a: Element, b: Element) -> Element:
    return less(b, a)


def greater_or_equal(a: Element, b: Element) -> Element:
    return negation(less(a, b))


def less_or_equal(a: Element, b: Element) -> Element:
    return negation(less(b, a))


def both(a: Element, b: Element) -> Element:
    return 0 if 0 in (a, b) else 1 if a == b == 1 else UNKNOWN


def any_of(a: Element, b: Element) -> Element:
    return 1 if 1 in (a, b) else 0 if a == b == 0 else UNKNOWN


def where(condition: Element, a: Element, b: Element) -> Element:
    return a if condition == 1 or a == b else b if condition == 0 else UNKNOWN
