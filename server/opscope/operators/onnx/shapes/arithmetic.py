"""Constants, casts, element-wise operators and reductions."""

from functools import partial, reduce

from opscope.operators.onnx.shapes.registry import RULES, dtypes, gives, listed, named_by, results
from opscope.operators.shapes import NOTHING, UNKNOWN, Expr, Op, Result, Tensor, Unknown, common, elements
from opscope.operators.shapes.sizes import at_least
from opscope.operators.shapes.tensors import Element, scalar, unknown_dims, vector

_FOLDS: dict[str, elements.Function] = {
    "Abs": elements.absolute,
    "Add": elements.add,
    "And": elements.both,
    "Ceil": elements.ceil,
    "Equal": elements.equal,
    "Floor": elements.floor,
    "Greater": elements.greater,
    "GreaterOrEqual": elements.greater_or_equal,
    "Less": elements.less,
    "LessOrEqual": elements.less_or_equal,
    "Max": lambda *all: reduce(elements.greatest, all),
    "Min": lambda *all: reduce(elements.least, all),
    "Mul": elements.multiply,
    "Neg": elements.negative,
    "Not": elements.negation,
    "Or": elements.any_of,
    "Pow": elements.power,
    "Reciprocal": partial(elements.true_divide, 1),
    "Relu": partial(elements.greatest, 0),
    "Sqrt": elements.square_root,
    "Sub": elements.subtract,
    "Where": elements.where,
}
_REDUCTIONS = {
    "ReduceMax": elements.greatest,
    "ReduceMin": elements.least,
    "ReduceProd": elements.multiply,
    "ReduceSum": elements.add,
}

gives("Equal Greater GreaterOrEqual Less LessOrEqual And Or Xor Not IsNaN IsInf", "bool")
gives("Where CastLike", 1)
gives("Cast", named_by("to"))
gives("Constant ConstantOfShape", None)
gives("ArgMax ArgMin", "int64")
gives("Dropout", 0, lambda op: "bool" if op.version >= 10 else op[0].dtype)
gives("RandomNormal RandomUniform", named_by("dtype", "float32"))
gives("RandomNormalLike RandomUniformLike Bernoulli EyeLike", named_by("dtype", 0))


@RULES("Constant")
def _constant(op: Op) -> Tensor:
    """The reader has described it, unless its value comes from the call of a function."""
    if op.declared[0] != NOTHING:
        return NOTHING
    if "value_ints" in op.attributes:
        return vector(op.integers("value_ints"))
    if "value_int" in op.attributes:
        return scalar(op.integer("value_int"))
    if isinstance(number := op.attributes.get("value_float"), float):
        return scalar(elements.stored(number, "float32"), "float32")
    return NOTHING


@RULES("ConstantOfShape")
def _constant_of_shape(op: Op) -> Tensor:
    value = op.attributes.get("value", 0)
    while isinstance(value, list):
        value = value[0]
    dtype = op.declared[0].dtype if "value" in op.attributes else "float32"
    if op[0].shape is None or not isinstance(op[0].dim(0), int):
        return Tensor(dtype)
    return elements.filled(op[0].sizes(), value if isinstance(value, int | float) else UNKNOWN, dtype)


@RULES("RandomNormal RandomUniform")
def _random(op: Op) -> Result:
    return results(op, op.integers("shape"))


@RULES("Range")
def _range(op: Op) -> Tensor:
    return elements.arange(op[0], op[1], op[2])


@RULES("Identity MemcpyFromHost MemcpyToHost")
def _identity(op: Op) -> Tensor:
    return op[0]


@RULES("Cast CastLike")
def _cast(op: Op) -> Tensor:
    return elements.cast(op[0], dtypes(op)[0])


@RULES("""Acos Acosh Asin Asinh Atan Atanh Bernoulli BitwiseNot Celu Cos Cosh CumSum Dropout Elu Erf Exp
    EyeLike Gelu HardSigmoid HardSwish InstanceNormalization GroupNormalization IsInf IsNaN LRN
    LeakyRelu Log LpNormalization MeanVarianceNormalization Mish RMSNormalization
    RandomNormalLike RandomUniformLike ReverseSequence RotaryEmbedding Round Scatter ScatterElements ScatterND
    Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Swish Tan Tanh ThresholdedRelu Trilu""")
