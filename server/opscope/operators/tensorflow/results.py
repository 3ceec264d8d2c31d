"""The outputs of TensorFlow's operators.

A GraphDef does not define its operators, yet inside a function it refers to an output by name. So
this lists the common operators that have several outputs or none, and those whose dtype is certain.
"""

from typing import NamedTuple


class Result(NamedTuple):
    """One output, or one list of outputs."""

    name: str
    dtype: str | None = None
    type_attribute: str = ""  # gives its dtype
    count_attribute: str = ""  # gives the length of the list
    types_attribute: str = ""  # gives the dtype of each item of the list


RESULTS: dict[str, tuple[Result, ...]] = {}


def _define(ops: str, results: str) -> None:
    """A result is `name=dtype` or `name:attribute`, then `*count` if it is a list; or `name:[types]`."""
    RESULTS.update(dict.fromkeys(ops.split(), tuple(map(_result, results.split()))))


def _result(written: str) -> Result:
    written, _, count = written.partition("*")
    if "=" in written:
        name, dtype = written.split("=")
        return Result(name, dtype, count_attribute=count)
    name, attribute = written.split(":")
    if attribute.startswith("["):
        return Result(name, types_attribute=attribute.strip("[]"))
    return Result(name, None, attribute, count)


# An only output is found whatever it is called, so those are all called "output" here.
_define(
    """Abs Acos Acosh Add AddN AddV2 Asin Asinh Atan Atan2 Atanh AvgPool AvgPool3D AvgPoolGrad BatchMatMul
    BatchMatMulV2 BatchToSpaceND BiasAdd BiasAddGrad BiasAddV1 BroadcastTo Ceil CheckNumerics ClipByValue
    Concat ConcatV2 Conv2D Conv2DBackpropFilter Conv2DBackpropInput Conv3D Conv3DBackpropFilterV2
    Conv3DBackpropInputV2 Cos Cosh Cumprod Cumsum DepthToSpace DepthwiseConv2dNative Div DivNoNan
    DynamicStitch Einsum Elu EnsureShape Enter Erf Erfc Exit Exp ExpandDims Expm1 Fill Floor FloorDiv
    FloorMod Identity LRN LeakyRelu Log Log1p LogSoftmax MatMul MatrixBandPart Max MaxPool MaxPool3D
    MaxPoolGrad MaxPoolV2 Maximum Mean Min Minimum MirrorPad Mod Mul MulNoNan Neg NextIteration OneHot
    OnesLike Pack Pad PadV2 Pow PreventGradient Prod RealDiv Reciprocal RefEnter RefExit RefIdentity
    RefNextIteration Relu Relu6 ReluGrad Reshape ResizeNearestNeighbor ReverseSequence ReverseV2 Round Rsqrt
    ScatterNd Select SelectV2 Selu Sigmoid SigmoidGrad Sign Sin Sinh Slice Snapshot Softmax Softplus
    Softsign SpaceToBatchND SpaceToDepth Sqrt Square SquaredDifference Squeeze StopGradient StridedSlice Sub
    Sum Tan Tanh TanhGrad TensorScatterUpdate Tile Transpose UnsortedSegmentSum ZerosLike Assign AssignAdd
    AssignSub ApplyAdam ApplyGradientDescent ApplyMomentum ApplyRMSProp _Arg _FusedConv2D _FusedMatMul""",
    "output:T",
)
_define(
    """Const HostConst Placeholder PlaceholderV2 PlaceholderWithDefault Variable VariableV2 ReadVariableOp
    ResourceGather RandomUniform RandomStandardNormal TruncatedNormal StatelessRandomUniformV2
    StatelessRandomNormalV2 TensorArrayReadV3 TensorArrayGatherV3""",
    "output:dtype",
)
_define(
    """All Any Equal Greater GreaterEqual IsFinite IsInf IsNan Less LessEqual LogicalAnd LogicalNot LogicalOr
    LoopCond NotEqual StaticRegexFullMatch VarIsInitializedOp IsVariableInitialized""",
    "output=bool",
)
_define("StringJoin ShardedFilename AsString ScalarSummary HistogramSummary MergeSummary", "output=string")
_define("ResizeBilinear FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars CropAndResize", "output=float32")
_define("VarHandleOp HashTableV2 FIFOQueueV2 RandomShuffleQueueV2 IteratorV2", "output=resource")
_define("TensorListReserve TensorListFromTensor TensorListSetItem", "output=variant")
_define("TensorListGetItem TensorListStack", "output:element_dtype")
_define("Rank", "output=int32")
_define("Where", "output=int64")
_define("Cast", "output:DstT")
_define("Range", "output:Tidx")
_define("Shape Size", "output:out_type")
_define("ArgMax ArgMin", "output:output_type")
_define("Gather GatherV2 GatherNd", "output:Tparams")
_define(
    """AccumulateNV2 BatchNormWithGlobalNormalization BitwiseAnd BitwiseOr BitwiseXor BroadcastArgs
    Cholesky Conj ConjugateTranspose Conv DebugIdentityV2 DepthwiseConv2dNativeBackpropInput Dilation2D
    EuclideanNorm ExtractImagePatches Inv Invert InvertPermutation L2Loss LeftShift Lgamma MatrixInverse
    ParallelConcat QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4 Reverse
    RightShift Rint Roll ScatterAdd ScatterSub SegmentMax SegmentMean SegmentSum SparseSegmentMean
    SparseSegmentSqrtN SparseSegmentSum SparseTensorDenseMatMul SparseToDense TensorScatterAdd
    TruncateDiv TruncateMod UnsortedSegmentMax Xdivy Xlogy""",
    "output:T",
)
_define("FFT FFT2D IFFT IFFT2D RFFT RFFT2D", "output:Tcomplex")
_define(
    """BatchMatMulV3 Complex ComplexAbs Imag RandomUniformInt Real UniformDequantize UniformQuantize
    UniformQuantizedConvolution UniformRequantize""",
    "output:Tout",
)
_define("IRFFT IRFFT2D", "output:Treal")
_define("For", "output:[T]")
_define("BatchFunction RemoteCall TPUPartitionedCall", "output:[Tout]")
_define("Restore RestoreSlice", "output:dt")
_define(
    """DecodeImage DecodePng Dequantize ImmutableConst ResourceGatherNd StatelessRandomNormal
    StatelessRandomUniform StatelessTruncatedNormalV2""",
    "output:dtype",
)
_define("DecodeRaw VariableShape", "output:out_type")
_define("ConcatOffset", "output:shape_type*N")
_define("Bitcast", "output:type")
_define("InTopKV2", "output=bool")
_define(
    """FakeQuantWithMinMaxVarsPerChannel ResizeArea ResizeBicubic SparseMatMul TensorArrayScatterV3
    TensorArrayWriteV3""",
    "output=float32",
)
_define("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 TensorArraySizeV3", "output=int32")
_define("Iterator MutableHashTableV2 OneShotIterator PaddingFIFOQueueV2", "output=resource")
_define("AudioSummaryV2 ImageSummary ReadFile TensorSummaryV2", "output=string")
_define("DecodeJpeg", "output=uint8")
_define("EmptyTensorList TensorListPushBack", "output=variant")

