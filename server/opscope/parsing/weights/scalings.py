"""Fits a file's scales and zero points to the tensor that they describe."""

import numpy as np

from opscope.ir.stored import Array, Scaling


def along(
    shape: tuple[int, ...], scales: Array, zero_points: Array, axis: int | None, block: int = 0
) -> Scaling | str:
    """One pair for the tensor, for each index along `axis`, or for each `block`. Or why they do not fit."""
    if scales.dtype.kind != "f" or zero_points.dtype.kind not in "iuf":
        return "its scales are not floating-point numbers, or its zero points are not numbers"
    if not (np.isfinite(scales).all() and np.isfinite(zero_points).all()):
        return "some of its scales or zero points are NaN or infinite"
    listed = [1] * len(shape)
    spans = [1] * len(shape)
    if scales.size == zero_points.size == 1:
        return Scaling(scales.reshape(listed), zero_points.reshape(listed), tuple(spans), None)
    given = f"{scales.size:,} scales" if scales.size != 1 else f"{zero_points.size:,} zero points"
    if axis is None:
        return f"it has {given} where there can be only one"
    if not -len(shape) <= axis < len(shape):
        return f"it has {given} along axis {axis}, which it lacks"
    if block > 0:
        listed, spans[axis] = list(shape), block
    listed[axis] = -(-shape[axis] // spans[axis])
    size = int(np.prod(listed))
    if not {scales.size, zero_points.size} <= {1, size}:
        given = given if scales.size != size else f"{zero_points.size:,} zero points"
        return f"it has {given}, but axis {axis} needs {size:,}"
    scales, zero_points = (
        np.broadcast_to(each.ravel(), size).reshape(listed) for each in (scales, zero_points)
    )
    return Scaling(scales, zero_points, tuple(spans), axis)


def agreed(found: list[Scaling | str]) -> Scaling | str | None:
    """The meaning that all readers of a tensor give it, or why there is none. None if there is no reader."""
    scalings = [each for each in found if isinstance(each, Scaling)]
    if not found or len(scalings) < len(found):
        return next((each for each in found if isinstance(each, str)), None)
    first = scalings[0]
    is_agreed = all(
        other.spans == first.spans
        and np.array_equal(other.scales, first.scales)
        and np.array_equal(other.zero_points, first.zero_points)
        for other in scalings
    )
    return first if is_agreed else "the operators that read it scale it differently"
