"""ONNX's operators, with those of ai.onnx.ml and onnxruntime's com.microsoft."""

from opscope.operators.meaning import Meaning
from opscope.operators.notation import Meanings

MEANINGS = Meanings()
define = MEANINGS.define

define("data", "Constant", role="constant")
define("data", "ConstantOfShape", "shape#", carries_constant=True)
define("data", "Range", "start# limit# delta#")
define("data", "OneHot", "indices depth# values")
define("data", "BlackmanWindow HammingWindow HannWindow", "size#")
define("data", "EyeLike RandomNormalLike RandomUniformLike Bernoulli Multinomial", "X")
define("data", "RandomNormal RandomUniform MelWeightMatrix ImageDecoder")

define("convolution", "Conv ConvTranspose NhwcConv CausalConvWithState", "X W* B*")
define("convolution", "FusedConv NhwcFusedConv", "X W* B* Z")
define("convolution", "ConvTransposeWithDynamicPads", "X W* pads# B*")
define("convolution", "DeformConv", "X W* offset B* mask")
define("convolution", "ConvInteger", "X W* x_zero w_zero")
define(
    "convolution", "QLinearConv QLinearConvTranspose", "X x_scale x_zero W* w_scale w_zero y_scale y_zero B*"
)

define("linear", "MatMul FusedMatMul TransposeMatMul FusedMatMulActivation MatMulInteger16", "A* W*")
define("linear", "SparseToDenseMatMul", "A* W*")
define("linear", "Gemm FusedGemm GemmFastGelu", "A* W* B*")
define("linear", "GemmFloat8", "A* W* B* a_scale w_scale y_scale")
define("linear", "Einsum", "A* B* C* D*")
define("linear", "GroupedMatMul", "X W* groups B*")
define("linear", "MatMulInteger", "A* W* a_zero w_zero")
define("linear", "MatMulIntegerToFloat", "A* W* a_scale w_scale a_zero w_zero B*")
define("linear", "DynamicQuantizeMatMul", "A W* w_scale w_zero B*")
define("linear", "QLinearMatMul", "A* a_scale a_zero W* w_scale w_zero y_scale y_zero")
define("linear", "QGemm", "A a_scale a_zero W* w_scale w_zero B* y_scale y_zero")
define("linear", "MatMulNBits", "A W* scales zeros groups B*")
define("linear", "MatMulBnb4", "A W* absmax")
define("linear", "MatMulFpQ4", "A W* shape#")
define("linear", "QOrderedMatMul", "A a_scale W* w_scale y_scale B*")
define("linear", "MatMulBlockQuantizedFp8Weight", "A W* scales a_scale B*")
define("linear", "MatMulBlockQuantizedFp4Weight", "A W* scales w_scale a_scale B*")
define("linear", "MatMulNBitsQkv", "A skip scale* Wq* q_scales Bq* Wk* k_scales Bk* Wv* v_scales Bv*")
define("linear", "MatMulNBitsMlp", "A skip scale* Wgate* gate_scales Bgate* Wup* up_scales Bup*")
define("linear", "MoE", "X router W1* B1* W2* B2* W3* B3*")
define(
    "linear",
    "QMoE",
    """X router W1* scales1 B1* W2* scales2 B2* W3* scales3 B3* zeros1 zeros2 zeros3 router_weights
    w1_scale w2_scale""",
)
define("linear", "LinearClassifier LinearRegressor SVMClassifier SVMRegressor", "X")