@RULES("Binarizer Imputer Normalizer Scaler", "ai.onnx.ml")
def same_shape(op: Op) -> Result:
    return results(op, *[op[0].shape] * op.output_count)


@RULES("PRelu")
def _leaky(op: Op) -> Result:
    """onnxruntime lets the slopes widen the input. Before operator set 7 there was one for each channel."""
    if op.version < 7 or op[0].shape is None or op[1].shape is None:
        return same_shape(op)
    shape = common.broadcast(op[0].dims, op[1].dims)
    return results(op, shape if 1 in op[0].dims or len(shape) > op[0].rank else op[0].dims)


@RULES("Hardmax LogSoftmax Softmax")
def _along_axis(op: Op) -> Result:
    if op[0].shape is not None and "axis" in op.attributes:
        common.axis_of(op.integer("axis"), op[0].rank)
    return same_shape(op)


gives("RMSNormalization", 1)
gives("Normalizer Scaler", "float32", domain="ai.onnx.ml")


@RULES("Clip")
def _clip(op: Op) -> Tensor:
    result = op[0].like() if op.attributes else op[0]
    for slot, function in ((1, elements.greatest), (2, elements.least)):
        if op.has(slot):
            result = elements.elementwise(function, [result, op[slot].viewed(())], result.dtype)
    return result


@RULES("""Abs Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Ceil Div Equal Floor Greater GreaterOrEqual
    Less LessOrEqual Max Mean Min Mod Mul Neg Not Or Pow Reciprocal Relu Sqrt Sub Sum Where Xor""")
def _elementwise(op: Op) -> Result:
    if op.attributes.get("broadcast"):  # before operator set 7, the second operand fitted into the first
        return results(op, op[0].shape)
    return elements.elementwise(_fold(op), op.operands, dtypes(op)[0] or _shared_dtype(op))


def _shared_dtype(op: Op) -> str | None:
    return None if op.type == "Pow" else op.operands[-1].dtype


def _fold(op: Op) -> elements.Function | None:
    if op.type == "Div":
        return elements.truncate_divide if "int" in (op[0].dtype or "") else elements.true_divide
    if op.type == "Mod":
        return None if op.attributes.get("fmod") else elements.modulo
    if op.type == "Equal" and op[1].shape and op[1].values and set(op[1].values) == {-1}:
        return _is_wildcard
    return _FOLDS.get(op.type)


def _is_wildcard(size: Element, wildcard: Element) -> Element:
    """PyTorch's `expand` looks for -1 in a shape, whose formulas are sizes even if that cannot be shown."""
    if isinstance(size, Expr) and size is not UNKNOWN and not at_least(0, size):
        return 0
    return elements.equal(size, wildcard)


@RULES("""ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum
    ReduceSumSquare""")
def reduction(op: Op) -> Tensor:
    data, keep = op[0], bool(op.integer("keepdims", 1))
    try:
        axes = listed(op, "axes", 1)
    except Unknown:
        if keep:
            return data.shaped(1 if size == 1 else UNKNOWN for size in data.dims)
        return data.shaped(unknown_dims(data.rank - len(op[1].sizes())))
    if not axes and op.integer("noop_with_empty_axes", 0):
        return data.like()
    if not axes and not keep and data.shape is None:
        return data.shaped(())
    shape = common.reduce(data.dims, axes or range(data.rank), keep)
    if data.values and op.type in _REDUCTIONS and set(shape) <= {1}:
        return elements.filled(shape, reduce(_REDUCTIONS[op.type], data.values), data.dtype)
    return data.shaped(shape)


@RULES("ArgMax ArgMin")
def _arg_extreme(op: Op) -> Result:
    return results(op, common.reduce(op[0].dims, [op.integer("axis", 0)], bool(op.integer("keepdims", 1))))
