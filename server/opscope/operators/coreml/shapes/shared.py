"""What programs and neural networks do in the same way."""

import math
from collections.abc import Sequence

from opscope.operators.shapes import UNKNOWN, Shape, Size, Tensor, common, elements
from opscope.operators.shapes.sizes import ceil_div, product


def places(
    size: Size, kernel: Size, stride: int, dilation: int, ends: Sequence[int] | None, rounds_up: bool = False
) -> Size:
    """Of a window along one axis. Without `ends`, it is padded to keep the size."""
    if ends is None:
        return ceil_div(size, stride)
    count = common.windows(size, kernel, stride, dilation, sum(ends) + (stride - 1) * rounds_up)
    if rounds_up and any(ends):  # the last window must start before the padding at the end
        is_plain = isinstance(count, int) and isinstance(size, int)
        return count - ((count - 1) * stride >= size + ends[0]) if is_plain else UNKNOWN  # type: ignore[operator]
    return count


def spread(size: Size, kernel: Size, stride: int, dilation: int, ends: Sequence[int] | None) -> Size:
    """The size that a transposed convolution makes."""
    return size * stride if ends is None else (size - 1) * stride + (kernel - 1) * dilation + 1 - sum(ends)


def scaled(size: Size, factor: float) -> Size:
    if float(factor).is_integer():
        return size * int(factor)
    return math.floor(size * factor) if isinstance(size, int) else UNKNOWN


def product_of(a: Shape, b: Shape, turns_a: object, turns_b: object) -> Shape:
    a, b = (
        (*s[:-2], s[-1], s[-2]) if turns and len(s) > 1 else s for s, turns in ((a, turns_a), (b, turns_b))
    )
    return common.matmul(a, b)


def sliced(data: Tensor, begin: Shape, end: Shape, steps: Shape, masks: Sequence[Sequence[int]]) -> Tensor:
    """`masks` say for each axis whether it is taken from its start, to its end, or only at `begin`."""
    from_start, to_end, dropped = ({axis for axis, is_set in enumerate(mask) if is_set} for mask in masks)
    cuts: dict[int, tuple[Size | None, Size | None, Size]] = {}
    for axis in range(data.rank):
        first = None if axis in from_start else begin[axis]
        if axis in dropped:
            cuts[axis] = first, None if first == -1 else (first or 0) + 1, 1
        else:
            cuts[axis] = first, None if axis in to_end else end[axis], steps[axis] if steps else 1
    cut = elements.sliced(data, cuts)
    return cut.viewed(size for axis, size in enumerate(cut.dims) if axis not in dropped)


def stacked(parts: Sequence[Tensor], axis: int) -> Tensor:
    return elements.concat([part.viewed(common.unsqueeze(part.dims, [axis])) for part in parts], axis)


def split(data: Tensor, axis: int, sizes: Sequence[Size], count: int) -> list[Tensor]:
    sizes = sizes or [data.dims[axis] // count] * count
    return [data.shaped(common.replaced(data.dims, axis, size)) for size in sizes]


def flattened(data: Tensor, axis: int) -> Tensor:
    return data.viewed((product(data.dims[:axis]), product(data.dims[axis:])))


def rearranged(shape: Shape, block: int, to_depth: bool) -> Shape:
    *lead, channels, height, width = shape
    if to_depth:
        return (*lead, channels * block * block, height // block, width // block)
    return (*lead, channels // (block * block), height * block, width * block)


def padded(shape: Shape, amounts: Sequence[Size]) -> Shape:
    """Two amounts for each of the last axes."""
    kept = len(shape) - len(amounts) // 2
    pairs = zip(shape[kept:], amounts[::2], amounts[1::2], strict=True)
    return (*shape[:kept], *(size + before + after for size, before, after in pairs))


def gathered_points(data: Tensor, indices: Tensor, shared: int = 0) -> Tensor:
    depth = indices.dims[-1]
    return data.shaped((*indices.dims[:-1], *data.dims[shared + depth :]) if isinstance(depth, int) else None)
