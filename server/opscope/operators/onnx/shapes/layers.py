"""Matrix products, normalization, recurrent layers and quantization."""

from opscope.operators.onnx.shapes.arithmetic import same_shape
from opscope.operators.onnx.shapes.registry import MICROSOFT, RULES, gives, named_by, results
from opscope.operators.shapes import UNKNOWN, Impossible, Op, Result, Size, Tensor, Unknown, common
from opscope.operators.shapes.einsum import einsum
from opscope.operators.shapes.sizes import differ
from opscope.operators.shapes.tensors import text, unknown_dims

gives("MatMulInteger", "int32")
gives("QLinearMatMul", 7)
gives("LayerNormalization", 0, named_by("stash_type", "float32"))
gives("SimplifiedLayerNormalization", 1, named_by("stash_type", "float32"))
gives("BatchNormalization", 0, 3)
gives("DynamicQuantizeLinear", "uint8", "float32", "uint8")
for _domain in ("", MICROSOFT):
    gives(
        "QuantizeLinear",
        named_by("output_dtype", lambda op: op[2].dtype if op.has(2) else "uint8"),
        domain=_domain,
    )
    gives("DequantizeLinear", named_by("output_dtype", 1), domain=_domain)
    RULES("QuantizeLinear DequantizeLinear", _domain)(same_shape)


@RULES("MatMul MatMulInteger QLinearMatMul")
def matmul(op: Op) -> Result:
    return results(op, common.matmul(op[0].dims, op[3 if op.type == "QLinearMatMul" else 1].dims))


@RULES("Gemm")
@RULES("FusedGemm QGemm", MICROSOFT)
def _gemm(op: Op) -> Result:
    weight, bias = (3, 6) if op.type == "QGemm" else (1, 2)
    a, b = (unknown_dims(2) if op[slot].shape is None else op[slot].dims for slot in (0, weight))
    # Before operator set 29, a higher rank is from the first exporters, who relied on Caffe2 to flatten.
    if len(b) != 2 or (len(a) != 2 and op.version < 29) or (op[0].shape is None and op.version >= 29):
        raise Unknown
    if op.integer("transA", 0):
        a = (*a[:-2], *a[-2:][::-1])
    shape = common.matmul(a, b[::-1] if op.integer("transB", 0) else b)
    common.broadcast(shape, op[bias].shape or ())
    return results(op, shape)


@RULES("Einsum")
def _einsum(op: Op) -> Result:
    return results(op, einsum(op.string("equation"), [operand.shape for operand in op.operands]))


@RULES("LayerNormalization SimplifiedLayerNormalization")
def _layer_normalization(op: Op) -> Result:
    shape = op[0].dims
    for factor in op.operands[1:]:
        # onnxruntime also takes the normalized axes flattened.
        if factor.shape and (len(factor.shape) > 1 or op.integer("axis", -1) in (-1, len(shape) - 1)):
            common.broadcast(shape, factor.shape)
    statistics = common.reduce(
        shape, range(common.axis_of(op.integer("axis", -1), len(shape)), len(shape)), True
    )
    return results(op, shape, statistics, statistics)


def check_channels(channels: Size, factor: Tensor) -> None:
    """For a bias or scale that has one value for each channel."""
    if factor.shape and len(factor.shape) == 1 and differ(channels, factor.shape[0]):
        message = f"There are {channels} channels, but {factor.shape[0]} values to scale or shift them by."
        raise Impossible("impossible-broadcast", message)


@RULES("BatchNormalization")
def _batch_normalization(op: Op) -> Result:
    for factor in op.operands[1:] if len(op[0].shape or ()) > 1 else ():
        check_channels(op[0].dims[1], factor)
    return results(op, op[0].shape, *[op[3].shape] * 4)


@RULES("DynamicQuantizeLinear")
def _dynamic_quantize(op: Op) -> Result:
    return results(op, op[0].shape, (), ())


def _check_gates(op: Op, directions: int, hidden: Size) -> None:
    rows = {"LSTM": 4, "GRU": 3, "RNN": 1}[op.type] * hidden
    needed = (directions, rows, op[0].dim(-1)), (directions, rows, hidden), (directions, 2 * rows)
    for name, operand, wanted in zip("WRB", op.operands[1:], needed, strict=False):
        shape = operand.shape
        if shape and len(shape) == len(wanted) and any(map(differ, shape, wanted)):
            message = f"{name} is {text(shape)}, but this input and hidden size need {text(wanted)}."
            raise Impossible("impossible-broadcast" if name == "B" else "impossible-matmul", message)


@RULES("LSTM GRU RNN")
@RULES("DynamicQuantizeLSTM AttnLSTM", MICROSOFT)
def _recurrent(op: Op) -> Result:
    directions = 2 if op.string("direction", "forward") == "bidirectional" else 1
    hidden: Size = UNKNOWN if op.domain else op[2].dim(-1)
    if "hidden_size" in op.attributes:
        hidden = op.integer("hidden_size")
    if not op.domain:
        _check_gates(op, directions, hidden)
    first, second = op[0].dim(0), op[0].dim(1)
    if op.integer("layout", 0):
        return results(op, (first, second, directions, hidden), *[(first, directions, hidden)] * 2)
    return results(op, (first, directions, second, hidden), *[(directions, second, hidden)] * 2)
