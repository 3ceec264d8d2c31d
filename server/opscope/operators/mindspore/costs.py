"""Multiply-accumulates of MindSpore's primitives."""

from opscope.operators.aten import costs as aten
from opscope.operators.costs.patterns import (
    ALL_BUT_FIRST,
    attention,
    convolution,
    kernel_gradient,
    matrix_product,
    recurrence,
    stacked_recurrence,
    transposed_convolution,
)
from opscope.operators.costs.site import Rules, Site, Size, UncountableError, product


def _convolution(site: Site) -> Size:
    """Some graphs list operands out of order, so the kernel must have the result's channels."""
    kernel, result = site.operand(1), site.result()
    if kernel[0] not in (result[1], result[-1], result[1 - len(kernel)]):
        raise UncountableError
    return product(*result, *kernel[1:])


def _layers(site: Site, gates: int) -> Size:
    if site.integer("proj_size", 0):
        raise UncountableError
    return stacked_recurrence(site, gates, 2 if site.integer("bidirectional", 0) else 1)


def _attention(site: Site) -> Size:
    """The layout, such as BNSD, names each axis; S is the sequence."""
    axis = site.text("input_layout").find("S")
    if axis < 0:
        raise UncountableError
    if site.node.op == "FlashAttentionScore":  # its first results are the softmax's statistics
        return product(2, *site.operand(0), site.operand(1)[axis])
    return attention(site, site.operand(1)[axis])


RULES = Rules()
define = RULES.define

define("Conv2D Conv3D Conv1DExt Conv2DExt Conv3DExt Conv1DPadding Conv2DPadding Conv3DPadding", _convolution)
define("Convolution ConvolutionStr", aten.either_convolution)
define("DepthwiseConv2dNative", convolution(slice(2, None)))
define(
    "Conv2DTranspose Conv3DTranspose ConvTranspose2D Conv2DBackpropInput",
    transposed_convolution(ALL_BUT_FIRST),
)
define("Conv2DBackpropFilter", kernel_gradient(ALL_BUT_FIRST, gradient=0))
define("Conv3DBackpropFilter", kernel_gradient(ALL_BUT_FIRST, gradient=1))

define("MatMul BatchMatMul MatMulExt BatchMatMulExt Mm QuantBatchMatmul", matrix_product())
define("Dense", aten.linear)
define("Addmm Baddbmm Addmv", matrix_product(1, 2))
define("FlashAttentionScore PromptFlashAttention", _attention)

define("LSTM", lambda site: _layers(site, gates=4))
define("CudnnGRU GRUV2", lambda site: _layers(site, gates=3))
define("DynamicRNN", recurrence(0, 1))
define("DynamicGRUV2", recurrence(0, 1, 2))
