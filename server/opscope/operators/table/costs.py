"""Multiply-accumulates of a layer table's rows, which have shapes and no attributes."""

from opscope.operators.costs.patterns import ALL_BUT_FIRST, matrix_product, recurrence, transposed_convolution
from opscope.operators.costs.site import Rules, Site, Size, product


def _convolution(site: Site) -> Size:
    """A kernel that begins with the input's channels, and not the result's, is a transposed one's."""
    kernel, result = site.operand(1), site.result()
    data = site.operand_if_known(0)
    is_transposed = data and kernel[0] == data[1] and kernel[0] not in (result[1], result[-1])
    return product(*(site.operand(0) if is_transposed else result), *kernel[1:])


def _dense(site: Site) -> Size:
    """The input may not have been flattened, so the weights tell how much of it there is."""
    return product(*site.result()[:-1], *site.operand(1))


RULES = Rules()
define = RULES.define

define("conv convolution", _convolution)
define("convtranspose deconvolution", transposed_convolution(ALL_BUT_FIRST))
define("gemm matmul", matrix_product())
define("innerproduct dense linear", _dense)
define("lstm gru rnn", recurrence(0, 1, 2))
