"""Shape arithmetic that operator sets share. Each raises Impossible for what cannot run."""

import math
from collections.abc import Iterable, Sequence

from opscope.operators.shapes.sizes import (
    UNKNOWN,
    Size,
    at_least,
    differ,
    exact_quotient,
    is_known,
    maximum,
    minimum,
    product,
    same,
    total,
)
from opscope.operators.shapes.tensors import Impossible, Shape, Unknown, text, unknown_dims

_ENDLESS = 2**31 - 1  # exporters write the largest int32 or int64 for "to the end"


def axis_of(axis: int, rank: int) -> int:
    """Counted from the front."""
    if not -rank <= axis < rank:
        raise Impossible("impossible-axis", f"Axis {axis} does not exist in a tensor of rank {rank}.")
    return axis % rank


def replaced(shape: Sequence[Size], axis: int, *sizes: Size) -> Shape:
    """With any number of sizes in the place of one axis."""
    axis = axis_of(axis, len(shape))
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def clearest(*sizes: Size) -> Size:
    """The most telling of sizes that must be equal."""
    return min(sizes, key=lambda s: (not isinstance(s, int), not is_known(s), s is UNKNOWN, len(str(s))))


def broadcast(*shapes: Shape) -> Shape:
    """As NumPy does."""
    result = shapes[0]
    for shape in shapes[1:]:
        if shape == result or not shape:
            continue
        rank = max(len(result), len(shape))
        pairs = list(zip(_padded(result, rank), _padded(shape, rank), strict=True))
        for a, b in pairs:
            if differ(a, b) and 1 not in (a, b):
                message = f"{text(result)} and {text(shape)} cannot be broadcast: {a} is not {b}."
                raise Impossible("impossible-broadcast", message)
        result = tuple(_broadcast_size(a, b) for a, b in pairs)
    return result


def _padded(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def _broadcast_size(a: Size, b: Size) -> Size:
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    if isinstance(a, int) or isinstance(b, int):
        return clearest(a, b)
    stretch_a, stretch_b = not at_least(a, 2), not at_least(b, 2)
    if not (stretch_a and stretch_b):
        return b if stretch_a else a if stretch_b else clearest(a, b)
    return maximum(a, b)


def matmul(a: Shape, b: Shape) -> Shape:
    """As NumPy does."""
    if not a or not b:
        raise Impossible(
            "impossible-matmul", f"{text(a)} cannot be multiplied by {text(b)}: one is a scalar."
        )
    inner = b[-2] if len(b) > 1 else b[0]
    refusal = f"{text(a)} cannot be multiplied by {text(b)}" if differ(a[-1], inner) else None
    if refusal:
        raise Impossible("impossible-matmul", f"{refusal}: {a[-1]} columns meet {inner} rows.")
    try:
        batch = broadcast(a[:-2], b[:-2])
    except Impossible:
        message = f"{text(a)} cannot be multiplied by {text(b)}: their leading dimensions do not broadcast."
        raise Impossible("impossible-matmul", message) from None
    return (*batch, *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))


