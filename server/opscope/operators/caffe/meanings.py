"""Caffe's layers. The blobs that a layer owns are operands here."""

from opscope.operators.notation import Meanings

CONVOLUTIONS = "Convolution ConvolutionDepthwise DepthwiseConvolution"
ACTIVATIONS = "ReLU ReLU6 ELU Sigmoid TanH Swish BNLL Clip Threshold"
SOURCES = "Input Data ImageData WindowData MemoryData HDF5Data DummyData AnnotatedData"
LOSSES = """SoftmaxWithLoss EuclideanLoss HingeLoss ContrastiveLoss InfogainLoss MultinomialLogisticLoss
SigmoidCrossEntropyLoss SmoothL1Loss MultiBoxLoss Accuracy"""

MEANINGS = Meanings()
define = MEANINGS.define

define("convolution", f"{CONVOLUTIONS} Deconvolution", "X W* B*")
define("linear", "InnerProduct", "X W* B*")
define("recurrent", "LSTM RNN", "X continues static h0 c0 W* B* S* R* Wo* Bo*")
define("embedding", "Embed", "indices W* B*")
define("normalization", "BatchNorm", "X mean* var* count")
define("normalization", "Scale Normalize", "X gamma* B*")
define("normalization", "LRN MVN", "X")
define("activation", ACTIVATIONS, "X")
define("activation", "PReLU", "X slope*")
define("softmax", "Softmax", "X")
define("pooling", "Pooling SPP", "X")
define("pooling", "ROIPooling PSROIPooling", "X regions")
define("reduction", "Reduction ArgMax", "X")
define("arithmetic", "Eltwise", "A B", joins=True)
define("arithmetic", "Axpy", "A X Y", joins=True)
define("arithmetic", "Bias", "X B*")
define("arithmetic", "AbsVal Exp Log Power", "X")
define("layout", "Split", "X", role="plumbing")
define("layout", "Reshape Flatten Permute Slice Tile Crop Im2col Filter ShuffleChannel Upsample Interp", "X")
define("layout", "BatchReindex", "X indices")
define("layout", "Concat", concatenates=True)
define("dropout", "Dropout", "X")
define("data", SOURCES, role="input")
define("data", "Parameter", "W*", carries_constant=True)
define("data", "PriorBox", "X image", reads_shape=True)
define("data", "Silence HDF5Output")
define("other", "DetectionOutput DetectionEvaluate", "X")
define("loss", LOSSES, "X labels")

MEANINGS.perform(
    {
        "dense": "InnerProduct",
        "gather": "Embed BatchReindex",
        "relu": "ReLU ReLU6",
        "sigmoid": "Sigmoid",
        "silu": "Swish",
        "tanh": "TanH",
        "softplus": "BNLL",
        "softmax": "Softmax",
        "clip": "Clip",
        "exp": "Exp",
        "add": "Bias",
        "arg_max": "ArgMax",
        "reshape": "Reshape Flatten",
        "transpose": "Permute",
        "broadcast": "Tile",
        "split": "Slice",
        "slice": "Crop",
        "varies": "Eltwise Reduction",
    }
)

# The first layers had enumerated types, such as INNER_PRODUCT.
_ENUMERATED = {op.upper(): op for op in MEANINGS} | {"SOFTMAXLOSS": "SoftmaxWithLoss"}


def modern(op: str) -> str:
    return _ENUMERATED.get(op.replace("_", ""), op)