# ONNX's Attention takes Q, K and V; onnxruntime's takes an input, weights and a bias. Only the
# latter has constants there, and only constants are shown by slot.
define("attention", "Attention", "X W* B* mask past attn_bias")
define("attention", "PackedAttention", "X W* B* offsets lengths attn_bias")
define("attention", "DecoderMaskedSelfAttention LongformerAttention", "X W* B* mask")
define("attention", "QAttention", "X W* B* x_scale w_scale mask x_zero w_zero past")
define("attention", "MultiHeadAttention", "Q K V B* mask attn_bias past_key past_value")
define("attention", "PackedMultiHeadAttention", "Q K V B* offsets lengths attn_bias")
define("attention", "DecoderAttention", "Q K Wq* Wkv* B* mask")
define(
    "attention",
    "GroupQueryAttention",
    """Q K V past_key past_value lengths total cos sin positions attn_bias sinks* k_scale v_scale q_norm*
    k_norm*""",
)
define(
    "attention", "QOrderedAttention QOrderedLongformerAttention SparsePagedAttention DynamicSparseAttention"
)
define(
    "attention",
    "DecoderMaskedMultiHeadAttention",
    "Q K V mask attn_bias past_key past_value past beams cache B*",
)
define("attention", "SparseAttention PagedAttention LinearAttention FlexAttention", "Q K V")
define("attention", "GatedDeltaNet", "Q K V lengths decay beta state a_log* dt_bias*")
define("attention", "RelativePositionBias", "table* q_length# k_length#")
define("attention", "GatedRelativePositionBias", "Q q_bias* positions W* B* gate*")

define("recurrent", "RNN GRU", "X W* R* B* lengths h0")
define("recurrent", "LSTM AttnLSTM", "X W* R* B* lengths h0 c0 P*")
define("recurrent", "DynamicQuantizeLSTM", "X W* R* B* lengths h0 c0 P* w_scale w_zero r_scale r_zero")

define("embedding", "Gather", "W* indices")
define("embedding", "GatherBlockQuantized", "W* indices scales zeros")
define("embedding", "TorchEmbedding", "W* indices padding")
define("embedding", "EmbedLayerNormalization", "ids segments words* positions* types* scale* B* mask")
define(
    "embedding",
    "QEmbedLayerNormalization",
    """ids segments words* positions* types* scale* B* mask words_scale positions_scale types_scale
    scale_scale b_scale words_zero positions_zero types_zero scale_zero b_zero""",
)
# The standard and onnxruntime put the positions and their sines and cosines in different orders.
define("embedding", "RotaryEmbedding MRotaryEmbedding", "X table table table")
define("embedding", "GemmaRotaryEmbedding")

define("normalization", "BatchNormalization", "X scale* B* mean* var*")
define(
    "normalization",
    "InstanceNormalization LayerNormalization GroupNormalization GroupNorm",
    "X scale* B*",
)
define("normalization", "RMSNormalization SimplifiedLayerNormalization", "X scale*")
define("normalization", "GatedRMSNorm", "X scale* gate")
define("normalization", "SkipLayerNormalization", "X skip scale* B* x_bias*", joins=True)
define("normalization", "SkipSimplifiedLayerNormalization", "X skip scale* x_bias*", joins=True)
define("normalization", "SkipGroupNorm", "X scale* B* skip x_bias*", joins=True)
define("normalization", "QOrderedLayerNormalization", "X x_scale scale* B* y_scale")
define("normalization", "LRN LpNormalization MeanVarianceNormalization Normalizer Scaler", "X")

define(
    "activation",
    """Relu LeakyRelu ThresholdedRelu Elu Celu Selu Gelu QuickGelu Sigmoid HardSigmoid Tanh Swish HardSwish
    Mish Softplus Softsign Shrink ScaledTanh ParametricSoftplus""",
    "X",
)
define("activation", "GeGLU SwiGLU", "A B")
define("activation", "PRelu", "X slope*")
define("activation", "Clip", "X min max")
define("activation", "BiasGelu FastGelu BiasSplitGelu", "X B*")
define("activation", "QLinearSigmoid QLinearLeakyRelu", "X x_scale x_zero y_scale y_zero")

define("softmax", "Softmax LogSoftmax Hardmax", "X")
define("softmax", "BiasSoftmax", "X B")
define("softmax", "QLinearSoftmax", "X x_scale x_zero y_scale y_zero")

define(
    "pooling",
    "MaxPool AveragePool LpPool GlobalMaxPool GlobalAveragePool GlobalLpPool NhwcMaxPool MaxpoolWithMask",
    "X",
)
define("pooling", "MaxUnpool", "X indices shape#")
define("pooling", "MaxRoiPool RoiAlign", "X regions batches")
define("pooling", "CropAndResize", "X regions batches size#")
define("pooling", "QLinearAveragePool QLinearGlobalAveragePool", "X x_scale x_zero y_scale y_zero")