_define(
    """NoOp Assert ControlTrigger AssignVariableOp AssignAddVariableOp AssignSubVariableOp DisableCopyOnRead
    ResourceApplyAdam ResourceApplyGradientDescent ResourceApplyMomentum ResourceApplyKerasMomentum
    ResourceApplyRMSProp ResourceScatterAdd ResourceScatterUpdate Save SaveSlices SaveV2 MergeV2Checkpoints
    PrintV2 LookupTableImportV2 QueueEnqueueV2 QueueEnqueueManyV2 QueueCloseV2 MakeIterator _Retval _Send
    InitializeTableV2 InitializeTableFromTextFileV2 WriteSummary WriteScalarSummary ResourceScatterSub""",
    "",
)

_define("PartitionedCall StatefulPartitionedCall If StatelessIf Case StatelessCase", "output:[Tout]")
_define("PyFunc PyFuncStateless EagerPyFunc SymbolicGradient", "output:[Tout]")
_define("While StatelessWhile IdentityN", "output:[T]")
_define("RestoreV2", "tensors:[dtypes]")
_define("IteratorGetNext", "components:[output_types]")
_define("QueueDequeueV2 QueueDequeueManyV2 QueueDequeueUpToV2", "components:[component_types]")
_define("Split SplitV", "output:T*num_split")
_define("_SwitchN", "outputs:T*num_outs")
_define("Unpack", "output:T*num")
_define("ShapeN", "output:out_type*N")
_define("DynamicPartition", "outputs:T*num_partitions")

