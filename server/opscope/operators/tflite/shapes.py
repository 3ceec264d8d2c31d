"""Carries a TFLite model's open sizes through its operators. Many are TensorFlow's under another name."""

import dataclasses
from collections.abc import Sequence

from opscope.operators.shapes import (
    UNKNOWN,
    Op,
    Result,
    Rules,
    Size,
    Tensor,
    Unknown,
    common,
    completing,
    elements,
)
from opscope.operators.shapes.sizes import ceil_div, product
from opscope.operators.tensorflow import shapes

RULES = Rules(only_completes=True)

_SPELLED_ALIKE = """Add AddN ArgMax ArgMin Atan2 BatchMatMul BatchToSpaceND BitwiseXor BroadcastArgs
    BroadcastTo Cast DepthToSpace Div Equal ExpandDims Fill FloorDiv FloorMod GatherNd Greater GreaterEqual
    Less LessEqual LogicalAnd LogicalOr Maximum Mean Minimum MirrorPad Mul NotEqual OneHot Pack Pad PadV2 Pow
    Range ResizeBilinear ResizeNearestNeighbor ReverseV2 RightShift ScatterNd Select SelectV2 Shape Slice
    SpaceToBatchND SpaceToDepth Split SplitV SquaredDifference Squeeze StridedSlice Sub Sum Tile TopKV2
    Transpose Unpack ZerosLike"""
_REDUCTIONS = {f"REDUCE{name.upper()}": name for name in ("All", "Any", "Max", "Min", "Prod")}
_TENSORFLOW_NAMES = {name.upper(): name for name in _SPELLED_ALIKE.split()} | _REDUCTIONS


def _as_tensorflow(op: Op) -> Result:
    name = _TENSORFLOW_NAMES.get(op.type.replace("_", ""), "")
    rule = shapes.RULES.by_type.get(("", name))
    if rule is None or op.domain or op.attributes.get("offset"):  # a slice whose ends are lengths
        raise Unknown
    attributes = {**op.attributes, "num_split": op.output_count}
    return rule(dataclasses.replace(op, type=name, attributes=attributes))


RULES.fallback = _as_tensorflow
RULES(
    """ABS CEIL COS CUMSUM DEQUANTIZE DYNAMIC_UPDATE_SLICE ELU EXP FAKE_QUANT FLOOR GELU HARD_SWISH
    L2_NORMALIZATION LEAKY_RELU LOCAL_RESPONSE_NORMALIZATION LOG LOG_SOFTMAX LOGICAL_NOT LOGISTIC NEG QUANTIZE
    RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 REVERSE_SEQUENCE ROUND RSQRT SIGN SIN SOFTMAX SQRT SQUARE TANH"""
)(completing.same_shape)
RULES("PRELU")(completing.broadcast)
RULES("RNN SVDF UNIDIRECTIONAL_SEQUENCE_LSTM UNIDIRECTIONAL_SEQUENCE_RNN")(completing.same_but_last)
RULES("RESHAPE")(completing.reshape)
RULES("IF STABLEHLO_CASE")(completing.branch)
RULES("WHILE STABLEHLO_WHILE")(completing.while_loop)


def _windows(op: Op, kernel: Sequence[Size]) -> Result:
    sizes = []
    for axis, size, width in zip("dhw"[-len(kernel) :], op[0].dims[1:-1], kernel, strict=True):
        stride, dilation = op.integer(f"stride_{axis}"), op.integer(f"dilation_{axis}_factor", 1)
        is_padded = op.string("padding") == "SAME"
        sizes.append(ceil_div(size, stride) if is_padded else common.windows(size, width, stride, dilation))
    return Tensor(None, (op[0].dim(0), *sizes, UNKNOWN))


@RULES("CONV_2D CONV_3D DEPTHWISE_CONV_2D")
def _convolution(op: Op) -> Result:
    return _windows(op, op[1].dims[:3] if op.type == "CONV_3D" else op[1].dims[1:3])


@RULES("AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D")
def _pool(op: Op) -> Result:
    return _windows(op, [op.integer("filter_height"), op.integer("filter_width")])


@RULES("TRANSPOSE_CONV CONV_3D_TRANSPOSE")
def _transposed_convolution(op: Op) -> Result:
    return Tensor(None, (op[2].dim(0), *op[0].sizes()[1:]))


@RULES("FULLY_CONNECTED")
def _fully_connected(op: Op) -> Result:
    if op.integer("keep_num_dims", 0):
        return completing.same_but_last(op)
    return Tensor(None, (product(op[0].dims) // op[1].dim(1), UNKNOWN))


@RULES("CONCATENATION")
def _concatenation(op: Op) -> Result:
    return elements.concat(op.operands, op.integer("axis"))


@RULES("GATHER")
def _gather(op: Op) -> Result:
    axis, shared = op.integer("axis", 0), op.integer("batch_dims", 0)
    if not shared:
        return elements.gather(op[0], op[1], axis)
    return op[0].shaped(common.replaced(op[0].dims, axis, *op[1].dims[shared:]))


@RULES("EMBEDDING_LOOKUP")
def _embedding(op: Op) -> Result:
    return Tensor(None, (*op[0].dims, *op[1].dims[1:]))