define(
    "reduction",
    """ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp
    ReduceSumSquare""",
    "X axes#",
)
define("reduction", "CumSum CumProd", "X axis#")
define("reduction", "TopK", "X k#")
define("reduction", "ArgMax ArgMin LogCumSumExp Det Unique NonZero ReduceSumInteger", "X")
define("reduction", "NonMaxSuppression", "boxes scores most overlap threshold")
define("reduction", "QLinearReduceMean", "X x_scale x_zero y_scale y_zero")

define("arithmetic", "Add", "A* B*", joins=True)
define("arithmetic", "Sum", "A* B* C* D*", joins=True)
define("arithmetic", "BiasAdd", "X B* skip", joins=True)
define("arithmetic", "QLinearAdd", "A* a_scale a_zero B* b_scale b_zero y_scale y_zero", joins=True)
define("arithmetic", "QLinearMul", "A* a_scale a_zero B* b_scale b_zero y_scale y_zero")
define("arithmetic", "Sub Mul Div", "A* B*")
define("arithmetic", "Pow", "X exponent")
define("arithmetic", "Where", "condition A B")
define("arithmetic", "QLinearWhere", "condition A a_scale a_zero B b_scale b_zero y_scale y_zero")
define(
    "arithmetic",
    """Mod Max Min Mean Equal Greater GreaterOrEqual Less LessOrEqual And Or Xor BitShift BitwiseAnd BitwiseOr
    BitwiseXor ComplexMul ComplexMulConj CDist""",
    "A B",
)
define(
    "arithmetic",
    """Abs Neg Sign Ceil Floor Round Reciprocal Sqrt Exp Expm1 Log Log1p Erf Sin Cos Tan Asin Acos Atan Sinh
    Cosh Asinh Acosh Atanh Not BitwiseNot IsInf IsNaN Inverse Rfft Irfft Affine ImageScaler Scale""",
    "X",
)
define("arithmetic", "DFT", "X length# axis#")
define("arithmetic", "STFT", "X step# window length#")

define("layout", "Identity MemcpyFromHost MemcpyToHost", "X", role="plumbing", carries_constant=True)
define("layout", "Shape Size", "X", reads_shape=True)
define("layout", "Cast BitCast Transpose Flatten", "X", carries_constant=True)
define("layout", "CastLike", "X like", carries_constant=True)
define("layout", "Reshape Expand", "X shape#", carries_constant=True)
define("layout", "Squeeze Unsqueeze ExpandDims", "X axes#", carries_constant=True)
define("layout", "Tile", "X repeats#", carries_constant=True)
define("layout", "Slice DynamicSlice", "X* starts# ends# axes# steps#", carries_constant=True)
define("layout", "Split", "X sizes#", carries_constant=True)
define("layout", "SplitToSequence", "X sizes#")
define("layout", "Concat", "A* B*", concatenates=True)
define("layout", "QLinearConcat", "y_scale y_zero", concatenates=True)
define("layout", "ConcatFromSequence", "X", concatenates=True)
define("layout", "Pad", "X pads# value axes#")
define("layout", "Resize", "X region# scales# sizes#")
define("layout", "Upsample", "X scales#")
define("layout", "CenterCropPad AffineGrid", "X shape#")
define("layout", "Col2Im", "X image# block#")
define("layout", "Trilu", "X k#")
define("layout", "GridSample", "X grid")
define("layout", "Compress", "X condition")
define("layout", "ReverseSequence", "X lengths")
define("layout", "GatherElements GatherND ArrayFeatureExtractor", "X indices")
define("layout", "Scatter ScatterElements ScatterND", "X indices updates")
define("layout", "TensorScatter", "cache update indices")
define("layout", "SequenceAt SequenceErase", "sequence position#")
define("layout", "SequenceInsert", "sequence X position#")
define(
    "layout",
    """DepthToSpace SpaceToDepth Crop Pack Unpack UnfoldTensor RemovePadding RestorePadding ReorderInput
    ReorderOutput SequenceConstruct SequenceEmpty SequenceLength Optional OptionalGetElement
    OptionalHasElement ZipMap CastMap DictVectorizer FeatureVectorizer""",
)

