"""Multiply-accumulates of PyTorch's operators, as torch.export and TorchScript name them."""

from opscope.operators.costs.patterns import (
    ALL_BUT_FIRST,
    attention,
    convolution,
    einsum,
    matrix_product,
    recurrence,
    transposed_convolution,
)
from opscope.operators.costs.site import Rules, Site, Size, UncountableError, elements, product

_TRANSPOSED_SLOT = 6
_forward = convolution(ALL_BUT_FIRST)
_transposed = transposed_convolution(ALL_BUT_FIRST)


def either_convolution(site: Site) -> Size:
    is_attribute = "transposed" in site.node.attributes
    is_transposed = site.integer("transposed") if is_attribute else site.switch(_TRANSPOSED_SLOT)
    return _transposed(site) if is_transposed else _forward(site)


def linear(site: Site) -> Size:
    weights = site.operand_if_known(1)
    return product(*site.result(), (weights or site.operand(0))[-1])


def _along_last_axis(site: Site) -> Size:
    return product(*site.result(), site.operand(0)[-1])


def _tensor_product(site: Site) -> Size:
    return product(*site.result(), *(site.operand(0)[axis] for axis in site.integers("dims_self")))


def _grouped_product(site: Site) -> Size:
    """Each row meets the matrix of its own group. In two plain matrices, groups divide the inner axis."""
    left, right = site.operand(0), site.operand(1)
    if len(left) == len(right) == 2:
        return product(*left, right[-1])
    return product(*site.result(), left[-1])


def _multi_head_attention(site: Site) -> Size:
    queries, keys, values = map(site.operand, range(3))
    return product(elements([queries, keys, values, queries]), queries[-1]) + attention(site, keys[-2])


def _encoder_layer(site: Site) -> Size:
    data = site.operand(0)
    return _layers(site) + 2 * product(*data, data[-2])


def _layers(site: Site) -> Size:
    """Of all the operands after the input, only the weights are matrices."""
    matrices = [shape for shape in map(site.shape, site.node.inputs[1:]) if len(shape) == 2]
    if not matrices:
        raise UncountableError
    return product(*site.operand(0)[:-1], elements(matrices))


RULES = Rules()
define = RULES.define

define("conv1d conv2d conv3d convolution_mode", _forward)
define("conv_transpose1d conv_transpose2d conv_transpose3d", _transposed)
define("convolution", either_convolution)

define("linear", linear)
define("mm bmm matmul mv dot int_mm scaled_mm", matrix_product())
define("inner vdot weight_int8pack_mm weight_int4pack_mm weight_int4pack_mm_for_cpu", _along_last_axis)
define("grouped_mm", _grouped_product)
define("addbmm", lambda site: product(*site.operand(1), site.result()[-1]))
define("addmm baddbmm addmv", matrix_product(1, 2))
define("bilinear", convolution(ALL_BUT_FIRST, kernel=2))
define("einsum", einsum("equation"))
define("tensordot", _tensor_product)

define(
    """scaled_dot_product_attention scaled_dot_product_flash_attention flex_attention
    scaled_dot_product_flash_attention_for_cpu scaled_dot_product_efficient_attention
    scaled_dot_product_cudnn_attention""",
    lambda site: attention(site, site.operand(1)[-2]),
)
define("native_multi_head_attention", _multi_head_attention)
define("transformer_encoder_layer_fwd", _encoder_layer)

define("lstm gru rnn_tanh rnn_relu", _layers)
define("lstm_cell", recurrence(0, 3, 4))
define("gru_cell rnn_tanh_cell rnn_relu_cell", recurrence(0, 2, 3))
