"""The layers that move elements. No tensor of a network has fewer than one axis."""

from msgspec.structs import replace

from opscope.operators.coreml.shapes import shared
from opscope.operators.coreml.shapes.registry import rule
from opscope.operators.shapes import Op, Result, Shape, Tensor, common, elements
from opscope.operators.shapes.sizes import maximum, product

_SLICED = {"CHANNEL_AXIS": -3, "HEIGHT_AXIS": -2, "WIDTH_AXIS": -1}

rule("reshapeStatic")(lambda op: _reshaped(op, op.integers("targetShape")))
rule("reshapeDynamic")(lambda op: _reshaped(op, op[1].sizes()))
rule("reshapeLike")(lambda op: _reshaped(op, op[1].dims))
rule("flatten")(lambda op: op[0].shaped((*op[0].dims[:-3], product(op[0].dims[-3:]), 1, 1)))
rule("flattenTo2D")(lambda op: shared.flattened(op[0], op.integer("axis")))
rule("expandDims")(lambda op: op[0].viewed(common.unsqueeze(op[0].dims, op.integers("axes"))))
rule("transpose")(lambda op: elements.transpose(op[0], op.integers("axes")))
rule("stack")(lambda op: shared.stacked(op.operands, op.integer("axis")))
rule("split")(lambda op: shared.split(op[0], -3, (), op.output_count))
rule("splitND")(
    lambda op: shared.split(op[0], op.integer("axis"), op.integers("splitSizes", ()), op.output_count)
)
rule("concat")(lambda op: elements.concat(op.operands, -5 if op.integer("sequenceConcat", 0) else -3))
rule("gatherAlongAxis")(lambda op: op[1].like())
rule("gatherND")(lambda op: _with_an_axis(shared.gathered_points(op[0], op[1])))
rule("broadcastToStatic")(lambda op: op[0].shaped(common.broadcast(op[0].dims, op.integers("targetShape"))))
rule("broadcastToDynamic")(lambda op: op[0].shaped(common.broadcast(op[0].dims, op[1].sizes())))
rule("broadcastToLike")(lambda op: op[0].shaped(common.broadcast(op[0].dims, op[1].dims)))
rule("sequenceRepeat")(
    lambda op: op[0].shaped((op[0].dim(0) * op.integer("nRepetitions", 1), *op[0].dims[1:]))
)


def _reshaped(op: Op, target: Shape) -> Tensor:
    return op[0].viewed(common.reshape(op[0].shape, target))


def _with_an_axis(tensor: Tensor) -> Tensor:
    return tensor if tensor.dims else tensor.viewed([1])


@rule("reshape")
def _reshape(op: Op) -> Result:
    """Three sizes are an image's, and a fourth before them is the sequence's."""
    target = op.integers("targetShape")
    return _reshaped(
        op, (*op[0].dims[:-3], *target) if len(target) == 3 else (target[0], op[0].dim(1), *target[1:])
    )


@rule("rankPreservingReshape")
def _reshape_in_rank(op: Op) -> Result:
    return _reshaped(
        op, tuple(size or op[0].dims[axis] for axis, size in enumerate(op.integers("targetShape")))
    )


@rule("squeeze")
def _squeeze(op: Op) -> Result:
    """An axis whose size is not 1 stays."""
    shape = op[0].dims
    axes = (
        None
        if op.integer("squeezeAll", 0)
        else [at for at in op.integers("axes") if shape[at] == 1 or not isinstance(shape[at], int)]
    )
    return _with_an_axis(op[0].viewed(common.squeeze(shape, axes)))


@rule("permute")
def _permute(op: Op) -> Result:
    """Of the sequence, channels, height and width. The batch stays second."""
    first, *rest = ((0, 2, 3, 4)[axis] for axis in op.integers("axis", range(4)))
    return op[0].shaped(common.transpose(op[0].dims, (first, 1, *rest)) if op[0].rank == 5 else None)


@rule("concatND")
def _concat(op: Op) -> Result:
    joined = elements.concat(op.operands, op.integer("axis"))
    return joined.like() if op.integer("interleave", 0) else joined


@rule("tile")
def _tile(op: Op) -> Result:
    times = op[1].sizes() if op.has(1) else op.integers("reps")
    rank = max(len(times), op[0].rank)
    sizes, times = ((1,) * (rank - len(each)) + tuple(each) for each in (op[0].dims, times))
    return op[0].shaped(size * count for size, count in zip(sizes, times, strict=True))


@rule("gather")
def _gather(op: Op) -> Result:
    return elements.gather(op[0], replace(op[1], values=op[1].values and op[1].sizes()), op.integer("axis"))


@rule("slice")
def _slice(op: Op) -> Result:
    axis = common.axis_of(_SLICED[op.string("axis")], op[0].rank)
    return elements.sliced(
        op[0], {axis: (op.integer("startIndex", 0), op.integer("endIndex", 0), op.integer("stride", 1))}
    )


@rule("sliceStatic sliceDynamic")
def _slices(op: Op) -> Result:
    """Operands take the place of attributes, in this order."""
    names = "beginIds", "endIds", "strides"
    begin, end, steps = (
        op[slot].sizes() if op.has(slot) else op.integers(name, ()) for slot, name in enumerate(names, 1)
    )
    flags = "beginMasks", "endMasks", "squeezeMasks"
    masks = [op[slot].ints() if op.has(slot) else op.integers(name, ()) for slot, name in enumerate(flags, 4)]
    return _with_an_axis(shared.sliced(op[0], begin, end, steps, masks))


@rule("sliceBySize")
def _slice_by_size(op: Op) -> Result:
    return op[0].shaped(common.replaced(op[0].dims, op.integer("axis"), op.integer("size")))


@rule("slidingWindows")
def _sliding(op: Op) -> Result:
    axis, width = op.integer("axis"), op.integer("windowSize")
    count = common.windows(op[0].dims[axis], width, op.integer("step", 1))
    return op[0].shaped(common.replaced(op[0].dims, axis, count, width))


@rule("constantPad")
def _pad(op: Op) -> Result:
    amounts = op[1].sizes() if op.has(1) else op.integers("padAmounts")
    if op.integer("padToGivenOutputSizeMode", 0):
        triples = zip(op[0].dims, amounts[::2], amounts[1::2], strict=True)
        return op[0].shaped(maximum(size, maximum(before, after)) for size, before, after in triples)
    return op[0].shaped(shared.padded(op[0].dims, amounts))


@rule("oneHot")
def _one_hot(op: Op) -> Result:
    axis = op.integer("axis") % (op[0].rank + 1)
    depth = op[1].size() if op.has(1) else op.integer("oneHotVectorSize")
    return op[0].shaped((*op[0].dims[:axis], depth, *op[0].dims[axis:]))
