"""Multiply-accumulates of OpenVINO's operations."""

from opscope.operators.costs.patterns import (
    ALL_BUT_FIRST,
    LAST,
    attention,
    convolution,
    einsum,
    matrix_product,
    recurrence,
    transposed_convolution,
)
from opscope.operators.costs.site import Rules

_WITHIN_GROUP = slice(2, None)  # a grouped kernel has the groups on an axis of their own

RULES = Rules()
define = RULES.define

define("Convolution BinaryConvolution", convolution(ALL_BUT_FIRST))
define("DeformableConvolution", convolution(ALL_BUT_FIRST, kernel=2))
define("GroupConvolution", convolution(_WITHIN_GROUP))
define("ConvolutionBackpropData Deconvolution", transposed_convolution(ALL_BUT_FIRST))
define("GroupConvolutionBackpropData", transposed_convolution(_WITHIN_GROUP))
define("FullyConnected InnerProduct", convolution(LAST))
define("MatMul GEMM Gemm", matrix_product())
define("Einsum", einsum("equation"))
define("ScaledDotProductAttention", lambda site: attention(site, site.operand(1)[-2]))
define("LSTMSequence", recurrence(0, 4, 5))
define("GRUSequence RNNSequence LSTMCell", recurrence(0, 3, 4))
define("GRUCell RNNCell", recurrence(0, 2, 3))
