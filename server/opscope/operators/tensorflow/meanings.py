"""TensorFlow's operators, and those of PyTorch in the event files that it writes."""

from opscope.operators.aten import torchscript
from opscope.operators.meaning import Meaning
from opscope.operators.notation import Meanings

MEANINGS = Meanings()
define = MEANINGS.define

define("data", "Const HostConst ImmutableConst Variable VariableV2 VarHandleOp", role="constant")
define("data", "Placeholder PlaceholderV2 _Arg", role="input")
define("data", "PlaceholderWithDefault", "default", role="input")
define("data", "ReadVariableOp", "variable", role="plumbing", carries_constant=True)
define("data", "Fill", "shape# value", carries_constant=True)
define("data", "ZerosLike OnesLike", "x")
define("data", "Range", "start# limit# delta#")
define("data", "OneHot", "indices depth# on off")
define(
    "data",
    """RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal StatelessRandomUniform
    StatelessRandomUniformV2 StatelessRandomNormal StatelessRandomNormalV2 StatelessTruncatedNormalV2""",
    "shape#",
)
define(
    "data",
    """Iterator IteratorV2 OneShotIterator IteratorGetNext FIFOQueueV2 PaddingFIFOQueueV2 RandomShuffleQueueV2
    QueueDequeueV2 QueueDequeueManyV2 QueueDequeueUpToV2 QueueEnqueueV2 QueueEnqueueManyV2 ParseExample
    ParseExampleV2 ParseSingleExample DecodeJpeg DecodePng DecodeImage DecodeRaw ReadFile HashTableV2
    MutableHashTableV2 _Recv _Send _Retval""",
)

define(
    "convolution",
    "Conv Conv2D Conv3D DepthwiseConv2dNative Dilation2D QuantizedConv2D UniformQuantizedConvolution",
    "x W*",
)
define("convolution", "_FusedConv2D _FusedDepthwiseConv2dNative", "x W* B* offset* mean* var*")
# These two are TensorFlow.js's own.
define("convolution", "FusedDepthwiseConv2dNative", "x W* B* slope*")
define("activation", "Prelu", "x slope*")
# These are also how a transposed convolution is written, so they do not mean training.
define(
    "convolution",
    "Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput",
    "shape# W* x",
)
define(
    "linear", "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 SparseMatMul QuantizedMatMul XlaDotV2", "x* W*"
)
define("linear", "_FusedMatMul", "x* W* B*")
define("linear", "Einsum XlaEinsum", "x* W*")
define("linear", "SparseTensorDenseMatMul", "indices values shape# W*")

define("recurrent", "LSTMBlockCell", "x c0 h0 W* Wci* Wcf* Wco* B*")
define("recurrent", "BlockLSTM BlockLSTMV2", "length x c0 h0 W* Wci* Wcf* Wco* B*")
define("recurrent", "GRUBlockCell", "x h0 Wru* Wc* Bru* Bc*")
define("recurrent", "CudnnRNN CudnnRNNV2 CudnnRNNV3", "x h0 c0 W* lengths")

define("embedding", "Gather ResourceGather", "W* indices")
define("embedding", "GatherV2", "W* indices axis#")
define("embedding", "SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", "W* indices segments")

define(
    "normalization",
    "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx",
    "x scale* B* mean* var*",
)
define("normalization", "BatchNormWithGlobalNormalization", "x mean* var* B* scale*")
define("normalization", "LRN", "x")

define("activation", "Relu Relu6 LeakyRelu Elu Selu Sigmoid Tanh Softplus Softsign QuantizedRelu", "x")
define("activation", "ClipByValue", "x min max")
define("softmax", "Softmax LogSoftmax", "x")

define(
    "pooling",
    """MaxPool MaxPool3D MaxPoolWithArgmax AvgPool AvgPool3D FractionalMaxPool FractionalAvgPool
    QuantizedMaxPool QuantizedAvgPool""",
    "x",
)
define("pooling", "MaxPoolV2", "x size# strides#")
define("pooling", "CropAndResize", "x boxes batches size#")

define("reduction", "Sum Mean Max Min Prod All Any EuclideanNorm ArgMax ArgMin Cumsum Cumprod", "x axes#")
define("reduction", "TopK TopKV2", "x k#")
define(
    "reduction",
    "SegmentSum SegmentMean SegmentMax UnsortedSegmentSum UnsortedSegmentMax",
    "x segments count#",
)
define(
    "reduction",
    """Unique UniqueV2 UniqueWithCounts Where InTopKV2 NonMaxSuppression NonMaxSuppressionV2
    NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5 CombinedNonMaxSuppression""",
)

