"""Operators that read a shape, or rearrange elements."""

from opscope.operators.onnx.shapes.registry import MICROSOFT, RULES, gives, listed
from opscope.operators.shapes import (
    UNKNOWN,
    Impossible,
    Op,
    Result,
    Shape,
    Size,
    Tensor,
    Unknown,
    common,
    elements,
)
from opscope.operators.shapes.sizes import at_least, ceil_div, differ, exact_quotient, product, total
from opscope.operators.shapes.tensors import scalar, small_count, text, unknown_dims, vector

gives("Shape Size", "int64")


@RULES("Shape")
def _shape(op: Op) -> Tensor:
    if op[0].shape is None:
        return Tensor("int64", (UNKNOWN,))
    return vector(op[0].dims[op.integer("start", 0) : op.integer("end", op[0].rank)])


@RULES("Size")
def _size(op: Op) -> Tensor:
    return scalar(UNKNOWN if op[0].shape is None else product(op[0].dims))


@RULES("Reshape")
def _reshape(op: Op) -> Tensor:
    data = op[0]
    target: Shape = op[1].sizes() if op.has(1) else op.integers("shape")
    if 0 in target and not op.integer("allowzero", 0):
        if data.shape is not None and 0 in target[data.rank :]:
            message = f"{text(data.dims)} cannot be reshaped to {text(target)}: a 0 has no size to copy."
            raise Impossible("impossible-reshape", message)
        target = tuple(data.dim(axis) if size == 0 else size for axis, size in enumerate(target))
    return data.viewed(common.reshape(data.shape, target))


@RULES("Flatten")
def _flatten(op: Op) -> Tensor:
    axis = op.integer("axis", 1)
    if op[0].shape is None:
        return op[0].shaped((UNKNOWN if axis else 1, UNKNOWN))
    if axis != op[0].rank:
        common.axis_of(axis, op[0].rank)
    return op[0].viewed((product(op[0].dims[:axis]), product(op[0].dims[axis:])))


@RULES("Squeeze")
def _squeeze(op: Op) -> Tensor:
    try:
        axes = listed(op, "axes", 1)
    except Unknown:
        return op[0].shaped(unknown_dims(op[0].rank - len(op[1].sizes())))
    if axes == () and 1 in op[0].dims:  # runtimes disagree on whether that means all or none
        raise Unknown
    return op[0].viewed(common.squeeze(op[0].dims, axes or None))


@RULES("Unsqueeze")
@RULES("ExpandDims", MICROSOFT)
def _unsqueeze(op: Op) -> Tensor:
    try:
        axes = listed(op, "axes", 1) or ()
    except Unknown:
        return op[0].shaped(unknown_dims(op[0].rank + len(op[1].sizes())))
    return op[0].viewed(common.unsqueeze(op[0].dims, axes))


@RULES("Transpose")
def _transpose(op: Op) -> Tensor:
    order = op.integers("perm") if "perm" in op.attributes else range(op[0].rank)[::-1]
    return elements.transpose(op[0], order)


@RULES("Concat")
def _concat(op: Op) -> Tensor:
    return elements.concat(op.operands, op.integer("axis", 1))


@RULES("Split")
def _split(op: Op) -> Result:
    data, count = op[0], op.output_count
    axis = common.axis_of(op.integer("axis", 0), data.rank)
    size = data.dims[axis]
    lengths: Shape
    if "split" in op.attributes or (op.has(1) and op[1].shape != (0,)):
        lengths = (
            op.integers("split") if not op.has(1) else op[1].sizes() if op[1].values else (UNKNOWN,) * count
        )
        if differ(total(lengths), size):
            message = f"Axis {axis} of {text(data.dims)} cannot be split into {text(lengths)}."
            raise Impossible("impossible-split", message)
    elif "num_outputs" in op.attributes:
        part = ceil_div(size, count)
        lengths = (*[part] * (count - 1), size - part * (count - 1))
    elif isinstance(size, int) and size % count:
        message = f"Axis {axis} of {text(data.dims)} cannot be split into {count} equal parts."
        raise Impossible("impossible-split", message)
    else:
        lengths = (size // count,) * count
    return parts(data, axis, lengths)


def parts(data: Tensor, axis: int, lengths: Shape) -> list[Tensor]:
    if data.values is None or not all(isinstance(length, int) for length in lengths):
        return [data.shaped(common.replaced(data.dims, axis, length)) for length in lengths]
    starts = [total(lengths[:at]) for at in range(len(lengths) + 1)]
    return [elements.sliced(data, {axis: (starts[at], starts[at + 1], 1)}) for at in range(len(lengths))]


@RULES("Expand")
def _expand(op: Op) -> Tensor:
    shape = common.broadcast(op[0].dims, op[1].sizes())
    if op[0].values is None or small_count(shape) is None:
        return _repeated(op[0], shape)
    return Tensor(op[0].dtype, shape, elements.spread(op[0], shape))


@RULES("Tile")
def _tile(op: Op) -> Tensor:
    if op.has(2):  # the first operator set's form
        raise Unknown
    repeats = op[1].sizes() if op[1].values else unknown_dims(op[0].rank)
    shape = op[0].dims if op[0].shape is not None else unknown_dims(len(repeats))
    return _repeated(op[0], tuple(size * times for size, times in zip(shape, repeats, strict=True)))


def _repeated(data: Tensor, shape: Shape) -> Tensor:
    """Each element is still there, unless none is."""
    ends = data.extremes()
    is_kept = len(ends) == 2 and all(at_least(size, 1) for size in shape)
    return Tensor(data.dtype, shape, extent=(ends[0], ends[1]) if is_kept else None)


@RULES("Pad")
@RULES("Pad", MICROSOFT)
def _pad(op: Op) -> Tensor:
    shape = list(op[0].dims)
    if (op.has(1) and not op[1].values) or (op.has(3) and not op[3].values):
        return op[0].shaped(unknown_dims(len(shape)))
    pads = op[1].sizes() if op.has(1) else op.integers("pads" if "pads" in op.attributes else "paddings")
    axes = op[3].ints() if op.has(3) else range(len(shape))
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        shape[axis] += before + after
    return op[0].shaped(shape)


@RULES("DepthToSpace")
def _depth_to_space(op: Op) -> Tensor:
    batch, channels, height, width = op[0].dims
    block = op.integer("blocksize")
    return op[0].shaped((batch, _divided(channels, block * block), height * block, width * block))


@RULES("SpaceToDepth")
def _space_to_depth(op: Op) -> Tensor:
    batch, channels, height, width = op[0].dims
    block = op.integer("blocksize")
    return op[0].shaped((batch, channels * block * block, _divided(height, block), _divided(width, block)))


def _divided(size: Size, by: int) -> Size:
    if isinstance(size, int) and exact_quotient(size, by) is None:
        raise Impossible("impossible-reshape", f"A size of {size} does not divide into blocks of {by}.")
    return size // by
