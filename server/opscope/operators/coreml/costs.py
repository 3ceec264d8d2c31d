"""Multiply-accumulates of Core ML's operators."""

from opscope.operators.costs import patterns
from opscope.operators.costs.patterns import ALL_BUT_FIRST, LAST
from opscope.operators.costs.site import Rule, Rules, Site, Size, elements, product

_FORWARD = patterns.convolution(ALL_BUT_FIRST)
_TRANSPOSED = patterns.transposed_convolution(ALL_BUT_FIRST)
_DENSE = patterns.convolution(LAST)
_PRODUCT = patterns.matrix_product()


def _recurrent(step_axes: int, slots: range | tuple[int, ...]) -> Rule:
    """Each step passes through each matrix. Biases and peepholes are vectors."""

    def count(site: Site) -> Size:
        weights = [site.operand(slot) for slot in slots if site.has(slot)]
        return product(*site.operand(0)[:step_axes], elements(shape for shape in weights if len(shape) == 2))

    return count


PROGRAM = Rules()
PROGRAM.define("conv", _FORWARD)
PROGRAM.define("conv_transpose", _TRANSPOSED)
PROGRAM.define("linear", _DENSE)
PROGRAM.define("matmul", _PRODUCT)
PROGRAM.define(
    "einsum", lambda site: patterns.contraction(site.text("equation"), [site.operand(1), site.operand(2)])
)
PROGRAM.define("scaled_dot_product_attention", lambda site: patterns.attention(site, site.operand(1)[-2]))
PROGRAM.define("rnn gru", _recurrent(2, (1, 2)))
PROGRAM.define("lstm", _recurrent(2, (1, 2, 7, 8)))

LAYERS = Rules()
LAYERS.define(
    "convolution convolution3d",
    lambda site: (_TRANSPOSED if site.integer("isDeconvolution", 0) else _FORWARD)(site),
)
LAYERS.define("innerProduct", _DENSE)
LAYERS.define(
    "batchedMatmul",
    lambda site: (_DENSE if site.integer("weightMatrixFirstDimension", 0) else _PRODUCT)(site),
)
LAYERS.define("simpleRecurrent gru uniDirectionalLSTM biDirectionalLSTM", _recurrent(2, range(2, 35)))
LAYERS.define("dot", lambda site: product(*site.operand(0)))

MODELS = Rules()
MODELS.define("glmRegressor glmClassifier", lambda site: product(*site.operand(1)))