_define("Switch RefSwitch", "output_false:T output_true:T")
_define("Merge RefMerge", "output:T value_index=int32")
_define("TopK", "values:T indices=int32")
_define("TopKV2", "values:T indices:index_type")
_define("Unique UniqueV2", "y:T idx:out_idx")
_define("UniqueWithCounts UniqueWithCountsV2", "y:T idx:out_idx count:out_idx")
_define("ListDiff", "out:T idx:out_idx")
_define("BroadcastGradientArgs", "r0:T r1:T")
_define("MaxPoolWithArgmax", "output:T argmax:Targmax")
_define("SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits", "loss:T backprop:T")
_define("CTCLoss", "loss:T gradient:T")
_define("CTCLossV2", "loss=float32 gradient=float32")
_define("Qr", "q:T r:T")
_define("Svd", "s:T u:T v:T")
_define("SelfAdjointEigV2", "e:T v:T")
_define("LogMatrixDeterminant", "sign:T log_abs_determinant:T")
_define("StatelessRandomGetKeyCounter", "key=uint64 counter=uint64")
_define("StatelessRandomGetKeyCounterAlg", "key=uint64 counter=uint64 alg=int32")
_define("TensorArrayV3", "handle=resource flow=float32")
_define("TensorArrayGradV3", "grad_handle=resource flow_out=float32")
_define("TensorListPopBack", "output_handle=variant tensor:element_dtype")
_define("TensorListConcatV2", "tensor:element_dtype lengths=int64")
_define("LookupTableExportV2", "keys:Tkeys values:Tvalues")
_define("StringSplit StringSplitV2", "indices=int64 values=string shape=int64")
_define("StringNGrams", "ngrams=string ngrams_splits:Tsplits")
_define("RaggedRange", "rt_nested_splits:Tsplits rt_dense_values:T")
_define("RaggedGather", "output_nested_splits:Tsplits*OUTPUT_RAGGED_RANK output_dense_values:Tvalues")
_define("RaggedTensorToSparse", "sparse_indices=int64 sparse_values:T sparse_dense_shape=int64")
_define("SparseReshape", "output_indices=int64 output_shape=int64")
_define(
    "SparseFillEmptyRows",
    "output_indices=int64 output_values:T empty_row_indicator=bool reverse_index_map=int64",
)
_define("NonMaxSuppressionV4", "selected_indices=int32 valid_outputs=int32")
_define("NonMaxSuppressionV5", "selected_indices=int32 selected_scores:T valid_outputs=int32")
_define(
    "CombinedNonMaxSuppression",
    "nmsed_boxes=float32 nmsed_scores=float32 nmsed_classes=float32 valid_detections=int32",
)
_define("QuantizeV2", "output:T output_min=float32 output_max=float32")
_define(
    "FractionalMaxPool FractionalAvgPool", "output:T row_pooling_sequence=int64 col_pooling_sequence=int64"
)
_define("LSTMBlockCell BlockLSTM BlockLSTMV2", "i:T cs:T f:T o:T ci:T co:T h:T")
_define("GRUBlockCell", "r:T u:T c:T h:T")
_define("QuantizedRelu", "activations:out_type min_activations=float32 max_activations=float32")
_define("DecodeWav", "audio=float32 sample_rate=int32")
_define("SampleDistortedBoundingBoxV2", "begin:T size:T bboxes=float32")
_define(
    "CTCGreedyDecoder", "decoded_indices=int64 decoded_values=int64 decoded_shape=int64 log_probability:T"
)
_define(
    "CTCBeamSearchDecoder",
    """decoded_indices=int64*top_paths decoded_values=int64*top_paths decoded_shape=int64*top_paths
    log_probability:T""",
)
_define("Eig", "e:Tout v:Tout")
_define("Lu", "lu:T p:output_idx_type")
_define("QuantizedMatMul", "out:Toutput min_out=float32 max_out=float32")
_define("QuantizedAvgPool QuantizedMaxPool", "output:T min_output=float32 max_output=float32")
_define("QuantizedBiasAdd", "output:out_type min_out=float32 max_out=float32")
_define("QuantizedConv2D", "output:out_type min_output=float32 max_output=float32")
_define("QuantizeDownAndShrinkRange Requantize", "output:out_type output_min=float32 output_max=float32")
_define("SparseReorder", "output_indices=int64 output_values:T")
_define("SparseConcat SparseSlice", "output_indices=int64 output_values:T output_shape=int64")
_define("SparseCross", "output_indices=int64 output_values:out_type output_shape=int64")
_define("RequantizationRange", "output_min=float32 output_max=float32")
_define(
    "RaggedTensorFromVariant", "output_nested_splits:Tsplits*output_ragged_rank output_dense_values:Tvalues"
)
_define("DenseToDenseSetOperation", "result_indices=int64 result_values:T result_shape=int64")
_define("GenerateBoundingBoxProposals", "rois=float32 roi_probabilities=float32")
_define("UnicodeDecode", "row_splits:Tsplits char_values=int32")
_define("UnicodeDecodeWithOffsets", "row_splits:Tsplits char_values=int32 char_to_byte_starts=int64")
_define(
    "LogUniformCandidateSampler UniformCandidateSampler",
    "sampled_candidates=int64 true_expected_count=float32 sampled_expected_count=float32",
)
_define("SparseAdd", "sum_indices=int64 sum_values:T sum_shape=int64")
_define("TensorArrayConcatV3", "value:dtype lengths=int64")
_define("ApproxTopK", "values:T indices=int32")
_define(
    "FusedBatchNormGrad",
    "x_backprop:T scale_backprop:T offset_backprop:T reserve_space_3:T reserve_space_4:T",
)
_define(
    """AdjustContrastv2 AdjustHue AdjustSaturation AvgPool3DGrad BesselI0e BesselI1e Bincount CheckNumericsV2
    CountUpTo CumulativeLogsumexp DebugGradientIdentity DebugIdentity DeepCopy DenseBincount
    DepthwiseConv2dNativeBackpropFilter Diag Digamma Dilation2DBackpropFilter Dilation2DBackpropInput
    EluGrad Erfinv ExtractVolumePatches GuaranteeConst HSVToRGB Igamma Igammac InplaceAdd InplaceSub
    InplaceUpdate InvGrad LRNGrad LeakyReluGrad LinSpace MatrixDeterminant MatrixDiag MatrixDiagPart
    MatrixDiagPartV2 MatrixDiagPartV3 MatrixDiagV2 MatrixDiagV3 MatrixSetDiag MatrixSetDiagV2
    MatrixSetDiagV3 MatrixSolve MatrixTriangularSolve MaxPool3DGrad MaxPoolGradV2 MaxPoolGradWithArgmax
    MirrorPadGrad Ndtri NextAfter ParallelDynamicStitch Polygamma Print QuantizeAndDequantize RGBToHSV
    RaggedTensorToTensor RandomShuffle ReciprocalGrad Relu6Grad ResizeBicubicGrad ResizeBilinearGrad
    ResizeNearestNeighborGrad RsqrtGrad ScatterDiv ScatterMax ScatterMin ScatterMul ScatterNdAdd
    ScatterNdSub ScatterNdUpdate ScatterUpdate SegmentMin SegmentProd SeluGrad SoftplusGrad SoftsignGrad
    SparseSegmentMeanGrad SparseSegmentMeanWithNumSegments SparseSegmentSqrtNGrad
    SparseSegmentSqrtNWithNumSegments SparseSegmentSumGrad SparseSegmentSumWithNumSegments SqrtGrad
    StackPushV2 StridedSliceGrad TensorScatterMax TensorScatterMin TensorScatterSub
    TensorStridedSliceUpdate UnsortedSegmentMin UnsortedSegmentProd XlaEinsum XlaSharding Xlog1py Zeta
    _FusedDepthwiseConv2dNative FusedDepthwiseConv2dNative Prelu""",
    "output:T",
)
_define("Angle LookupTableFindV2", "output:Tout")
_define(
    """Empty FakeParam ImageProjectiveTransformV2 ImageProjectiveTransformV3 ParameterizedTruncatedNormal
    StatelessRandomUniformFullIntV2 StatelessRandomUniformInt StatelessRandomUniformIntV2
    StatelessTruncatedNormal""",
    "output:dtype",
)
_define("FFT3D IFFT3D RFFT3D", "output:Tcomplex")
_define(
    "FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient",
    "backprops_wrt_input=float32 backprop_wrt_min=float32 backprop_wrt_max=float32",
)
_define(
    "FusedBatchNormGradV2",
    "x_backprop:T scale_backprop:U offset_backprop:U reserve_space_3:U reserve_space_4:U",
)
_define("IRFFT3D", "output:Treal")
_define("IteratorGetNextSync OptionalGetValue", "output:[output_types]")
_define("LowerBound StringToNumber UpperBound", "output:out_type")
_define("Multinomial StatelessMultinomial", "output:output_dtype")
_define("QuantizedRelu6", "activations:out_type min_activations=float32 max_activations=float32")
_define("StackPopV2", "output:elem_type")
_define("TensorListElementShape", "output:shape_type")
_define("TensorListGather", "output:element_dtype")
_define(
    "_FusedBatchNormEx",
    "y:T batch_mean:U batch_variance:U reserve_space_1:U reserve_space_2:U reserve_space_3:U",
)

