"""Carries an OpenVINO model's open sizes through its layers. Most are ONNX's in another form."""

import dataclasses
from collections.abc import Callable, Sequence

from opscope.ir import Json
from opscope.operators.onnx.shapes import RULES as ONNX
from opscope.operators.onnx.shapes.layout import parts
from opscope.operators.openvino import control, meanings
from opscope.operators.shapes import (
    UNKNOWN,
    Op,
    Result,
    Rule,
    Rules,
    Size,
    Tensor,
    Unknown,
    common,
    completing,
    elements,
)
from opscope.operators.shapes.einsum import einsum
from opscope.operators.shapes.sizes import ceil_div, minimum, total
from opscope.operators.shapes.tensors import unknown_dims, vector
from opscope.operators.tensorflow.shapes import RULES as TENSORFLOW

RULES = Rules(only_completes=True)
_ONNX_VERSION = 21


def _rule(types: str) -> Callable[[Rule], Rule]:
    """The file states every dtype, and what it states holds."""

    def register(rule: Rule) -> Rule:
        def typed(op: Op) -> Result:
            found = rule(op)
            pairs = zip([found] if isinstance(found, Tensor) else found, op.declared, strict=False)
            return [
                each if each.dtype == said.dtype else elements.cast(each, said.dtype) for each, said in pairs
            ]

        RULES(types)(typed)
        return rule

    return register


def _as(rules: Rules, type: str, op: Op, inputs: Sequence[Tensor | None] = (), **attributes: Json) -> Result:
    return rules.by_type["", type](
        dataclasses.replace(
            op, type=type, version=_ONNX_VERSION, inputs=inputs or op.inputs, attributes=attributes
        )
    )


_ALIKE = """Abs Add BitwiseAnd Concat Equal Floor GatherElements GatherND Greater GridSample Less NonZero
    Range Sqrt Unsqueeze"""
_RENAMED = {name: name for name in _ALIKE.split()} | {
    "Ceiling": "Ceil",
    "FloorMod": "Mod",
    "GreaterEqual": "GreaterOrEqual",
    "LessEqual": "LessOrEqual",
    "LogicalAnd": "And",
    "LogicalNot": "Not",
    "LogicalOr": "Or",
    "Maximum": "Max",
    "Minimum": "Min",
    "Multiply": "Mul",
    "Negative": "Neg",
    "Power": "Pow",
    "Select": "Where",
    "ShapeOf": "Shape",
    "Subtract": "Sub",
}

_rule(
    f"""{meanings.UNARY} BatchNormInference Clamp CumSum Elu FakeConvert FakeQuantize GRN Gelu
    GroupNormalization HSigmoid HSwish HardSigmoid Inverse LRN LogSoftmax MVN Mish NormalizeL2 PReLU PRelu
    ReLU Relu Reverse ReverseSequence Roll ScatterElementsUpdate ScatterNDUpdate Selu ShuffleChannels Sigmoid
    SliceScatter SoftMax SoftPlus SoftSign Softmax Swish Tanh Bucketize"""
)(completing.same_shape)
_rule(
    "BitwiseLeftShift BitwiseOr BitwiseRightShift BitwiseXor LogicalXor Mod NotEqual SquaredDifference Xor"
)(completing.broadcast)
_rule("Assign Convert ConvertLike Identity Result")(lambda op: op[0])
_rule("ConvertPromoteTypes")(lambda op: op.operands)
_rule("If")(control.branch)
_rule("Loop TensorIterator")(control.loop)
_rule("Einsum")(lambda op: Tensor(None, einsum(op.string("equation"), [each.shape for each in op.operands])))
_rule("RandomUniform")(lambda op: Tensor(None, op[0].sizes()))
_rule("Eye")(lambda op: Tensor(None, (*(op[3].sizes() if op.has(3) else ()), op[0].size(), op[1].size())))
_rule("ScaledDotProductAttention")(lambda op: op[0].shaped((*op[0].dims[:-1], op[2].dim(-1))))
_rule("LSTMCell GRUCell RNNCell")(lambda op: [Tensor(None, (op[0].dim(0), UNKNOWN))] * 2)
_rule("AdaptiveAvgPool AdaptiveMaxPool")(lambda op: [Tensor(None, (*op[0].dims[:2], *op[1].sizes()))] * 2)
_rule("ROIAlign ROIPooling")(lambda op: Tensor(None, (op[1].dim(0), op[0].dim(1), UNKNOWN, UNKNOWN)))
_rule("EmbeddingBagOffsets EmbeddingBagOffsetsSum")(lambda op: op[0].shaped((op[2].dim(0), *op[0].dims[1:])))
_rule("EmbeddingBagPacked EmbeddingBagPackedSum")(lambda op: op[0].shaped((op[1].dim(0), *op[0].dims[1:])))
_rule("RegionYolo ReorgYolo")(completing.same_batch)
_rule("Reshape")(lambda op: _as(ONNX, "Reshape", op, allowzero=not op.integer("special_zero")))
_rule("Split")(lambda op: _as(ONNX, "Split", op, [op[0]], axis=op[1].ints()[0]))
_rule("Transpose")(lambda op: elements.transpose(op[0], op[1].ints() or range(op[0].rank)[::-1]))


