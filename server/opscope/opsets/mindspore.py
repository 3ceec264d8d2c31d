"""MindSpore's primitives, in ANF graphs and MindIR. Recent releases pass settings as extra operands."""

import re

from opscope.opsets.meaning import Meaning
from opscope.opsets.notation import Meanings

MEANINGS = Meanings()
define = MEANINGS.define

define("convolution", "Conv2D Conv3D DepthwiseConv2dNative Conv3DTranspose", "X W* B*")
# Conv2dTranspose layers run as the second of these, so it is not only a gradient.
define("convolution", "Conv2DTranspose Conv2DBackpropInput", "X W* shape#")
define(
    "convolution",
    """Convolution ConvolutionStr Conv1DExt Conv2DExt Conv3DExt Conv1DPadding Conv2DPadding Conv3DPadding
    ConvTranspose2D""",
    "X W* B* stride# padding# dilation# groups#",
)
define("linear", "MatMul BatchMatMul MatMulExt BatchMatMulExt Mm", "X* W* transpose_a# transpose_b#")
define("linear", "Dense", "X W* B*")
define("linear", "Addmm Baddbmm Addmv", "B* X W* beta# alpha#")
define("linear", "QuantBatchMatmul", "X W* scale offset B*")
define("linear", "WeightQuantBatchMatmul", "X W* scale offset")
define(
    "attention",
    """FlashAttentionScore PromptFlashAttention IncreFlashAttention FusedInferAttentionScore PagedAttention
    SpeedFusionAttention""",
    "Q K V",
)
define("recurrent", "LSTM", "X h0 c0 W*")
define("recurrent", "DynamicRNN", "X W* B* lengths# h0 c0")
define("recurrent", "DynamicGRUV2", "X W* R* B* B_hidden* lengths# h0")
define("recurrent", "CudnnGRU GRUV2", "X h0 W*")
define("embedding", "Gather GatherV2 SparseGatherV2 EmbeddingLookup", "data* indices axis# batch#")
define("embedding", "Embedding", "indices W* padding# max_norm# norm#")

define(
    "normalization",
    "BatchNorm BatchNormExt FusedBatchNorm FusedBatchNormEx SyncBatchNorm BNInfer InstanceNorm",
    "X scale* B* mean* var* training# epsilon#",
)
define("normalization", "BNTrainingReduce LRN L2Normalize", "X")
define("normalization", "BNTrainingUpdate", "X sum squares scale* B* mean* var*")
define("normalization", "LayerNorm LayerNormV3", "X scale* B* axis#")
define("normalization", "LayerNormExt", "X shape# scale* B* epsilon#")
define("normalization", "GroupNorm", "X groups# scale* B* epsilon#")
define("normalization", "RmsNorm", "X scale* epsilon#")
define("normalization", "AddRmsNorm AddLayerNormV2", "X Y scale* B*", joins=True)
define(
    "activation",
    """ReLU ReLU6 ReLUV2 ReLUV3 Sigmoid Tanh GeLU Gelu GeluExt FastGeLU SiLU HSwish HSigmoid HShrink Elu
    EluExt SeLU SeLUExt CeLU Mish MishExt Softplus SoftplusExt Softsign SoftShrink LeakyReLUExt Hardtanh
    LogSigmoid GLU Swiglu""",
    "X",
)
define("activation", "PReLU", "X slope*")
define("softmax", "Softmax LogSoftmax LogSoftmaxExt", "X axis#")
define(
    "pooling",
    """MaxPool MaxPool3D MaxPoolWithArgmax MaxPoolWithArgmaxV2 MaxPoolWithIndices MaxPoolWithMask AvgPool
    AvgPool1D AvgPool2D AvgPool3D AvgPool3DExt AdaptiveAvgPool1D AdaptiveAvgPool2D AdaptiveAvgPool2DExt
    AdaptiveAvgPool3D AdaptiveAvgPool3DExt AdaptiveMaxPool1D AdaptiveMaxPool2D""",
    "X kernel# stride# padding#",
)

define(
    "reduction",
    """ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceAll ReduceAny ReduceStd MeanExt SumExt
    ProdExt Argmax Argmin ArgMaxExt ArgMinExt ArgMaxWithValue ArgMinWithValue CumSum LogSumExp""",
    "X axis# keep_dims# dtype#",
)
define("reduction", "TopK TopkExt", "X k#")
define("arithmetic", "Add TensorAdd AddV2 AddExt", "A* B*", joins=True)
define("arithmetic", "AddN", joins=True)
define("arithmetic", "BiasAdd", "X B* format#")
define(
    "arithmetic",
    "Sub SubExt Mul Div RealDiv DivNoNan FloorDiv FloorMod Mod Pow Maximum Minimum SquaredDifference",
    "A* B*",
)
define(
    "arithmetic",
    "Equal NotEqual Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr Muls Divs AddScalar SubScalar",
    "A B",
)
define(
    "arithmetic",
    "Neg Abs Exp Log Log1p Sqrt Rsqrt Square Reciprocal Erf Sin Cos Floor Ceil Round Sign LogicalNot",
    "X",
)
define("arithmetic", "PowTensorScalar", "X exponent")
define("arithmetic", "Select SelectV2", "if then else")
define("arithmetic", "MaskedFill", "X mask value#")
define(
    "arithmetic",
    "ScalarAdd ScalarSub ScalarMul ScalarDiv ScalarFloorDiv ScalarMod",
    "A# B#",
    carries_constant=True,
)

