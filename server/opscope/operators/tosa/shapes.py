"""Carries a TOSA graph's open sizes through its operators."""

from collections.abc import Iterator, Sequence
from functools import partial

from opscope.operators.shapes import (
    UNKNOWN,
    Op,
    Result,
    Rules,
    Shape,
    Size,
    Tensor,
    common,
    completing,
    elements,
)
from opscope.operators.shapes.tensors import vector

RULES = Rules(only_completes=True)

RULES(
    """ABS BITWISE_NOT CAST CEIL CLAMP CLZ COS ERF EXP FLOOR IDENTITY LOG LOGICAL_NOT NEGATE RECIPROCAL
    RESCALE REVERSE RSQRT SCATTER SIGMOID SIN TABLE TANH"""
)(completing.same_shape)
RULES(
    """ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR EQUAL GREATER GREATER_EQUAL INTDIV
    LOGICAL_AND LOGICAL_LEFT_SHIFT LOGICAL_OR LOGICAL_RIGHT_SHIFT LOGICAL_XOR MAXIMUM MINIMUM MUL POW SUB"""
)(completing.broadcast)
RULES("SELECT")(partial(completing.broadcast, count=3))
RULES("RESIZE AVG_POOL2D_ADAPTIVE MAX_POOL2D_ADAPTIVE")(completing.same_batch)
RULES("FULLY_CONNECTED MATMUL MATMUL_T")(completing.same_but_last)
RULES("RESHAPE")(completing.reshape)
RULES("COND_IF")(completing.branch)
RULES("WHILE_LOOP")(completing.while_loop)


def _listed(op: Op, attribute: str, slot: int) -> Shape:
    """A setting that is an attribute in some versions and an operand in others."""
    return op.integers(attribute) if attribute in op.attributes else op[slot].sizes()


def _axes(op: Op, kernel: Sequence[Size], padding: str) -> Iterator[tuple[Size, Size, int, int, int]]:
    """For each spatial axis: size, kernel, stride, dilation, and the padding of both ends."""
    pads = op.integers(padding)
    dilations = op.integers("dilation", (1,) * len(kernel))
    sums = map(sum, zip(pads[::2], pads[1::2], strict=True))
    return zip(op[0].dims[1:-1], kernel, op.integers("stride"), dilations, sums, strict=True)


@RULES("CONV2D CONV3D DEPTHWISE_CONV2D AVG_POOL2D MAX_POOL2D")
def _windows(op: Op) -> Result:
    if "POOL" in op.type:
        kernel: Shape = op.integers("kernel")
    else:
        kernel = op[1].dims[:2] if op.type == "DEPTHWISE_CONV2D" else op[1].dims[1:-1]
    sizes = (common.windows(*axis) for axis in _axes(op, kernel, "pad"))
    return Tensor(None, (op[0].dim(0), *sizes, UNKNOWN))


@RULES("TRANSPOSE_CONV2D")
def _transposed_convolution(op: Op) -> Result:
    axes = _axes(op, op[1].dims[1:-1], "out_pad")
    sizes = ((size - 1) * stride + padding + kernel for size, kernel, stride, _, padding in axes)
    return Tensor(None, (op[0].dim(0), *sizes, UNKNOWN))


@RULES("ARGMAX ARGMIN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM")
def _reduce(op: Op) -> Result:
    return Tensor(None, common.reduce(op[0].dims, [op.integer("axis")], op.type.startswith("REDUCE")))


@RULES("CONCAT CONCAT_SHAPE")
def _concat(op: Op) -> Result:
    return elements.concat(op.operands, op.integer("axis", 0))


@RULES("DIM")
def _dim(op: Op) -> Result:
    return vector([op[0].dim(op.integer("axis"))], None).viewed(op.declared[0].dims)


@RULES("TRANSPOSE")
def _transpose(op: Op) -> Result:
    order = op.integers("perms") if "perms" in op.attributes else op[1].ints()
    return Tensor(None, common.transpose(op[0].shape, order))


@RULES("PAD")
def _pad(op: Op) -> Result:
    pads = _listed(op, "padding", 1)
    sides = zip(op[0].dims, pads[::2], pads[1::2], strict=True)
    return op[0].shaped(size + before + after for size, before, after in sides)


@RULES("TILE")
def _tile(op: Op) -> Result:
    pairs = zip(op[0].dims, _listed(op, "multiples", 1), strict=True)
    return op[0].shaped(size * times for size, times in pairs)


@RULES("SLICE")
def _slice(op: Op) -> Result:
    cuts = zip(op[0].dims, _listed(op, "start", 1), _listed(op, "size", 2), strict=True)
    return op[0].shaped(size - start if length == -1 else length for size, start, length in cuts)


@RULES("GATHER")
def _gather(op: Op) -> Result:
    return op[0].shaped((*op[1].dims, op[0].dim(2)))