@_rule(" ".join(_RENAMED))
def _renamed(op: Op) -> Result:
    if op.attributes.get("auto_broadcast") == "pdpd":  # the second operand fits into the first
        return op[0].like()
    return _as(ONNX, _RENAMED[op.type], op, **op.attributes)


@_rule("ReadValue")
def _variable(op: Op) -> Result:
    """The first value gives only the batch, since each run may leave the rest of another size."""
    return Tensor(None, (op[0].dim(0) or UNKNOWN, *unknown_dims(op.declared[0].rank - 1)))


@_rule("Divide")
def _divide(op: Op) -> Result:
    rounds_down = "int" in (op[0].dtype or "") and op.integer("m_pythondiv", 1)
    return (
        elements.elementwise(elements.floor_divide, op.operands, op[0].dtype)
        if rounds_down
        else _as(ONNX, "Div", op)
    )


@_rule("MatMul")
def _matmul(op: Op) -> Result:
    a, b = (
        (*dims[:-2], *dims[:-3:-1]) if op.integer(flag, 0) else dims
        for dims, flag in ((op[0].dims, "transpose_a"), (op[1].dims, "transpose_b"))
    )
    return Tensor(None, common.matmul(a, b))


@_rule("LSTMSequence GRUSequence RNNSequence")
def _sequence(op: Op) -> Result:
    batch, steps, _ = op[0].dims
    state = Tensor(None, (batch, UNKNOWN, UNKNOWN))
    return [Tensor(None, (batch, UNKNOWN, steps, UNKNOWN)), state, state]


@_rule(
    "ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogicalAnd ReduceLogicalOr"
)
def _reduce(op: Op) -> Result:
    type = "ReduceL1" if "Logical" in op.type else op.type
    return _as(ONNX, type, op, keepdims=op.integer("keep_dims", 0), noop_with_empty_axes=1)


@_rule("TopK")
def _top_k(op: Op) -> Result:
    axis = op.integer("axis")
    return [Tensor(None, common.replaced(op[0].dims, axis, minimum(op[1].size(), op[0].dim(axis))))] * 2


