"""MindSpore's primitives, in ANF graphs and MindIR. Recent releases pass settings as extra operands."""

import re

from opscope.operators.meaning import Meaning
from opscope.operators.notation import Meanings

MEANINGS = Meanings()
define = MEANINGS.define

define("convolution", "Conv2D Conv3D DepthwiseConv2dNative Conv3DTranspose", "X W* B*")
# Conv2dTranspose layers run as the second of these, so it is not only a gradient.
define("convolution", "Conv2DTranspose Conv2DBackpropInput", "X W* shape#")
define(
    "convolution",
    "Conv1DExt Conv2DExt Conv3DExt Conv1DPadding Conv2DPadding Conv3DPadding",
    "X W* B* stride# padding# dilation# groups#",
)
define("convolution", "ConvTranspose2D", "X W* B* stride# padding# out_padding# groups# dilation#")
define(
    "convolution",
    "Convolution ConvolutionStr",
    "X W* B* stride# padding# dilation# transposed# out_padding# groups#",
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
    "FusedBatchNorm FusedBatchNormEx SyncBatchNorm BNInfer InstanceNorm",
    "X scale* B* mean* var* training# epsilon#",
)
define("normalization", "BatchNorm", "X scale* B* mean* var* training# epsilon# momentum# format#")
define("normalization", "BatchNormExt", "X scale* B* mean* var* training# momentum# epsilon#")
define("normalization", "BNTrainingReduce LRN L2Normalize", "X")
define("normalization", "BNTrainingUpdate", "X sum squares scale* B* mean* var*")
define("normalization", "LayerNorm LayerNormV3", "X scale* B* axis# params_axis# epsilon#")
define("normalization", "LayerNormExt", "X shape# scale* B* epsilon#")
define("normalization", "GroupNorm", "X groups# scale* B* epsilon#")
define("normalization", "RmsNorm", "X scale* epsilon#")
define("normalization", "AddRmsNorm AddLayerNormV2", "X Y scale* B*", joins=True)
define(
    "activation",
    """ReLU ReLU6 ReLUV2 ReLUV3 Sigmoid Tanh GeLU Gelu FastGeLU SiLU HSwish HSigmoid HShrink SeLU SeLUExt
    Mish MishExt Softplus SoftplusExt Softsign SoftShrink LogSigmoid""",
    "X",
)
define("activation", "Elu EluExt CeLU LeakyReLUExt", "X alpha#")
define("activation", "GeluExt", "X approximate#")
define("activation", "Hardtanh", "X min# max#")
define("activation", "GLU Swiglu", "X axis#")
define("activation", "PReLU", "X slope*")
define("softmax", "Softmax LogSoftmax LogSoftmaxExt", "X axis#")
define(
    "pooling",
    """MaxPool MaxPool3D MaxPoolWithArgmax MaxPoolWithArgmaxV2 MaxPoolWithIndices MaxPoolWithMask AvgPool1D
    AvgPool2D AvgPool3D AvgPool3DExt AdaptiveAvgPool1D AdaptiveAvgPool2D AdaptiveAvgPool2DExt
    AdaptiveAvgPool3D AdaptiveAvgPool3DExt AdaptiveMaxPool1D AdaptiveMaxPool2D""",
    "X kernel# stride# padding#",
)
define("pooling", "AvgPool", "X kernel# stride# pad_mode# format#")

