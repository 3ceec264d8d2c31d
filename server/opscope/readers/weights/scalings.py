"""Fits a file's scales and zero points to the tensor that they describe."""

import numpy as np

from opscope.ir.stored import Array, Scaling


def along(
    shape: tuple[int, ...], scales: Array, zero_points: Array, axis: int | None, block: int = 0
) -> Scaling | None:
    """One pair for the tensor, for each index along `axis`, or for each `block`. None if they do not fit."""
    if scales.dtype.kind != "f" or zero_points.dtype.kind not in "iuf":
        return None
    if not (np.isfinite(scales).all() and np.isfinite(zero_points).all()):
        return None
    listed = [1] * len(shape)
    spans = [1] * len(shape)
    if scales.size == zero_points.size == 1:
        return Scaling(scales.reshape(listed), zero_points.reshape(listed), tuple(spans), None)
    if axis is None or not -len(shape) <= axis < len(shape):
        return None
    if block > 0:
        listed, spans[axis] = list(shape), block
    listed[axis] = -(-shape[axis] // spans[axis])
    size = int(np.prod(listed))
    if not {scales.size, zero_points.size} <= {1, size}:
        return None
    scales, zero_points = (
        np.broadcast_to(each.ravel(), size).reshape(listed) for each in (scales, zero_points)
    )
    return Scaling(scales, zero_points, tuple(spans), axis)


def agreed(found: list[Scaling | None]) -> Scaling | None:
    """None if two readers of a tensor give it different meanings."""
    first = found[0] if found else None
    is_agreed = first is not None and all(
        other
        and other.spans == first.spans
        and np.array_equal(other.scales, first.scales)
        and np.array_equal(other.zero_points, first.zero_points)
        for other in found
    )
    return first if is_agreed else None
