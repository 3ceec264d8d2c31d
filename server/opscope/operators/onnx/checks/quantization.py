"""Whether scales and zero points fit the ONNX tensors that they describe."""

from opscope.operators.checks import Checks, may_be_single, may_equal
from opscope.operators.onnx.shapes.registry import MICROSOFT
from opscope.operators.shapes import Impossible, Op, Size, Tensor, common
from opscope.operators.shapes.sizes import ceil_div, differ, product
from opscope.operators.shapes.tensors import text

CHECKS = Checks()

# By operator, the slots of the scales and zero points that can only be one for a whole tensor.
_PER_TENSOR = {
    "QLinearConv": (1, 2, 6, 7),
    "QLinearMatMul": (6, 7),
    "ConvInteger": (2,),
    "QGemm": (1, 2, 7, 8),
    "QLinearAdd": (1, 2, 4, 5, 6, 7),
    "QLinearMul": (1, 2, 4, 5, 6, 7),
}
# By operator, the slot of the weight, the axis of its output channels, and the slots that describe those.
_PER_CHANNEL = {
    "QLinearConv": (3, 0, (4, 5)),
    "ConvInteger": (1, 0, (3,)),
    "QLinearMatMul": (3, -1, (4, 5)),
    "MatMulInteger": (1, -1, (3,)),
    "QGemm": (3, -1, (4, 5)),
    "DynamicQuantizeMatMul": (1, -1, (2, 3)),
    "MatMulIntegerToFloat": (1, -1, (3, 5)),
}


def _require(holds: object, message: str) -> None:
    if not holds:
        raise Impossible("quantization-mismatch", message)


@CHECKS("QuantizeLinear DequantizeLinear")
@CHECKS("QuantizeLinear DequantizeLinear", MICROSOFT)
def _zero_points(op: Op) -> None:
    scales, zeros = op[1], op[2]
    _require(
        may_equal(scales.dims, zeros.dims) or (may_be_single(scales) and may_be_single(zeros)),
        f"Scales of {text(scales.dims)} do not go with zero points of {text(zeros.dims)}.",
    )


@CHECKS("QuantizeLinear DequantizeLinear")
@CHECKS("QuantizeLinear DequantizeLinear", MICROSOFT)
def _scales(op: Op) -> None:
    data, scales, block = op[0], op[1], op.integer("block_size", 0)
    if may_be_single(scales):
        _require(block <= 0 or scales.shape != (), f"Blocks of {block} need a scale each, but there is one.")
        return
    axis = op.integer("axis", 1)
    where = f"axis {axis} of {text(data.dims)}"
    default = "" if "axis" in op.attributes else " The axis is not given, and defaults to 1."
    _require(
        -data.rank <= axis < data.rank, f"There is no {where} for scales of {text(scales.dims)}.{default}"
    )
    size = data.dims[axis]
    wanted = common.replaced(data.dims, axis, ceil_div(size, block)) if block > 0 else (size,)
    where = f"blocks of {block} along {where}" if block > 0 else where
    _require(
        may_equal(scales.dims, wanted),
        f"The scales are {text(scales.dims)}, but must be {text(wanted)} for {where}.{default}",
    )


@CHECKS("QLinearConv QLinearMatMul ConvInteger")
@CHECKS("QLinearConv QGemm QLinearAdd QLinearMul", MICROSOFT)
def _per_tensor(op: Op) -> None:
    for slot in _PER_TENSOR[op.type]:
        shape = text(op[slot].shape or ())
        _require(may_be_single(op[slot]), f"Operand {slot} must be one scale or zero point, but is {shape}.")


@CHECKS("QLinearConv ConvInteger QLinearMatMul MatMulInteger")
@CHECKS("QLinearConv QGemm DynamicQuantizeMatMul MatMulIntegerToFloat", MICROSOFT)
def _per_channel(op: Op) -> None:
    weight, axis, slots = _PER_CHANNEL[op.type]
    if op[weight].rank < 2:
        return
    channels = op[weight].dims[0 if op.integer("transB", 0) else axis]
    for slot in slots:
        if not may_be_single(op[slot]):
            _require(
                not differ(op[slot].dims[-1], channels),
                f"{text(op[weight].dims)} has {channels} output channels, "
                f"but its scales or zero points are {text(op[slot].dims)}.",
            )


@CHECKS("MatMulNBits", MICROSOFT)
def _blocks(op: Op) -> None:
    rows, block, bits = op.integer("N"), op.integer("block_size"), op.integer("bits", 4)
    if block <= 0 or op.integer("weight_prepacked", 0):
        return
    blocks = ceil_div(op.integer("K"), block)
    subject = f"{rows} rows of {blocks} blocks need"
    _check_count(op[1], rows * blocks * ceil_div(block * bits, 8), subject, "bytes")
    _check_count(op[2], rows * blocks, subject, "scales")
    if op[3].dtype == "uint8":
        _check_count(op[3], rows * ceil_div(blocks * bits, 8), subject, "bytes of zero points")
    elif op[3].dtype:
        _check_count(op[3], rows * blocks, subject, "zero points")


def _check_count(tensor: Tensor, wanted: Size, subject: str, noun: str) -> None:
    count = product(tensor.dims)
    _require(not differ(count, wanted), f"{subject} {wanted} {noun}, but there are {count}.")
