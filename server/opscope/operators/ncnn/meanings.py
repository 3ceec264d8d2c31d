"""ncnn's layers. The weights that a layer owns are operands here."""

from opscope.operators.notation import Meanings


def _in_every_rank(*ops: str) -> str:
    return " ".join(op + rank for op in ops for rank in ("", "1D", "3D"))


CONVOLUTIONS = _in_every_rank("Convolution", "ConvolutionDepthWise")
DECONVOLUTIONS = _in_every_rank("Deconvolution", "DeconvolutionDepthWise")
POOLS = _in_every_rank("Pooling")
ACTIVATIONS = """ReLU Sigmoid TanH Swish Mish GELU ELU SELU CELU HardSigmoid HardSwish Softplus BNLL Clip
Shrink Threshold"""

MEANINGS = Meanings()
define = MEANINGS.define

define("convolution", f"{CONVOLUTIONS} {DECONVOLUTIONS}", "X W* B* w_scale x_scale y_scale")
define("convolution", "DeformableConv2D", "X offsets modulation W* B*")
define("linear", "InnerProduct", "X W* B* w_scale x_scale")
define("linear", "Gemm", "A* B* C* a_scale b_scale x_scale")
define("linear", "MatMul Einsum", "A* B*")
define(
    "attention",
    "MultiHeadAttention",
    "Q K V mask past_key past_value Wq* Bq* Wk* Bk* Wv* Bv* Wo* Bo* wq_scale wk_scale wv_scale wo_scale",
)
define("attention", "SDPA", "Q K V mask past_key past_value")
define("arithmetic", "RotaryEmbed", "X cos sin")
define("recurrent", "RNN GRU LSTM", "X h c W* B* R* P* w_scale r_scale")
define("embedding", "Embed", "indices W* B* w_scale")

define("normalization", "BatchNorm", "X gamma* B* mean* var*")
define("normalization", "LayerNorm RMSNorm GroupNorm InstanceNorm Normalize Scale", "X gamma* B*")
define("normalization", "LRN MVN", "X")
define("activation", f"{ACTIVATIONS} GLU", "X")
define("activation", "PReLU", "X slope*")
define("softmax", "Softmax", "X")
define("pooling", f"{POOLS} SPP StatisticsPooling", "X")
define("pooling", "ROIPooling ROIAlign PSROIPooling", "X regions")
define("reduction", "Reduction ArgMax CumulativeSum", "X")
define("arithmetic", "BinaryOp Eltwise", "A* B*", joins=True)
define("arithmetic", "Bias", "X B*")
define("arithmetic", "UnaryOp AbsVal Erf Exp Log Power", "X")

define("layout", "Split Noop DeepCopy Packing", "X", role="plumbing", carries_constant=True)
define(
    "layout", "Reshape Flatten Squeeze ExpandDims Permute Slice Crop Tile Cast", "X", carries_constant=True
)
define("layout", "Interp PixelShuffle Reorg ShuffleChannel Flip Diag Fold Unfold CopyTo", "X")
define("layout", "Padding", "X value")
define("layout", "GridSample", "X grid")
define("layout", "Concat", "A* B* C* D*", concatenates=True)
define("quantization", "Quantize Dequantize Requantize", "X scale y_scale B")
define("dropout", "Dropout", "X")
define("data", "Input", role="input")
define("data", "MemoryData", role="constant")
define("data", "PriorBox", "X image", reads_shape=True)
define(
    "other",
    "DetectionOutput YoloDetectionOutput Yolov3DetectionOutput Proposal Spectrogram InverseSpectrogram",
    "X",
)

MEANINGS.perform(
    {
        "dense": "InnerProduct",
        "matmul": "Gemm MatMul",
        "attention": "MultiHeadAttention SDPA",
        "rope": "RotaryEmbed",
        "gather": "Embed",
        "layer_norm": "LayerNorm",
        "rms_norm": "RMSNorm",
        "instance_norm": "InstanceNorm",
        "relu": "ReLU",
        "gelu": "GELU",
        "silu": "Swish",
        "sigmoid": "Sigmoid",
        "hard_sigmoid": "HardSigmoid",
        "tanh": "TanH",
        "softplus": "Softplus BNLL",
        "glu": "GLU",
        "softmax": "Softmax",
        "clip": "Clip",
        "erf": "Erf",
        "exp": "Exp",
        "add": "Bias",
        "cumsum": "CumulativeSum",
        "arg_max": "ArgMax",
        "reshape": "Reshape Flatten Squeeze ExpandDims",
        "transpose": "Permute",
        "broadcast": "Tile",
        "slice": "Crop",
        "split": "Slice",
        "cast": "Cast",
        "varies": "BinaryOp UnaryOp Eltwise Reduction",
    }
)