define(
    "reduction",
    """ReduceMean ReduceMax ReduceMin ReduceProd ReduceAll ReduceAny MeanExt SumExt ProdExt ArgMaxExt
    ArgMinExt ArgMaxWithValue ArgMinWithValue LogSumExp""",
    "X axis# keep_dims# dtype#",
)
define("reduction", "ReduceSum", "X axis# keep_dims# skip_mode#")
define("reduction", "ReduceStd", "X axis# unbiased# keep_dims#")
define("reduction", "Argmax Argmin", "X axis# dtype#")
define("reduction", "CumSum", "X axis# exclusive# reverse#")
define("reduction", "TopK TopkExt", "X k#")
define("arithmetic", "Add TensorAdd AddV2", "A* B*", joins=True)
define("arithmetic", "AddExt", "A* B* alpha#", joins=True)
define("arithmetic", "AddN", joins=True)
define("arithmetic", "BiasAdd", "X B* format#")
define(
    "arithmetic",
    "Sub Mul Div RealDiv DivNoNan FloorDiv FloorMod Mod Pow Maximum Minimum SquaredDifference",
    "A* B*",
)
define("arithmetic", "SubExt", "A* B* alpha#")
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
define("layout", "Transpose TransposeView", "X perm#", carries_constant=True)
define("layout", "TransposeExtView", "X axis# with#", carries_constant=True)
define("layout", "ExpandDims ExpandDimsView Squeeze Flatten ReverseV2", "X axis#", carries_constant=True)
define("layout", "FlattenExt", "X from# to#", carries_constant=True)
define("layout", "Cast", "X type#", carries_constant=True)
define(
    "layout",
    "TransData Contiguous DepthToSpace SpaceToDepth ScalarToTensor TupleToTensor TensorToTuple",
    "X",
    carries_constant=True,
)
define(
    "layout",
    "StridedSlice",
    "X begin# end# strides# begin_mask# end_mask# ellipsis_mask# new_axis_mask# shrink_mask#",
    carries_constant=True,
)
define("layout", "Slice", "X begin# size#", carries_constant=True)
define("layout", "SliceExt SliceExtView", "X axis# begin# end# step#", carries_constant=True)
define("layout", "NarrowView", "X axis# begin# size#", carries_constant=True)
define("layout", "SelectExtView", "X axis# index#", carries_constant=True)
define("layout", "SplitV Unstack UnstackExtView", "X axis#", carries_constant=True)
define("layout", "Split", "X axis# parts#", carries_constant=True)
define(
    "layout",
    "SplitTensor SplitTensorView SplitWithSize SplitWithSizeView",
    "X size# axis#",
    carries_constant=True,
)
define("layout", "Chunk ChunkView", "X parts# axis#", carries_constant=True)
define("layout", "Pad PadV3 MirrorPad ConstantPadND ReflectionPad2D ReplicationPad2D", "X pads#")
define("layout", "ResizeBilinear UpsampleNearest2D UpsampleBilinear2D", "X size#")
define(
    "layout",
    "ResizeBilinearV2 ResizeBicubic ResizeNearestNeighbor ResizeNearestNeighborV2",
    "X size# align_corners# half_pixel#",
)
define("layout", "Concat Stack StackExt Pack", concatenates=True)
define("layout", "GatherNd ScatterNd TensorScatterUpdate", "X")
define("layout", "GatherD IndexSelect", "X axis# indices")
define("layout", "OneHot OneHotExt", "indices depth# on# off# axis#")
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
define("dropout", "Dropout2D Dropout3D DropoutExt DropoutDoMask", "X", forwards=(0,))
define("dropout", "Dropout", "X keep# seed0# seed1#", forwards=(0,))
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
define("data", "Fill FillV2", "shape#", carries_constant=True)
define("data", "Range", "start# end# step# most#", carries_constant=True)
define("data", "Eye", "rows# columns# dtype#", carries_constant=True)
define("data", "Zeros Ones", "shape# dtype#", carries_constant=True)
define("data", "Load", "X state", role="plumbing", carries_constant=True, forwards=(0,))

define("control", "Depend", "X after", role="plumbing", carries_constant=True, forwards=(0,))
define("control", "ControlDepend", role="plumbing", forwards=())
define("control", "UpdateState", "state after", role="plumbing", forwards=())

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

MEANINGS.perform(
    {
        "add": "Add TensorAdd AddV2 AddExt AddN BiasAdd AddScalar",
        "subtract": "Sub SubExt SubScalar",
        "multiply": "Mul Muls",
        "divide": "Div RealDiv Divs",
        "negate": "Neg",
        "power": "Pow PowTensorScalar",
        "square": "Square",
        "squared_difference": "SquaredDifference",
        "sqrt": "Sqrt",
        "rsqrt": "Rsqrt",
        "reciprocal": "Reciprocal",
        "exp": "Exp",
        "erf": "Erf",
        "sin": "Sin",
        "cos": "Cos",
        "clip": "Maximum Minimum Hardtanh",
        "compare": "Equal NotEqual Less LessEqual Greater GreaterEqual",
        "logic": "LogicalAnd LogicalOr LogicalNot",
        "select": "Select SelectV2 MaskedFill",
        "relu": "ReLU ReLU6 ReLUV2 ReLUV3",
        "gelu": "GeLU Gelu FastGeLU GeluExt",
        "silu": "SiLU",
        "sigmoid": "Sigmoid",
        "hard_sigmoid": "HSigmoid",
        "tanh": "Tanh",
        "softplus": "Softplus SoftplusExt",
        "glu": "GLU Swiglu",
        "softmax": "Softmax",
        "mean": "ReduceMean MeanExt",
        "sum": "ReduceSum SumExt",
        "max": "ReduceMax",
        "cumsum": "CumSum",
        "top_k": "TopK TopkExt",
        "arg_max": "Argmax ArgMaxExt",
        "matmul": "MatMul BatchMatMul MatMulExt BatchMatMulExt Mm Addmm Baddbmm",
        "dense": "Dense",
        "attention": """FlashAttentionScore PromptFlashAttention IncreFlashAttention
        FusedInferAttentionScore PagedAttention SpeedFusionAttention""",
        "layer_norm": "LayerNorm LayerNormV3 LayerNormExt AddLayerNormV2",
        "rms_norm": "RmsNorm AddRmsNorm",
        "reshape": "Reshape View ExpandDims ExpandDimsView Squeeze Flatten FlattenExt",
        "transpose": "Transpose TransposeView TransposeExtView",
        "broadcast": "BroadcastTo BroadcastToView DynamicBroadcastTo Tile",
        "slice": "StridedSlice Slice SliceExt SliceExtView NarrowView SelectExtView",
        "split": """Split SplitV SplitTensor SplitTensorView SplitWithSize SplitWithSizeView Chunk
        ChunkView Unstack UnstackExtView""",
        "gather": "Gather GatherV2 GatherNd GatherD IndexSelect",
        "scatter": "ScatterNd TensorScatterUpdate",
        "cast": "Cast",
        "range": "Range",
    }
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