_CUDNN = "output:T output_h:T output_c:T reserve_space:T"
_define("CudnnRNN", _CUDNN)
_define("CudnnRNNV2 CudnnRNNV3", f"{_CUDNN} host_reserved=int8")

_STATISTICS = "batch_mean:U batch_variance:U reserve_space_1:U reserve_space_2:U"
_define("FusedBatchNorm", f"y:T {_STATISTICS.replace(':U', ':T')}")
_define("FusedBatchNormV2", f"y:T {_STATISTICS}")
_define("FusedBatchNormV3", f"y:T {_STATISTICS} reserve_space_3:U")
_define(
    "FusedBatchNormGradV3",
    "x_backprop:T scale_backprop:U offset_backprop:U reserve_space_4:U reserve_space_5:U",
)

_SPARSE = (
    "sparse_indices=int64*{0} sparse_values:[sparse_types] sparse_shapes=int64*{0} dense_values:[Tdense]"
)
_define("ParseExample", _SPARSE.format("Nsparse"))
_RAGGED = "ragged_values:[ragged_value_types] ragged_row_splits:[ragged_split_types]"
_define("ParseExampleV2", f"{_SPARSE.format('num_sparse')} {_RAGGED}")
_define("ParseSingleExample", _SPARSE.format("num_sparse"))