@_rule("DetectionOutput")
def _detections(op: Op) -> Result:
    """Room for the most that it may find in the whole batch."""
    batch, scores = op[1].dims
    kept, per_class = op.attributes.get("keep_top_k"), op.integer("top_k", -1)
    kept = kept[0] if isinstance(kept, list) and kept else kept
    if not isinstance(kept, int):
        raise Unknown
    most: Size = kept if kept > 0 else scores
    if kept == -1 and per_class > 0:
        priors = op[2].dim(2) // (4 if op.integer("normalized", 0) else 5)
        most = per_class * (op.integer("num_classes", 0) or scores // priors)
    return Tensor(None, (1, 1, batch * most, 7))


# Layout


@_rule("Squeeze")
def _squeeze(op: Op) -> Result:
    """An axis that is not of size 1 stays."""
    dims = op[0].dims
    axes = (
        [axis for axis in op[1].ints() if dims[axis] == 1 or not isinstance(dims[axis], int)]
        if op.has(1)
        else None
    )
    return op[0].viewed(common.squeeze(dims, None if op[1].shape == (0,) else axes))


@_rule("Broadcast")
def _broadcast(op: Op) -> Result:
    mode = op.string("mode", "numpy").lower()
    if mode == "bidirectional":
        return _as(ONNX, "Expand", op)
    shape = op[1].sizes()
    if mode == "numpy" and op[0].values and len(op[0].values) == 1:
        return elements.filled(shape, op[0].values[0], op[0].dtype)
    return op[0].shaped(shape)


@_rule("Tile")
def _tile(op: Op) -> Result:
    dims, repeats = op[0].dims, op[1].sizes()
    rank = max(len(dims), len(repeats))
    dims, repeats = ((1,) * (rank - len(each)) + each for each in (dims, repeats))
    return op[0].shaped(size * times for size, times in zip(dims, repeats, strict=True))


@_rule("Gather")
def _gather(op: Op) -> Result:
    return _as(TENSORFLOW, "GatherV2", op, **op.attributes)


@_rule("Slice")
def _slice(op: Op) -> Result:
    axes = op[4].ints() if op.has(4) else range(len(op[1].sizes()))
    cuts = zip(axes, op[1].sizes(), op[2].sizes(), op[3].sizes(), strict=True)
    return elements.sliced(op[0], {common.axis_of(cut[0], op[0].rank): cut[1:] for cut in cuts})


@_rule("StridedSlice")
def _strided_slice(op: Op) -> Result:
    masks = {
        name: sum(bit << at for at, bit in enumerate(op.integers(name, ())))
        for name in op.attributes
        if name.endswith("_mask")
    }
    steps = op[3] if op.has(3) else vector([1] * len(op[1].sizes()))
    return _as(TENSORFLOW, "StridedSlice", op, [op[0], op[1], op[2], steps], **masks)


@_rule("VariadicSplit")
def _variadic_split(op: Op) -> Result:
    axis, lengths = common.axis_of(op[1].ints()[0], op[0].rank), op[2].sizes()
    rest = op[0].dims[axis] - total(length for length in lengths if length != -1)
    return parts(op[0], axis, tuple(rest if length == -1 else length for length in lengths))


@_rule("ScatterUpdate")
def _scatter(op: Op) -> Result:
    """Converters change one size of a shape with it."""
    data = op[0]
    if data.values is None or data.rank != 1 or op[1].values is None or op[2].values is None:
        return data.like()
    values = list(data.values)
    for at, value in zip(op[1].ints(), op[2].values, strict=True):
        values[at] = value
    return vector(values, data.dtype)


@_rule("Pad")
def _pad(op: Op) -> Result:
    return op[0].shaped(map(total, zip(op[0].dims, op[1].sizes(), op[2].sizes(), strict=True)))


@_rule("OneHot")
def _one_hot(op: Op) -> Result:
    return _as(ONNX, "OneHot", op, axis=op.integer("axis"))


@_rule("DepthToSpace SpaceToDepth")
def _blocks(op: Op) -> Result:
    return _as(ONNX, op.type, op, blocksize=op.integer("block_size", 1))


# Windows


def _window(op: Op) -> dict[str, Json]:
    """ONNX's attributes."""
    return {
        "strides": op.integers("strides"),
        "dilations": op.integers("dilations", ()),
        "pads": op.integers("pads_begin", ()) + op.integers("pads_end", ()),
        "auto_pad": op.string("auto_pad", "").upper(),
    }


@_rule("Convolution BinaryConvolution GroupConvolution DeformableConvolution")
def _convolution(op: Op) -> Result:
    kernel = op[2 if op.type == "DeformableConvolution" else 1].dims[2 - op[0].rank :]
    return _as(ONNX, "Conv", op, [op[0], Tensor(None, (UNKNOWN, UNKNOWN, *kernel))], **_window(op))


@_rule("ConvolutionBackpropData GroupConvolutionBackpropData")
def _transposed_convolution(op: Op) -> Result:
    if op.has(2):
        return Tensor(None, (op[0].dim(0), UNKNOWN, *op[2].sizes()))
    window = _window(op) | {"output_padding": op.integers("output_padding", ())}
    if str(window["auto_pad"]).startswith("SAME"):  # without a size to reach, nothing is padded
        window["auto_pad"] = "VALID"
    kernel = Tensor(None, (UNKNOWN, UNKNOWN, *op[1].dims[2 - op[0].rank :]))
    return _as(ONNX, "ConvTranspose", op, [op[0], kernel], **window)


@_rule("AvgPool MaxPool")
def _pool(op: Op) -> Result:
    window, kernel, rounding = _window(op), op.integers("kernel"), op.string("rounding_type", "floor").lower()
    count, padding = len(kernel), window["auto_pad"]
    pads = window["pads"] if window["pads"] and padding != "VALID" else (0,) * 2 * count
    sizes: list[Size] = []
    for axis, (size, stride) in enumerate(zip(op[0].dims[2:], window["strides"], strict=True)):
        spare = pads[axis] + pads[count + axis] + (0 if rounding == "floor" else stride - 1)
        places = common.windows(
            size, kernel[axis], stride, (window["dilations"] or (1,) * count)[axis], spare
        )
        if rounding == "ceil_torch":  # no window starts in the padding at the end
            places = minimum(places, ceil_div(size + pads[axis], stride))
        sizes.append(ceil_div(size, stride) if padding.startswith("SAME") else places)
    return [Tensor(None, (*op[0].dims[:2], *sizes))] * 2


@_rule("Interpolate")
def _interpolate(op: Op) -> Result:
    version, by_scales = op.string("version"), op.string("shape_calculation_mode", "").lower() == "scales"
    if any(op.integers("pads_begin", ()) + op.integers("pads_end", ())):
        raise Unknown
    wanted = op[2 if version == "opset4" and by_scales else 1]
    listed = op.attributes.get("axes")
    if listed is None:
        slot = 3 if version == "opset4" else 2
        listed = op[slot].ints() if op.has(slot) else tuple(range(op[0].rank))
    inputs = [op[0], None, wanted] if by_scales else [op[0], None, None, wanted]
    return _as(ONNX, "Resize", op, inputs, axes=[listed] if isinstance(listed, int) else listed)