def reshape(shape: Shape | None, target: Sequence[Size]) -> Shape:
    """`target` may hold one -1. Its formulas are taken to be sizes, never -1."""
    given = [size for size in target if size != -1]
    if len(target) - len(given) > 1 or any(isinstance(size, int) and size < 0 for size in given):
        raise Impossible("impossible-reshape", f"{text(target)} is not a shape to reshape to.")
    if shape is None:
        return tuple(UNKNOWN if size == -1 else size for size in target)
    # A lone unknown entry is settled by the others, as -1 is.
    free = [at for at, size in enumerate(target) if size == -1 or size is UNKNOWN]
    if len(free) > 1:
        return tuple(UNKNOWN if size == -1 else size for size in target)
    have, want = _cancelled(shape, [size for size in given if size is not UNKNOWN])
    if free:
        fits = not (isinstance(have, int) and isinstance(want, int) and want and have % want)
    else:
        ratio = exact_quotient(have, want), exact_quotient(want, have)
        fits = not differ(have, want) and not any(isinstance(r, int) and r > 1 for r in ratio)
    if not fits and (isinstance(have, int) or is_known(have)):
        raise Impossible("impossible-reshape", _reshape_refusal(shape, target))
    if not free:
        return tuple(target)
    return replaced(target, free[0], UNKNOWN if want == 0 else have // want)


def _cancelled(a: Iterable[Size], b: Iterable[Size]) -> tuple[Size, Size]:
    """The two products, without the formulas that they share."""
    left, right = list(a), []
    for size in b:
        if not isinstance(size, int) and size is not UNKNOWN and size in left:
            left.remove(size)
        else:
            right.append(size)
    return product(left), product(right)


def _reshape_refusal(shape: Shape, target: Sequence[Size]) -> str:
    have, want = product(shape), product(size for size in target if size != -1 and size is not UNKNOWN)
    refusal = f"{text(shape)} cannot be reshaped to {text(target)}"
    if not (is_known(have) and is_known(want)):
        return f"{refusal}: the numbers of elements differ."
    counts = [f"{count:,}" if isinstance(count, int) else str(count) for count in (have, want)]
    verb = "do not divide by" if -1 in target or UNKNOWN in target else "are not"
    return f"{refusal}: {counts[0]} elements {verb} {counts[1]}."


def concat(shapes: Sequence[Shape | None], axis: int) -> Shape:
    ranked = [shape for shape in shapes if shape is not None]
    if not ranked:
        raise Unknown
    # Runtimes skip empty operands, whatever their other sizes.
    full = [shape for shape in ranked if 0 not in shape] or ranked
    rank = len(full[0])
    axis = axis_of(axis, rank)
    result = full[0]
    for shape in full[1:]:
        if len(shape) != rank or any(differ(result[at], shape[at]) for at in range(rank) if at != axis):
            message = f"{text(full[0])} and {text(shape)} cannot be joined along axis {axis}."
            raise Impossible("impossible-concat", message)
        result = tuple(map(clearest, result, shape))
    lengths = (UNKNOWN if s is None else s[axis] if len(s) == rank else 0 for s in shapes)
    return replaced(result, axis, total(lengths))


def transpose(shape: Shape | None, order: Sequence[int]) -> Shape:
    shape = unknown_dims(len(order)) if shape is None else shape
    if sorted(axis_of(axis, len(shape)) for axis in order) != list(range(len(shape))):
        raise Impossible("impossible-axis", f"{list(order)} is not an order of the axes of {text(shape)}.")
    return tuple(shape[axis] for axis in order)


def reduce(shape: Shape, axes: Iterable[int], keep: bool) -> Shape:
    gone = {axis_of(axis, len(shape)) for axis in axes}
    return tuple(1 if at in gone else size for at, size in enumerate(shape) if keep or at not in gone)


def squeeze(shape: Shape, axes: Sequence[int] | None) -> Shape:
    """Without `axes`, every axis of size 1 goes."""
    if axes is None:
        if not all(isinstance(size, int) or at_least(size, 2) for size in shape):
            raise Unknown
        return tuple(size for size in shape if size != 1)
    for axis in axes:
        if differ(shape[axis_of(axis, len(shape))], 1):
            message = f"Axis {axis} of {text(shape)} cannot be squeezed: its size is not 1."
            raise Impossible("impossible-reshape", message)
    return reduce(shape, axes, keep=False)


def unsqueeze(shape: Shape, axes: Sequence[int]) -> Shape:
    """`axes` are positions in the result."""
    rank = len(shape) + len(axes)
    new = {axis_of(axis, rank) for axis in axes}
    old = iter(shape)
    return tuple(1 if at in new else next(old) for at in range(rank))


def slice_length(size: Size, start: Size | None, stop: Size | None, step: Size = 1) -> Size:
    """The length of `[start:stop:step]`, as Python has it."""
    if not isinstance(step, int) or step == 0:
        return UNKNOWN
    if step > 0:
        first = 0 if start is None else _position(start, size, 0, size)
        last = size if stop is None else _position(stop, size, 0, size)
    else:
        last = size - 1 if start is None else _position(start, size, -1, size - 1)
        first = -1 if stop is None else _position(stop, size, -1, size - 1)
    span = last - first
    whole = same(span, size) or (step > 0 and same(span, last))
    return ((span if whole else maximum(span, 0)) + abs(step) - 1) // abs(step)


def _position(index: Size, size: Size, low: int, high: Size) -> Size:
    if isinstance(index, int) and abs(index) >= _ENDLESS and not isinstance(size, int):
        return high if index > 0 else low
    if index == low == 0 or same(index, high):
        return index
    if at_least(index, 0):
        return minimum(index, high)
    return maximum(index + size, low) if at_least(-1, index) else UNKNOWN


def range_length(start: Size | float, stop: Size | float, step: Size | float) -> Size:
    if isinstance(start, float) or isinstance(stop, float) or isinstance(step, float):
        if isinstance(start, int | float) and isinstance(stop, int | float) and isinstance(step, int | float):
            steps = (stop - start) / step
            # So near a whole number, the runtime's precision decides.
            return UNKNOWN if 0 < abs(steps - round(steps)) < 1e-4 else max(math.ceil(steps), 0)
        start, stop, step = (_whole(number) for number in (start, stop, step))
    if not isinstance(step, int) or step == 0:
        return UNKNOWN
    span = stop - start if step > 0 else start - stop
    return maximum((span + abs(step) - 1) // abs(step), 0)


def _whole(number: Size | float) -> Size:
    return (int(number) if number.is_integer() else UNKNOWN) if isinstance(number, float) else number


def windows(size: Size, kernel: Size, stride: int = 1, dilation: int = 1, padding: Size = 0) -> Size:
    """How many places a convolution or pool has along one axis; `padding` is that of both ends."""
    count = (size + padding - dilation * (kernel - 1) - 1) // stride + 1
    return UNKNOWN if isinstance(count, int) and count < 0 else count