define(
    "quantization",
    "QuantizeLinear DequantizeLinear QuantizeWithOrder DequantizeWithOrder",
    "X scale zero",
    carries_constant=True,
    requantizes=True,
    forwards=(0,),
)
define("quantization", "DequantizePacked", "X", carries_constant=True)
define("quantization", "DynamicQuantizeLinear QuantizeBFP DequantizeBFP", "X")

define("dropout", "Dropout BitmaskDropout", "X ratio training")
define("dropout", "BiasDropout BitmaskBiasDropout", "X B* skip ratio training", joins=True)

define("control", "If", "condition")
define("control", "Loop", "trips condition")
define("control", "Scan SequenceMap BeamSearch GreedySearch Sampling WhisperBeamSearch")

define("control", "EPContext Snpe ATen PythonOp", opaque=True)

define("loss", "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", "X labels weights")
define("optimizer", "Adagrad Adam Momentum", "rate step", trains=True)
define(
    "optimizer",
    "Gradient AdamOptimizer AdamWOptimizer SGDOptimizer SGDOptimizerV2 LambOptimizer",
    trains=True,
)
define("optimizer", "InPlaceAccumulator InPlaceAccumulatorV2 ZeroGradient", trains=True)

MEANINGS.perform(
    {
        "add": "Add Sum QLinearAdd",
        "subtract": "Sub",
        "multiply": "Mul QLinearMul",
        "divide": "Div",
        "negate": "Neg",
        "power": "Pow",
        "sqrt": "Sqrt",
        "reciprocal": "Reciprocal",
        "exp": "Exp",
        "erf": "Erf",
        "sin": "Sin",
        "cos": "Cos",
        "clip": "Clip Max Min",
        "compare": "Equal Greater GreaterOrEqual Less LessOrEqual IsNaN IsInf",
        "logic": "And Or Xor Not BitwiseAnd BitwiseOr BitwiseNot",
        "select": "Where QLinearWhere",
        "relu": "Relu",
        "gelu": "Gelu BiasGelu FastGelu QuickGelu",
        "varies": "Swish",
        "sigmoid": "Sigmoid QLinearSigmoid",
        "hard_sigmoid": "HardSigmoid",
        "tanh": "Tanh",
        "softplus": "Softplus",
        "linear_attention": "LinearAttention",
        "glu": "GeGLU SwiGLU BiasSplitGelu",
        "softmax": "Softmax BiasSoftmax QLinearSoftmax",
        "mean": "ReduceMean QLinearReduceMean",
        "sum": "ReduceSum",
        "max": "ReduceMax",
        "cumsum": "CumSum",
        "top_k": "TopK",
        "arg_max": "ArgMax",
        "matmul": """MatMul FusedMatMul TransposeMatMul Gemm FusedGemm GemmFastGelu GemmFloat8
        MatMulInteger MatMulIntegerToFloat DynamicQuantizeMatMul QLinearMatMul QGemm""",
        "dense": "MatMulNBits MatMulBnb4",
        "attention": """Attention QAttention PackedAttention MultiHeadAttention PackedMultiHeadAttention
        GroupQueryAttention DecoderAttention DecoderMaskedSelfAttention
        DecoderMaskedMultiHeadAttention LongformerAttention SparseAttention PagedAttention
        FlexAttention""",
        "experts": "MoE QMoE",
        "rope": "RotaryEmbedding MRotaryEmbedding",
        "layer_norm": "LayerNormalization SkipLayerNormalization",
        "rms_norm": "RMSNormalization SimplifiedLayerNormalization SkipSimplifiedLayerNormalization",
        "instance_norm": "InstanceNormalization",
        "reshape": "Reshape Flatten Squeeze Unsqueeze ExpandDims",
        "transpose": "Transpose",
        "broadcast": "Expand Tile",
        "slice": "Slice DynamicSlice",
        "split": "Split SplitToSequence",
        "gather": "Gather GatherElements GatherND SequenceAt",
        "scatter": "Scatter ScatterElements ScatterND TensorScatter",
        "triangle": "Trilu",
        "cast": "Cast CastLike",
        "range": "Range",
    }
)


def meaning(op: str) -> Meaning:
    # onnxruntime's training graphs name each backward operator after its forward one.
    return MEANINGS.get(op) or Meaning(trains=op.endswith("Grad"))
