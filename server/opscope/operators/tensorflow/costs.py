"""Multiply-accumulates of TensorFlow's operators."""

from opscope.operators.costs.patterns import (
    ALL_BUT_LAST,
    FIRST_TWO,
    convolution,
    einsum,
    kernel_gradient,
    matrix_product,
    nothing,
    recurrence,
    stacked_recurrence,
    transposed_convolution,
)
from opscope.operators.costs.site import Rules, Site, Size, UncountableError, product

_GATES = {"rnn_relu": 1, "rnn_tanh": 1, "gru": 3, "lstm": 4}


def _cudnn(site: Site) -> Size:
    gates = _GATES.get(site.text("rnn_mode", "lstm"))
    if gates is None or site.integer("num_proj", 0):
        raise UncountableError
    return stacked_recurrence(site, gates, 2 if site.text("direction", "") == "bidirectional" else 1)


RULES = Rules()
define = RULES.define

define("Conv Conv2D Conv3D QuantizedConv2D _FusedConv2D", convolution(ALL_BUT_LAST))
define("DepthwiseConv2dNative _FusedDepthwiseConv2dNative FusedDepthwiseConv2dNative", convolution(FIRST_TWO))
define("Conv2DBackpropInput Conv3DBackpropInputV2", transposed_convolution(ALL_BUT_LAST, data=2))
define("DepthwiseConv2dNativeBackpropInput", transposed_convolution(FIRST_TWO, data=2))
define("Conv2DBackpropFilter Conv3DBackpropFilterV2", kernel_gradient(ALL_BUT_LAST, gradient=2))
define("DepthwiseConv2dNativeBackpropFilter", kernel_gradient(FIRST_TWO, gradient=2))
define("Dilation2D", nothing)  # adds and takes maxima

define(
    "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 SparseMatMul QuantizedMatMul _FusedMatMul",
    matrix_product(),
)
define("Einsum XlaEinsum", einsum("equation"))
define("SparseTensorDenseMatMul", lambda site: product(*site.operand(1), site.result()[-1]))

define("LSTMBlockCell", recurrence(0, 3))
define("BlockLSTM BlockLSTMV2", recurrence(1, 4))
define("GRUBlockCell", recurrence(0, 2, 3))
define("CudnnRNN CudnnRNNV2 CudnnRNNV3", _cudnn)
