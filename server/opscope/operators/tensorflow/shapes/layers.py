"""Biases, normalization, fused recurrent cells, losses and quantization."""

from opscope.operators.shapes import UNKNOWN, Impossible, Op, Result, Tensor, common
from opscope.operators.shapes.sizes import differ
from opscope.operators.shapes.tensors import text
from opscope.operators.tensorflow.shapes.arithmetic import matrix_product
from opscope.operators.tensorflow.shapes.registry import (
    channel_axis,
    check_dtypes,
    fixed,
    like,
    of_rank,
    rule,
)
from opscope.operators.tensorflow.shapes.spatial import convolution, pool

_SCALAR = Tensor("float32", ())

like(
    """BatchNormWithGlobalNormalization FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars
    FakeQuantWithMinMaxVarsPerChannel QuantizeAndDequantize QuantizeAndDequantizeV2 QuantizeAndDequantizeV3
    QuantizeAndDequantizeV4 _FusedBatchNormEx Prelu""",
    0,
)
like("Dequantize UniformDequantize", 0, dtypes="float32")
like("UniformQuantize UniformRequantize", 0)
like("QuantizeV2", 0, 1, 2)
fixed("RequantizationRange", (), ())


@rule("BiasAdd BiasAddV1")
def _bias(op: Op) -> Result:
    check_dtypes(op)
    shape, axis, length = op[0].dims, channel_axis(op), op[1].dim(0)
    if differ(shape[axis], length):
        message = f"A bias of {length} cannot be added to the {shape[axis]} channels of {text(shape)}."
        raise Impossible("impossible-broadcast", message)
    return op[0].shaped(common.replaced(shape, axis, common.clearest(shape[axis], length)))


@rule("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")
def _batch_normalization(op: Op) -> Result:
    """The size of the reserved spaces depends on the device."""
    shape, axis = of_rank(op[0], len(op.string("data_format", "NHWC"))), channel_axis(op)
    if differ(shape[axis], op[1].dim(0)):
        message = f"A scale of {op[1].dim(0)} does not fit the {shape[axis]} channels of {text(shape)}."
        raise Impossible("impossible-broadcast", message)
    channels = common.clearest(shape[axis], op[1].dim(0))
    return [op[0].shaped(common.replaced(shape, axis, channels)), *[op[1].shaped((channels,))] * 4]


@rule("LSTMBlockCell")
def _lstm_cell(op: Op) -> Result:
    return [op[0].shaped((op[0].dim(0), common.clearest(op[1].dim(1), op[3].dim(1) // 4)))] * 7


@rule("BlockLSTM BlockLSTMV2")
def _lstm(op: Op) -> Result:
    units = common.clearest(op[2].dim(1), op[4].dim(1) // 4)
    return [op[1].shaped((op[1].dim(0), op[1].dim(1), units))] * 7


@rule("GRUBlockCell")
def _gru_cell(op: Op) -> Result:
    return [op[0].shaped((op[0].dim(0), common.clearest(op[1].dim(1), op[3].dim(1))))] * 4


@rule("CudnnRNN CudnnRNNV2 CudnnRNNV3")
def _cudnn(op: Op) -> Result:
    directions = 2 if op.string("direction", "") == "bidirectional" else 1
    results = [op[0].shaped((op[0].dim(0), op[0].dim(1), directions * op[1].dim(2))), op[1].like()]
    return [*results, op[2].like()] if op.string("rnn_mode", "lstm") == "lstm" else results


@rule("SoftmaxCrossEntropyWithLogits")
def _cross_entropy(op: Op) -> Result:
    shape = common.broadcast(
        *(of_rank(each, 2) if each.shape is None else each.shape for each in op.operands)
    )
    return [op[0].shaped(shape[:1]), op[0].shaped(shape)]


@rule("SparseSoftmaxCrossEntropyWithLogits")
def _sparse_cross_entropy(op: Op) -> Result:
    batch = common.clearest(op[0].dim(0), op[1].dim(0))
    return [op[0].shaped((batch,)), op[0].shaped((batch, op[0].dim(1)))]


@rule("CTCLoss CTCLossV2")
def _ctc_loss(op: Op) -> Result:
    return [op[0].shaped((op[0].dim(1),)), op[0].shaped(of_rank(op[0], 3))]


@rule("CTCGreedyDecoder")
def _ctc_decoder(op: Op) -> Result:
    return [
        *(Tensor(None, shape) for shape in ((UNKNOWN, 2), (UNKNOWN,), (2,))),
        op[0].shaped((op[0].dim(1), 1)),
    ]


@rule("QuantizedConv2D QuantizedMatMul", "qint32")
@rule("QuantizedAvgPool QuantizedMaxPool QuantizedBiasAdd QuantizeDownAndShrinkRange Requantize")
@rule("QuantizedRelu QuantizedRelu6", "quint8")
def _quantized(op: Op) -> Result:
    """The result of the plain operator, and its range."""
    if op.type == "QuantizedConv2D":
        result = convolution(op)
    elif op.type == "QuantizedMatMul":
        result = matrix_product(op)
    else:
        result = pool(op)[0] if op.type.endswith("Pool") else op[0]
    return [Tensor(None, result.shape), _SCALAR, _SCALAR]
