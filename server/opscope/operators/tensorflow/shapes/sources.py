"""Operators that make tensors: fills, ranges, random numbers, variables, input pipelines and text."""

from opscope.operators.shapes import UNKNOWN, Op, Result, Shape, Tensor, common, elements
from opscope.operators.tensorflow.shapes import handles
from opscope.operators.tensorflow.shapes.registry import fixed, like, listed_shape, listed_shapes, rule

like("AsString RegexReplace StaticRegexReplace StringLower StringStrip StringUpper", 0, dtypes="string")
like("RegexFullMatch StaticRegexFullMatch", 0, dtypes="bool")
like("StringToHashBucket StringToHashBucketFast StringToHashBucketStrong", 0, dtypes="int64")
like("StringLength", 0, dtypes="int32")
like("StringToNumber", 0, dtypes="float32")
fixed("VarIsInitializedOp IsVariableInitialized", (), dtypes="bool")
fixed(
    """AudioSummaryV2 HistogramSummary ImageSummary MergeSummary ScalarSummary TensorSummaryV2 ReadFile
    ShardedFilename IteratorToStringHandle""",
    (),
    dtypes="string",
)
fixed(
    """FIFOQueueV2 PaddingFIFOQueueV2 RandomShuffleQueueV2 HashTableV2 MutableHashTableV2 Iterator IteratorV2
    OneShotIterator IteratorFromStringHandleV2""",
    (),
    dtypes="resource",
)
fixed("OptionalFromValue OptionalNone", (), dtypes="variant")
fixed("OptionalHasValue", (), dtypes="bool")
fixed("QueueSizeV2 StatelessRandomGetAlg", (), dtypes="int32")
fixed("LookupTableSizeV2", (), dtypes="int64")
fixed("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", (1,), (2,), ())
fixed("RngReadAndSkip", (3,), dtypes="int64")


@rule("PlaceholderWithDefault")
def _default(op: Op) -> Result:
    """What is fed need not be like the default."""
    return Tensor(op[0].dtype, listed_shape(op.attributes.get("shape")))


@rule("Fill")
def _fill(op: Op) -> Result:
    return elements.filled(op[0].sizes(), op[1].values[0] if op[1].values else UNKNOWN, op[1].dtype)


@rule("ZerosLike OnesLike")
def _fill_like(op: Op) -> Result:
    if op[0].dtype == "variant":  # a list of zeros
        return op[0]
    return elements.filled(op[0].dims, int(op.type == "OnesLike"), op[0].dtype)


@rule("Range")
def _range(op: Op) -> Result:
    return elements.arange(op[0], op[1], op[2])


@rule("LinSpace")
def _linear_space(op: Op) -> Result:
    return op[0].shaped((op[2].size(),))


@rule(
    """Empty RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal ParameterizedTruncatedNormal
    StatelessRandomUniformInt StatelessRandomUniformIntV2 StatelessRandomUniformFullIntV2"""
)
@rule(
    """StatelessRandomNormal StatelessRandomNormalV2 StatelessRandomUniform StatelessRandomUniformV2
    StatelessTruncatedNormal StatelessTruncatedNormalV2""",
    "float32",
)
def _random(op: Op) -> Result:
    return Tensor(None, op[0].sizes())


@rule("Multinomial StatelessMultinomial", "int64")
def _multinomial(op: Op) -> Result:
    return Tensor(None, (op[0].dim(0), op[1].size()))


@rule("ReadVariableOp")
def _read(op: Op) -> Result:
    return handles.held(op[0])


@rule("Assign")
def _assign(op: Op) -> Result:
    is_checked = op.integer("validate_shape", 1)
    return op[1].shaped(handles.refined(op[0].shape, op[1].shape) if is_checked else op[1].shape)


@rule("IteratorGetNext IteratorGetNextSync OptionalGetValue")
def _next(op: Op) -> Result:
    return [Tensor(None, shape) for shape in listed_shapes(op, "output_shapes")]


@rule("FakeParam ImmutableConst")
def _shaped(op: Op) -> Result:
    return Tensor(None, listed_shape(op.attributes.get("shape")))


@rule("LookupTableFindV2")
def _look_up(op: Op) -> Result:
    return op[2].shaped(op[1].shape if op[2].shape == () else None)


@rule("StringJoin", "string")
def _join(op: Op) -> Result:
    return Tensor(None, common.broadcast(*(operand.dims for operand in op.operands)))


@rule("DecodeJpeg DecodePng DecodeBmp", "uint8")
def _decode_image(op: Op) -> Result:
    return Tensor(None, (UNKNOWN, UNKNOWN, op.integer("channels", 0) or UNKNOWN))


@rule("DecodeRaw")
def _decode_raw(op: Op) -> Result:
    return Tensor(None, (*op[0].dims, UNKNOWN))


@rule("ParseExample ParseExampleV2 ParseSingleExample")
def _parse(op: Op) -> Result:
    """Three lists of sparse results come first, and ragged ones last."""
    count = op.integer("Nsparse" if op.type == "ParseExample" else "num_sparse")
    batch = () if op.type == "ParseSingleExample" else op[0].dims
    count, rank = min(count, op.output_count), len(batch) + 1
    shapes: list[Shape | None] = [*[(UNKNOWN, rank)] * count, *[(UNKNOWN,)] * count, *[(rank,)] * count]
    for shape in map(listed_shape, op.attributes.get("dense_shapes", ())):
        shapes.append(None if shape is None else (*batch, *shape))
    return [Tensor(None, shape) for shape in shapes]
