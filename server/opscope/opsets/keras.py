"""Keras's layers, and the keras.ops operations that a functional model lists among them."""

import re

from opscope.opsets.meaning import Meaning
from opscope.opsets.notation import Meanings

_PROJECTIONS = "Wq* Bq* Wk* Bk* Wv* Bv* Wo* Bo* Wg* Bg*"

MEANINGS = Meanings()
define = MEANINGS.define

define("convolution", "Conv ConvTranspose DepthwiseConv", "X W* B*")
define("convolution", "SeparableConv", "X W_depth* W_point* B*")
define("linear", "Dense EinsumDense", "X W* B*")
define("linear", "Dot Matmul Einsum", "A B")
define("attention", "MultiHeadAttention GroupedQueryAttention", f"Q V K {_PROJECTIONS}")
define("attention", "Attention AdditiveAttention DotProductAttention")
define("recurrent", "LSTM GRU SimpleRNN ConvLSTM RNN", "X W* R* B*")
define("recurrent", "Bidirectional", "X W* R* B* W_back* R_back* B_back*")
define("other", "TimeDistributed", "X W* B* W* W*")
define("embedding", "Embedding", "indices W*")
define("normalization", "BatchNormalization", "X scale* B* mean* var*")
define("normalization", "LayerNormalization GroupNormalization RMSNormalization", "X scale* B*")
define("normalization", "Normalization", "X mean* var*")
define("normalization", "UnitNormalization", "X")
define("activation", "Activation ReLU LeakyReLU ELU Relu Relu6 Gelu Silu Sigmoid Tanh Clip", "X")
define("activation", "PReLU", "X slope*")
define("softmax", "Softmax LogSoftmax", "X")
define(
    "pooling",
    """MaxPooling AveragePooling GlobalMaxPooling GlobalAveragePooling AdaptiveMaxPooling
    AdaptiveAveragePooling""",
    "X",
)
define("reduction", "Mean Sum Max Min Prod Argmax Argmin Any All Std Var", "X")
define("arithmetic", "Add", joins=True)
define(
    "arithmetic",
    """Subtract Multiply Divide TrueDivide Average Maximum Minimum Power Square Sqrt Exp Log Absolute
    Negative Equal NotEqual Greater Less Where Rescaling""",
)
define(
    "layout",
    """Reshape Flatten Permute Transpose ExpandDims Squeeze RepeatVector Tile GetItem Split Cast
    ZeroPadding Pad Cropping UpSampling Resizing CenterCrop""",
    "X",
    carries_constant=True,
)
define("layout", "Identity", "X", role="plumbing", carries_constant=True)
define("layout", "Concatenate Stack", concatenates=True)
define("dropout", "Dropout SpatialDropout GaussianDropout GaussianNoise AlphaDropout", "X")


def without_rank(layer: str) -> str:
    """`ConvTranspose` for `Conv2DTranspose`."""
    return re.sub("[123]D", "", layer)


def meaning(op: str) -> Meaning:
    return MEANINGS.get(without_rank(op), Meaning())