define("arithmetic", "Add AddV2", "x* y*", joins=True)
define("arithmetic", "AddN AccumulateNV2", joins=True)
define("arithmetic", "BiasAdd BiasAddV1 QuantizedBiasAdd", "x B*")
define("arithmetic", "Sub Mul MulNoNan Div RealDiv DivNoNan", "x* y*")
define("arithmetic", "Select SelectV2", "condition x y")
define(
    "arithmetic",
    """Pow Maximum Minimum SquaredDifference FloorDiv FloorMod Mod TruncateDiv TruncateMod Atan2 Xlogy Xdivy
    Equal NotEqual Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr BitwiseAnd BitwiseOr BitwiseXor
    LeftShift RightShift Complex""",
    "x y",
)
define(
    "arithmetic",
    """Abs Sign Ceil Floor Round Rint Reciprocal Inv Square Sqrt Rsqrt Exp Expm1 Log Log1p Erf Erfc
    Lgamma Sin Cos Tan Asin Acos Atan Sinh Cosh Asinh Acosh Atanh LogicalNot Invert IsFinite IsInf IsNan
    Real Imag Conj ComplexAbs FFT IFFT FFT2D IFFT2D MatrixInverse Cholesky""",
    "x",
)
define("arithmetic", "Neg", "x", carries_constant=True)  # as PReLU's slopes pass through it
define("arithmetic", "RFFT IRFFT RFFT2D IRFFT2D", "x length#")

define(
    "layout",
    "Identity RefIdentity Snapshot StopGradient PreventGradient EnsureShape CheckNumerics DebugIdentityV2",
    "x",
    role="plumbing",
    carries_constant=True,
)
define("layout", "IdentityN", role="plumbing")
define("layout", "Shape ShapeN Size Rank VariableShape", reads_shape=True)
define("layout", "Cast Bitcast Squeeze", "x", carries_constant=True)
define("layout", "Reshape BroadcastTo", "x shape#", carries_constant=True)
define("layout", "Transpose ConjugateTranspose", "x order#", carries_constant=True)
define("layout", "ExpandDims Reverse ReverseV2", "x axis#", carries_constant=True)
define("layout", "Tile", "x repeats#", carries_constant=True)
define("layout", "Slice", "x* begin# size#", carries_constant=True)
define("layout", "StridedSlice", "x* begin# end# strides#", carries_constant=True)
define("layout", "Unpack", "x", carries_constant=True)
define("layout", "Split", "axis# x*")
define("layout", "SplitV", "x* sizes# axis#")
define("layout", "Concat", "axis#", concatenates=True)
define("layout", "ConcatV2 ParallelConcat", concatenates=True)
define("layout", "Pad PadV2 MirrorPad", "x pads# value")
define("layout", "SpaceToBatchND BatchToSpaceND", "x block# pads#")
define("layout", "ResizeBilinear ResizeNearestNeighbor ResizeBicubic ResizeArea", "x size#")
define("layout", "MatrixBandPart", "x lower# upper#")
define("layout", "Roll", "x shift# axis#")
define("layout", "ScatterNd", "indices updates shape#")
define("layout", "GatherNd ResourceGatherNd", "x* indices")
define("layout", "BroadcastArgs", "shape# shape#")
define("layout", "TensorListReserve EmptyTensorList", "shape# count#")
define("layout", "TensorListFromTensor TensorListStack", "x shape#")
define("layout", "TensorListGetItem", "list index shape#")
define(
    "layout",
    """Pack SpaceToDepth DepthToSpace ReverseSequence DynamicPartition DynamicStitch ExtractImagePatches
    TensorScatterUpdate TensorScatterAdd SparseToDense SparseReshape InvertPermutation TensorListSetItem
    TensorListPushBack TensorListPopBack TensorArrayV3 TensorArrayReadV3 TensorArrayWriteV3
    TensorArrayGatherV3 TensorArrayScatterV3 TensorArraySizeV3""",
)

define(
    "quantization",
    """FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel
    QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4 QuantizeV2 Dequantize""",
    "x min max",
    carries_constant=True,
    requantizes=True,
    forwards=(0,),
)
define(
    "quantization",
    "UniformQuantize UniformDequantize",
    "x scale zero",
    carries_constant=True,
    requantizes=True,
    forwards=(0,),
)
define("quantization", "Requantize RequantizationRange QuantizeDownAndShrinkRange UniformRequantize")

