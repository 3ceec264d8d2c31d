"""Multiply-accumulates of TFLite's operators."""

from opscope.operators.costs.patterns import (
    ALL_BUT_FIRST,
    ALL_BUT_LAST,
    LAST,
    convolution,
    matrix_product,
    transposed_convolution,
)
from opscope.operators.costs.site import Rules, Site, Size, elements, product
from opscope.operators.tflite.meanings import meaning

_BASIC_LSTM_OPERANDS = 5  # input, state, one matrix for all gates, bias, state


def _recurrent(site: Site) -> Size:
    """Gates may be left out. Of the weights, biases and peepholes are not matrices."""
    node = site.node
    is_basic = node.op == "LSTM" and len(node.inputs) == _BASIC_LSTM_OPERANDS
    slots = (2,) if is_basic else meaning(node.op).weight_slots
    weights = [site.operand(slot) for slot in slots if site.has(slot)]
    return product(*site.operand(0)[:-1], elements(shape for shape in weights if len(shape) == 2))


RULES = Rules()
define = RULES.define

define("CONV_2D", convolution(ALL_BUT_FIRST))
define("CONV_3D DEPTHWISE_CONV_2D", convolution(ALL_BUT_LAST))
define("TRANSPOSE_CONV CONV_3D_TRANSPOSE", transposed_convolution(ALL_BUT_LAST, data=2))
define("FULLY_CONNECTED", convolution(LAST))
define("BATCH_MATMUL", matrix_product())
define(
    """LSTM UNIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_LSTM RNN UNIDIRECTIONAL_SEQUENCE_RNN
    BIDIRECTIONAL_SEQUENCE_RNN SVDF""",
    _recurrent,
)