define(
    "layout",
    "Reshape View BroadcastTo BroadcastToView DynamicBroadcastTo Tile",
    "X shape#",
    carries_constant=True,
)
define("layout", "Transpose TransposeView TransposeExtView", "X perm#", carries_constant=True)
define(
    "layout",
    "ExpandDims ExpandDimsView Squeeze Flatten FlattenExt ReverseV2",
    "X axis#",
    carries_constant=True,
)
define("layout", "Cast", "X type#", carries_constant=True)
define(
    "layout",
    "TransData Contiguous DepthToSpace SpaceToDepth ScalarToTensor TupleToTensor TensorToTuple",
    "X",
    carries_constant=True,
)
define(
    "layout",
    "StridedSlice Slice SliceExt SliceExtView NarrowView SelectExtView",
    "X begin# end#",
    carries_constant=True,
)
define(
    "layout",
    """Split SplitV SplitTensor SplitTensorView SplitWithSize SplitWithSizeView Chunk ChunkView Unstack
    UnstackExtView""",
    "X axis#",
    carries_constant=True,
)
define("layout", "Pad PadV3 MirrorPad ConstantPadND ReflectionPad2D ReplicationPad2D", "X pads#")
define(
    "layout",
    """ResizeBilinear ResizeBilinearV2 ResizeBicubic ResizeNearestNeighbor ResizeNearestNeighborV2
    UpsampleNearest2D UpsampleBilinear2D""",
    "X size#",
)
define("layout", "Concat Stack StackExt Pack", concatenates=True)
define("layout", "GatherD GatherNd IndexSelect ScatterNd TensorScatterUpdate", "X")
define("layout", "OneHot OneHotExt", "indices depth# on#")
define("layout", "Shape TensorShape DynamicShape Rank Size DType ZerosLike OnesLike", "X", reads_shape=True)

define(
    "quantization",
    "Quant Dequant AscendQuant AscendDequant QuantV2 QuantDTypeCast",
    "X",
    carries_constant=True,
    requantizes=True,
    forwards=(0,),
)
define(
    "quantization",
    "FakeQuantPerLayer FakeQuantPerChannel FakeQuantWithMinMaxVars",
    "X min# max#",
    carries_constant=True,
    forwards=(0,),
)
define("dropout", "Dropout Dropout2D Dropout3D DropoutExt DropoutDoMask", "X", forwards=(0,))
define("dropout", "DropoutGenMask", "shape# keep#", trains=True)
define(
    "loss",
    """SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits SigmoidCrossEntropyWithLogits
    BCEWithLogitsLoss BinaryCrossEntropy NLLLoss KLDivLoss SmoothL1Loss L1LossExt MSELossExt L2Loss
    CTCLoss CTCLossV2""",
    "X labels",
)
# Only the variable is a weight: moments and rates are not parameters of the network.
define("optimizer", "ApplyMomentum", "var* accum lr grad momentum", trains=True)
define("optimizer", "Assign AssignAdd AssignSub", "var value", trains=True)
define("other", "AllReduce ScalarSummary ImageSummary TensorSummary HistogramSummary", trains=True)

define("control", "Switch", "if then else")
define("control", "SwitchLayer switch_layer", "index cases")
define("control", "Call Partial")
define("data", "Constant", role="constant")
define("data", "GetNext", role="input")
define("data", "Fill FillV2 Zeros Ones Range Eye", "shape#", carries_constant=True)
define("data", "Load", "X state", role="plumbing", carries_constant=True, forwards=(0,))

define("control", "Depend", "X after", role="plumbing", carries_constant=True, forwards=(0,))
define("control", "UpdateState ControlDepend", role="plumbing", forwards=())

define("layout", "MakeTuple make_tuple MakeList make_list", role="plumbing", carries_constant=True)
define(
    "layout",
    "TupleGetItem tuple_getitem RealTupleGetItem ListGetItem list_getitem",
    "X index#",
    role="plumbing",
    forwards=(0,),
    carries_constant=True,
)
define(
    "layout",
    "Identity identity StopGradient stop_gradient TensorMove Return",
    "X",
    role="plumbing",
    carries_constant=True,
)

_OPTIMIZER = re.compile(r"(Fused)?(Sparse)?(Apply(?!Rotary)|Adam|LazyAdam|Ftrl|SGD|Lamb|LARS)")
_GRADIENT = re.compile(r"Grad(?!ient)|Backprop|Backward")


def meaning(op: str) -> Meaning:
    if op in MEANINGS:
        return MEANINGS[op]
    if _OPTIMIZER.match(op):
        return Meaning("optimizer", slots=("var",), weight_slots=frozenset({0}), trains=True)
    if gradient := _GRADIENT.search(op):
        return Meaning(MEANINGS.get(op[: gradient.start()], Meaning()).category, trains=True)
    return Meaning()