define("control", "NoOp ControlTrigger Assert DisableCopyOnRead", role="plumbing", forwards=())
# A loop's weights reach its body through Enter.
define("control", "Enter RefEnter", "x", role="plumbing", carries_constant=True)
define("control", "Switch RefSwitch", "x condition", forwards=(0,), steers=True)
define("control", "Merge RefMerge", forwards=(0,), steers=True)
define("control", "Exit RefExit NextIteration RefNextIteration", steers=True)
define("control", "If StatelessIf", "condition")
define("control", "Case StatelessCase", "branch")
define(
    "control",
    """LoopCond While StatelessWhile For
    PartitionedCall StatefulPartitionedCall TPUPartitionedCall RemoteCall BatchFunction""",
)
define("control", "XlaCallModule TRTEngineOp PyFunc PyFuncStateless EagerPyFunc", opaque=True)

define("loss", "SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", "logits labels")
define("loss", "CTCLoss CTCLossV2 L2Loss")

define(
    "data",
    """Assign AssignVariableOp VarIsInitializedOp IsVariableInitialized Save SaveSlices SaveV2 Restore
    RestoreSlice RestoreV2 MergeV2Checkpoints ShardedFilename InitializeTableV2
    InitializeTableFromTextFileV2 LookupTableImportV2 LookupTableExportV2 ScalarSummary HistogramSummary
    ImageSummary AudioSummaryV2 TensorSummaryV2 MergeSummary WriteSummary WriteScalarSummary""",
    trains=True,
)
define(
    "optimizer",
    """AssignAdd AssignSub AssignAddVariableOp AssignSubVariableOp ScatterAdd ScatterSub ResourceScatterAdd
    ResourceScatterSub""",
    trains=True,
)
define("other", "BroadcastGradientArgs ConcatOffset SymbolicGradient", trains=True)

MEANINGS.perform(
    {
        "add": "Add AddV2 AddN BiasAdd BiasAddV1",
        "subtract": "Sub",
        "multiply": "Mul MulNoNan",
        "divide": "Div RealDiv DivNoNan",
        "negate": "Neg",
        "power": "Pow",
        "square": "Square",
        "squared_difference": "SquaredDifference",
        "sqrt": "Sqrt",
        "rsqrt": "Rsqrt",
        "reciprocal": "Reciprocal Inv",
        "exp": "Exp",
        "erf": "Erf Erfc",
        "sin": "Sin",
        "cos": "Cos",
        "clip": "ClipByValue Maximum Minimum",
        "compare": "Equal NotEqual Greater GreaterEqual Less LessEqual IsNan",
        "logic": "LogicalAnd LogicalOr LogicalNot",
        "select": "Select SelectV2",
        "relu": "Relu Relu6",
        "sigmoid": "Sigmoid",
        "tanh": "Tanh",
        "softplus": "Softplus",
        "softmax": "Softmax",
        "mean": "Mean",
        "sum": "Sum",
        "max": "Max",
        "cumsum": "Cumsum",
        "top_k": "TopK TopKV2",
        "arg_max": "ArgMax",
        "matmul": "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 _FusedMatMul",
        "reshape": "Reshape Squeeze ExpandDims",
        "transpose": "Transpose",
        "broadcast": "BroadcastTo Tile",
        "slice": "Slice StridedSlice",
        "split": "Split SplitV Unpack",
        "gather": "Gather GatherV2 GatherNd",
        "scatter": "TensorScatterUpdate ScatterNd",
        "roll": "Roll",
        "triangle": "MatrixBandPart",
        "cast": "Cast",
        "range": "Range",
    }
)

_OPTIMIZERS = ("Apply", "SparseApply", "ResourceApply", "ResourceSparseApply")
_BACKWARD = (
    "Grad",
    "GradV2",
    "GradV3",
    "Gradient",
    "BackpropFilter",
    "BackpropFilterV2",
    "Backprop",
    "BackpropV3",
)


def meaning(op: str) -> Meaning:
    if op in MEANINGS:
        return MEANINGS[op]
    if "::" in op or op == "IO Node":
        return torchscript.meaning(op)
    if op.startswith(_OPTIMIZERS):
        return Meaning("optimizer", trains=True)
    return Meaning("data" if op.endswith("Dataset") else "other", trains=op.endswith(_BACKWARD))
