"""OpenVINO's operations, by the names that its XML gives them."""

from opscope.operators.meaning import Meaning
from opscope.operators.notation import Meanings

MEANINGS = Meanings()
define = MEANINGS.define

define("data", "Parameter Input", role="input")
define("data", "Const Constant", role="constant")
define("data", "Result", "X", role="plumbing")
# A variable holds a running model's state, such as a cache. The operand is only its first value.
define("data", "ReadValue", "state", role="input")
define("data", "Assign", "value")
define("data", "Range", "start# limit# step#", carries_constant=True)
define("data", "RandomUniform", "shape# min max")
define("data", "Eye", "rows# columns# diagonal# batch#")
define("data", "PriorBox PriorBoxClustered", "size# image#")

define("convolution", "Convolution GroupConvolution BinaryConvolution Deconvolution", "X W* B*")
define("convolution", "ConvolutionBackpropData GroupConvolutionBackpropData", "X W* size#")
define("convolution", "DeformableConvolution", "X offsets W* modulation")
define("linear", "MatMul GEMM Gemm", "A* B*")
define("linear", "Einsum", "A* B* C* D*")
define("linear", "FullyConnected InnerProduct", "X W* B*")
define("attention", "ScaledDotProductAttention", "Q K V mask factor sinks*")
define("attention", "PagedAttentionExtension", "Q K V cache cache")
define("recurrent", "LSTMSequence", "X h c lengths W* R* B* P*")
define("recurrent", "GRUSequence RNNSequence", "X h lengths W* R* B*")
define("recurrent", "LSTMCell", "X h c W* R* B* P*")
define("recurrent", "GRUCell RNNCell", "X h W* R* B*")
define("embedding", "Gather", "data* indices axis#")
define("embedding", "GatherND GatherElements", "data* indices")
define("embedding", "EmbeddingBagOffsetsSum EmbeddingBagOffsets", "W* indices offsets default# weights")
define("embedding", "EmbeddingBagPackedSum EmbeddingBagPacked", "W* indices weights")
define("embedding", "EmbeddingSegmentsSum", "W* indices segments count# default# weights")

define("normalization", "BatchNormInference", "X gamma* beta* mean* var*")
define("normalization", "GroupNormalization ScaleShift BatchNormalization Normalize", "X gamma* beta*")
define("normalization", "MVN NormalizeL2 LRN", "X axes#")
define("normalization", "GRN Norm", "X")
define(
    "activation",
    "ReLU Relu ReLU6 Clamp Elu Gelu HSwish HSigmoid Mish Sigmoid SoftPlus SoftSign Tanh TanH Activation",
    "X",
)
define("activation", "Swish Selu HardSigmoid", "X alpha beta")
define("activation", "PReLU PRelu", "X slope*")
define("softmax", "SoftMax Softmax LogSoftmax", "X")
define("pooling", "AvgPool MaxPool Pooling", "X")
define("pooling", "AdaptiveAvgPool AdaptiveMaxPool", "X size#")
define("pooling", "ROIPooling PSROIPooling ROIAlign ROIAlignRotated", "X regions batches")

define(
    "reduction",
    """ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogicalAnd ReduceLogicalOr
    CumSum""",
    "X axes#",
)
define("reduction", "TopK", "X k#")
define("reduction", "DetectionOutput", "boxes scores regions")
define("reduction", "NonMaxSuppression NMSRotated", "boxes scores max min min")
define("arithmetic", "Add", "A* B*", joins=True)
define("arithmetic", "Eltwise", "A* B*", joins=True)
# With these two, a compressed weight is decoded.
define("arithmetic", "Subtract Multiply", "A* B*", carries_constant=True)
define("arithmetic", "Divide Power Maximum Minimum SquaredDifference Mod FloorMod", "A* B*")
define(
    "arithmetic",
    """Equal NotEqual Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr LogicalXor Xor BitwiseAnd
    BitwiseOr BitwiseXor BitwiseLeftShift BitwiseRightShift""",
    "A B",
)
UNARY = """Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceiling Cos Cosh Erf Exp Floor IsFinite IsInf IsNaN
    Log LogicalNot Negative Round Sign Sin Sinh Sqrt Tan"""
define("arithmetic", UNARY, "X")
define("arithmetic", "Select", "if then else")

