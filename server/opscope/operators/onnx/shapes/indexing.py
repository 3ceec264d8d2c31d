"""Operators that pick elements."""

from opscope.operators.onnx.shapes.registry import MICROSOFT, RULES, gives, listed, results
from opscope.operators.shapes import UNKNOWN, Op, Result, Shape, Size, Tensor, Unknown, common, elements
from opscope.operators.shapes.sizes import at_least
from opscope.operators.shapes.tensors import unknown_dims

gives("NonZero NonMaxSuppression", "int64")
gives("TopK", 0, "int64")
gives("OneHot", 2)


@RULES("Gather")
def _gather(op: Op) -> Tensor:
    return elements.gather(op[0], op[1], op.integer("axis", 0))


@RULES("GatherElements")
def _gather_elements(op: Op) -> Result:
    return results(op, op[1].shape)


@RULES("GatherND")
@RULES("GatherND", MICROSOFT)
def _gather_nd(op: Op) -> Result:
    *outer, depth = op[1].dims
    if not isinstance(depth, int):
        raise Unknown
    return results(op, (*outer, *op[0].dims[op.integer("batch_dims", 0) + depth :]))


@RULES("Slice")
def _slice(op: Op) -> Tensor:
    data = op[0]
    try:
        starts: Shape = op[1].sizes() if op.has(1) else op.integers("starts")
        stops: Shape = op[2].sizes() if op.has(1) else op.integers("ends")
        axes = listed(op, "axes", 3) or range(len(starts))
        steps = op[4].sizes() if op.has(4) else (1,) * len(starts)
    except Unknown:
        return data.shaped(unknown_dims(data.rank))
    cuts: dict[int, tuple[Size | None, Size | None, Size]] = {}
    for axis, start, stop, step in zip(axes, starts, stops, steps, strict=True):
        if isinstance(step, int) and step < 0 and not _backward_as_python(data.dim(axis), start, stop):
            step = UNKNOWN
        cuts[common.axis_of(axis, data.rank)] = start, stop, step
    return elements.sliced(data, cuts)


def _backward_as_python(size: Size, start: Size, stop: Size) -> bool:
    """ONNX moves a start that lies before the front onto it, and onnxruntime runs a huge end to the front."""
    return (start == -1 or at_least(start, 0) or at_least(start + size, 0)) and not at_least(stop, 2**31 - 1)


@RULES("TopK")
def _top_k(op: Op) -> Result:
    shape = common.replaced(
        op[0].dims, op.integer("axis", -1), op[1].size() if op.has(1) else op.integer("k")
    )
    return results(op, shape, shape)


@RULES("NonZero")
def _non_zero(op: Op) -> Result:
    return results(op, (len(op[0].shape or ()) or UNKNOWN, UNKNOWN))


@RULES("NonMaxSuppression")
def _non_max_suppression(op: Op) -> Result:
    return results(op, (UNKNOWN, 3))


@RULES("Compress")
def _compress(op: Op) -> Result:
    if "axis" not in op.attributes:
        return results(op, (UNKNOWN,))
    return results(op, common.replaced(op[0].dims, op.integer("axis"), UNKNOWN))


@RULES("OneHot")
def _one_hot(op: Op) -> Result:
    axis = common.axis_of(op.integer("axis", -1), op[0].rank + 1)
    return results(op, (*op[0].dims[:axis], op[1].size(), *op[0].dims[axis:]))
