"""Keras's layers, and the keras.ops operations that a functional model lists among them."""

import re

from opscope.operators.meaning import Meaning
from opscope.operators.notation import Meanings

OPERATIONS = "keras.ops"  # their domain. Keras's layers have none, and that of any other is its module
# Attributes of a layer that runs several times. A call with 0 results shares those of the call before.
OPERANDS_PER_CALL = "operands_per_call"
RESULTS_PER_CALL = "results_per_call"

_FLOATS = ("float16", "bfloat16", "float32", "float64")
_PROJECTIONS = "Wq* Bq* Wk* Bk* Wv* Bv* Wo* Bo* Wg* Bg*"

MEANINGS = Meanings()
define = MEANINGS.define

define("convolution", "Conv ConvTranspose DepthwiseConv", "X W* B*")
define("convolution", "SeparableConv", "X W_depth* W_point* B*")
define("linear", "Dense EinsumDense", "X W* B*")
define("linear", "Dot Matmul Einsum", "A B")
define("attention", "MultiHeadAttention GroupedQueryAttention", f"Q V K {_PROJECTIONS}")
define("attention", "DotProductAttention", "Q K V")
define("attention", "Attention", "Q V K scale* score*")
define("attention", "AdditiveAttention", "Q V K scale*")
define("recurrent", "LSTM GRU SimpleRNN ConvLSTM RNN", "X W* R* B*")
define("recurrent", "Bidirectional", "X W* R* B* W_back* R_back* B_back*")
define("other", "TimeDistributed", "X W* B* W* W*")
define("embedding", "Embedding", "indices W*")
define("embedding", "ReversibleEmbedding", "indices W* W_reverse*")
define("normalization", "BatchNormalization", "X scale* B* mean* var*")
define("normalization", "LayerNormalization GroupNormalization RMSNormalization", "X scale* B*")
define("normalization", "Normalization", "X mean* var* count*")
define("normalization", "LayerScale", "X scale*")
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

MEANINGS.perform(
    {
        "add": "Add",
        "subtract": "Subtract",
        "multiply": "Multiply",
        "divide": "Divide TrueDivide",
        "negate": "Negative",
        "power": "Power",
        "square": "Square",
        "sqrt": "Sqrt",
        "exp": "Exp",
        "clip": "Clip Maximum Minimum",
        "compare": "Equal NotEqual Greater Less",
        "select": "Where",
        "relu": "ReLU Relu Relu6",
        "gelu": "Gelu",
        "silu": "Silu",
        "sigmoid": "Sigmoid",
        "tanh": "Tanh",
        "softmax": "Softmax",
        "mean": "Mean",
        "sum": "Sum",
        "max": "Max",
        "variance": "Var",
        "arg_max": "Argmax",
        "matmul": "Dense Matmul",
        "attention": """MultiHeadAttention GroupedQueryAttention DotProductAttention Attention
        AdditiveAttention""",
        "layer_norm": "LayerNormalization",
        "rms_norm": "RMSNormalization",
        "reshape": "Reshape Flatten ExpandDims Squeeze",
        "transpose": "Permute Transpose",
        "broadcast": "RepeatVector Tile",
        "slice": "GetItem",
        "split": "Split",
        "cast": "Cast",
        "varies": "Activation",
    }
)


def without_rank(layer: str) -> str:
    """`ConvTranspose` for `Conv2DTranspose`."""
    return re.sub("[123]D", "", layer)


def policy_dtypes(policy: object) -> tuple[str | None, str | None]:
    """Of a layer's weights and results. A quantized layer's are not worked out."""
    computed = str(policy).removeprefix("mixed_")
    if computed not in _FLOATS:
        return None, None
    return (computed if computed == policy else "float32"), computed


def meaning(op: str) -> Meaning:
    return MEANINGS.get(without_rank(op), Meaning())