define("layout", "Identity", "X", role="plumbing", carries_constant=True)
define("layout", "Convert Permute Flatten", "X", carries_constant=True)
define("layout", "ConvertLike", "X like", carries_constant=True)
define("layout", "Reshape Tile", "X shape#", carries_constant=True)
define("layout", "Broadcast", "X shape# axes#", carries_constant=True)
define("layout", "Transpose", "X perm#", carries_constant=True)
define("layout", "Squeeze Unsqueeze Reverse", "X axes#", carries_constant=True)
define("layout", "Slice", "X starts# ends# steps# axes#", carries_constant=True)
define("layout", "StridedSlice", "X begin# end# strides#", carries_constant=True)
define("layout", "Split VariadicSplit", "X axis# sizes#", carries_constant=True)
define("layout", "Concat", "A* B* C* D*", concatenates=True)
define("layout", "Pad", "X before# after# value")
define("layout", "Interpolate", "X size# factors# axes#")
define("layout", "SpaceToBatch BatchToSpace", "X block# before# after#")
define("layout", "Roll", "X shift# axes#")
define("layout", "OneHot", "indices depth# on off")
define("layout", "ScatterUpdate ScatterElementsUpdate ScatterNDUpdate", "X indices updates axis#")
define("layout", "SliceScatter", "X updates starts# ends# steps# axes#")
define("layout", "GridSample", "X grid")
define("layout", "ReverseSequence", "X lengths")
define(
    "layout",
    """DepthToSpace SpaceToDepth ShuffleChannels ReorgYolo ExtractImagePatches NonZero Unique Crop Interp
    Resample ConvertPromoteTypes""",
    "X",
)
define("layout", "Col2Im", "X size# kernel#")
define("layout", "ShapeOf", "X", reads_shape=True)

define("quantization", "FakeQuantize", "X low high out_low out_high", carries_constant=True, requantizes=True)
define("quantization", "FakeConvert", "X scale shift", carries_constant=True, requantizes=True)

define("control", "If", "if")
define("control", "Loop", "trips condition")
define("control", "TensorIterator", "state")

define("other", "DFT IDFT RDFT IRDFT", "X axes# size#")
define("other", "STFT ISTFT", "X window size# step#")
define("other", "Bucketize SearchSorted", "X table")
define(
    "other",
    """CTCGreedyDecoder CTCGreedyDecoderSeqLen GatherTree GenerateProposals I420toBGR I420toRGB Inverse
    MatrixNms MulticlassNms Multinomial NV12toBGR NV12toRGB Proposal RegionYolo""",
    "X lengths",
)
define("loss", "CTCLoss", "X lengths labels lengths")

MEANINGS.perform(
    {
        "add": "Add",
        "subtract": "Subtract",
        "multiply": "Multiply",
        "divide": "Divide",
        "negate": "Negative",
        "power": "Power",
        "squared_difference": "SquaredDifference",
        "sqrt": "Sqrt",
        "exp": "Exp",
        "erf": "Erf",
        "sin": "Sin",
        "cos": "Cos",
        "clip": "Clamp Maximum Minimum",
        "compare": "Equal NotEqual Less LessEqual Greater GreaterEqual IsNaN IsInf IsFinite",
        "logic": "LogicalAnd LogicalOr LogicalXor LogicalNot BitwiseAnd BitwiseOr BitwiseNot",
        "select": "Select",
        "relu": "ReLU Relu ReLU6",
        "gelu": "Gelu",
        "sigmoid": "Sigmoid",
        "hard_sigmoid": "HSigmoid HardSigmoid",
        "tanh": "Tanh TanH",
        "softplus": "SoftPlus",
        "softmax": "SoftMax Softmax",
        "mean": "ReduceMean",
        "sum": "ReduceSum",
        "max": "ReduceMax",
        "cumsum": "CumSum",
        "top_k": "TopK",
        "matmul": "MatMul GEMM Gemm",
        "dense": "FullyConnected InnerProduct",
        "attention": "ScaledDotProductAttention PagedAttentionExtension",
        "reshape": "Reshape Squeeze Unsqueeze Flatten",
        "transpose": "Transpose Permute",
        "broadcast": "Broadcast Tile",
        "slice": "Slice StridedSlice",
        "split": "Split VariadicSplit",
        "gather": "Gather GatherND GatherElements",
        "scatter": "ScatterUpdate ScatterElementsUpdate ScatterNDUpdate SliceScatter",
        "roll": "Roll",
        "cast": "Convert ConvertLike",
        "range": "Range",
        "varies": "Eltwise MVN Swish",
    }
)


def meaning(op: str) -> Meaning:
    return MEANINGS.get(op, Meaning())
