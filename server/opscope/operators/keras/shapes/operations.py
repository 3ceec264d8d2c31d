"""The `keras.ops` of a functional model, and the TensorFlow functions that Keras 2 lists in their place."""

from collections.abc import Sequence
from dataclasses import replace

from opscope.ir import Json
from opscope.operators.keras.meanings import OPERATIONS
from opscope.operators.keras.shapes.registry import apply_rule, is_float, is_on, members, numbers, rule
from opscope.operators.shapes import Op, Result, Shape, Size, Tensor, Unknown, common
from opscope.operators.shapes.einsum import einsum
from opscope.operators.shapes.sizes import product

_ELEMENTWISE = """Abs Absolute Add Arccos Arcsin Arctan Arctan2 Ceil Celu Clip Copy Cos Cosh Divide
    DivideNoNan Elu Erf Exp Expm1 Floor FloorDivide Gelu HardSigmoid HardSilu HardTanh LeakyRelu Log Log10
    Log1p Log2 LogSigmoid Maximum Minimum Mod Multiply NanToNum Negative Power Reciprocal Relu Relu6 Round
    Rsqrt Selu Sigmoid Sign Silu Sin Sinh Softplus Softsign Sqrt Square Subtract Tan Tanh TrueDivide"""
_TESTS = """Equal Greater GreaterEqual Isfinite Isinf Isnan Less LessEqual LogicalAnd LogicalNot LogicalOr
    LogicalXor NotEqual"""
_OF_SEVERAL = frozenset(f"{_ELEMENTWISE} {_TESTS} Concatenate Matmul Stack Where".split())
_OPERAND_NAMES = ("x", "y", "x1", "x2", "condition", "arg0", "arg1", "arg2")
_FUNCTIONS = {  # by the last word of a TensorFlow function's name, where the operation has another
    "concat": "Concatenate",
    "clip_by_value": "Clip",
    "convert_to_tensor": "Copy",
    "getitem": "GetItem",
    "identity": "Copy",
    "pow": "Power",
    "swish": "Silu",
    "truediv": "TrueDivide",
}
_KEYWORDS = {
    "multiples": "repeats",
    "num_or_size_splits": "sizes",
    "paddings": "pad_width",
    "perm": "axes",
    "shape": "newshape",
    "slice_spec": "key",
}


def _shared_float(operands: Sequence[Tensor]) -> str | None:
    """Other dtypes are promoted, by rules that depend on the backend."""
    first = operands[0]
    return first.dtype if is_float(first) and all(each.dtype == first.dtype for each in operands) else None


def _constant_shape(written: Json) -> Shape:
    shape: list[Size] = []
    while (
        isinstance(written, list) and written and not isinstance(written[-1], str)
    ):  # a long one ends in words
        shape.append(len(written))
        written = written[0]
    if not isinstance(written, int | float) and written not in ("Infinity", "-Infinity", "NaN"):
        raise Unknown
    return tuple(shape)


def _broadcast(op: Op) -> Shape:
    constants = [_constant_shape(op.attributes[name]) for name in _OPERAND_NAMES if name in op.attributes]
    return common.broadcast(*(operand.dims for operand in op.operands), *constants)


@rule(_ELEMENTWISE, OPERATIONS)
def _elementwise(op: Op) -> Result:
    return Tensor(_shared_float(op.operands), _broadcast(op))


@rule(_TESTS, OPERATIONS)
def _test(op: Op) -> Result:
    return Tensor("bool", _broadcast(op))


@rule("Where", OPERATIONS)
def _where(op: Op) -> Result:
    if len(op.operands) == 1 and not any(name in op.attributes for name in _OPERAND_NAMES):
        raise Unknown  # it gives positions
    return Tensor(_shared_float(op.operands[1:] or op.operands), _broadcast(op))


@rule("Softmax LogSoftmax Normalize LayerNorm RMSNorm BatchNorm StopGradient Flip Roll Tril Triu", OPERATIONS)
def _same(op: Op) -> Result:
    return Tensor(_shared_float([op[0]]), op[0].shape)


@rule("Cast SaturateCast ConvertToTensor OnesLike ZerosLike", OPERATIONS)
def _cast(op: Op) -> Result:
    return op[0].like(op.string("dtype", ""))


def _reduced(op: Op) -> Shape:
    shape = op[0].dims
    return common.reduce(shape, numbers(op, "axis", 1, tuple(range(len(shape)))), is_on(op, "keepdims"))


@rule("Amax Amin Average Logsumexp Max Mean Median Min Prod Std Sum Var", OPERATIONS)
def _reduce(op: Op) -> Result:
    return Tensor(_shared_float([op[0]]), _reduced(op))


@rule("All Any Argmax Argmin", OPERATIONS)
def _search(op: Op) -> Result:
    return Tensor("int32" if op.type.startswith("Arg") else "bool", _reduced(op))


@rule("Matmul", OPERATIONS)
def _matmul(op: Op) -> Result:
    a, b = (
        (*shape[:-2], shape[-1], shape[-2])
        if is_on(op, f"transpose_{name}") or is_on(op, f"adjoint_{name}")
        else shape
        for name, shape in (("a", op[0].dims), ("b", op[1].dims))
    )
    return Tensor(_shared_float(op.operands), common.matmul(a, b))


@rule("Einsum", OPERATIONS)
def _einsum(op: Op) -> Result:
    return Tensor(
        _shared_float(op.operands), einsum(op.string("subscripts"), [each.shape for each in op.operands])
    )


@rule("DotProductAttention", OPERATIONS)
def _attention(op: Op) -> Result:
    return op[0].shaped((*op[0].dims[:-1], op[2].dim(-1)))


@rule("Reshape", OPERATIONS)
def _reshape(op: Op) -> Result:
    return op[0].shaped(common.reshape(op[0].shape, numbers(op, "newshape")))


@rule("Ravel", OPERATIONS)
def _ravel(op: Op) -> Result:
    return op[0].shaped([product(op[0].dims)])


@rule("Transpose", OPERATIONS)
def _transpose(op: Op) -> Result:
    return op[0].shaped(common.transpose(op[0].shape, op.integers("axes", tuple(range(op[0].rank))[::-1])))


@rule("Swapaxes", OPERATIONS)
def _swap(op: Op) -> Result:
    shape = list(op[0].dims)
    a, b = (common.axis_of(op.integer(name), len(shape)) for name in ("axis1", "axis2"))
    shape[a], shape[b] = shape[b], shape[a]
    return op[0].shaped(shape)


@rule("ExpandDims", OPERATIONS)
def _expand(op: Op) -> Result:
    return op[0].shaped(common.unsqueeze(op[0].dims, numbers(op, "axis")))


@rule("Squeeze", OPERATIONS)
def _squeeze(op: Op) -> Result:
    return op[0].shaped(common.squeeze(op[0].dims, numbers(op, "axis", 1, ()) or None))


@rule("Concatenate Stack", OPERATIONS)
def _join(op: Op) -> Result:
    axis, shapes = op.integer("axis", 0), [member.dims for member in members(op)]
    if op.type == "Stack":
        shapes = [common.unsqueeze(shape, [axis]) for shape in shapes]
    return Tensor(_shared_float(op.operands), common.concat(shapes, axis))


@rule("Split", OPERATIONS)
def _split(op: Op) -> Result:
    """Keras is given the places to cut at, and TensorFlow the sizes of the parts."""
    shape = op[0].dims
    axis = common.axis_of(op.integer("axis", 0), len(shape))
    setting = "sizes" if "sizes" in op.attributes else "indices_or_sections"
    given = numbers(op, setting)
    lengths: Sequence[Size]
    if isinstance(op.attributes[setting], int):
        lengths = [shape[axis] // given[0]] * min(given[0], op.output_count)
    elif setting == "sizes":
        lengths = [shape[axis] - sum(given) - 1 if size == -1 else size for size in given]
    else:
        cuts = zip((None, *given), (*given, None), strict=True)
        lengths = [common.slice_length(shape[axis], start, stop) for start, stop in cuts]
    return [op[0].shaped(common.replaced(shape, axis, length)) for length in lengths]


@rule("Unstack", OPERATIONS)
def _unstack(op: Op) -> Result:
    return [op[0].shaped(common.replaced(op[0].dims, op.integer("axis", 0)))] * op.output_count


@rule("Tile", OPERATIONS)
def _tile(op: Op) -> Result:
    shape, repeats = op[0].dims, numbers(op, "repeats")
    pairs = zip(
        (1,) * (len(repeats) - len(shape)) + shape, (1,) * (len(shape) - len(repeats)) + repeats, strict=True
    )
    return op[0].shaped(size * times for size, times in pairs)


@rule("Repeat", OPERATIONS)
def _repeat(op: Op) -> Result:
    axis = op.integer("axis")
    return op[0].shaped(common.replaced(op[0].dims, axis, op[0].dims[axis] * op.integer("repeats")))


@rule("Pad", OPERATIONS)
def _pad(op: Op) -> Result:
    widths = op.attributes["pad_width"]
    pairs = zip(op[0].dims, widths * op[0].rank if len(widths) == 1 else widths, strict=True)
    return op[0].shaped(size + before + after for size, (before, after) in pairs)


@rule("Take", OPERATIONS)
def _take(op: Op) -> Result:
    if "arg0" in op.attributes or "x" in op.attributes:
        raise Unknown
    return op[0].shaped(common.replaced(op[0].dims, op.integer("axis"), *op[1].dims))


@rule("OneHot", OPERATIONS)
def _one_hot(op: Op) -> Result:
    axis = op.integer("axis", -1)
    return Tensor(
        None, common.replaced(common.unsqueeze(op[0].dims, [axis]), axis, op.integer("num_classes"))
    )


@rule("GetItem", OPERATIONS)
def _get_item(op: Op) -> Result:
    key = op.attributes["key" if "key" in op.attributes else "arg1"]
    items = key if isinstance(key, list) else [key]
    rest = list(op[0].dims)
    skipped = len(rest) - sum(item not in (None, "...") for item in items)
    shape: list[Size] = []
    for item in items:
        if item is None:
            shape.append(1)
        elif item == "...":
            shape, rest = shape + rest[:skipped], rest[skipped:]
        elif type(item) is int:
            rest.pop(0)
        else:
            start, stop, step = [int(end) if end else None for end in [*item.split(":"), ""][:3]]
            shape.append(common.slice_length(rest.pop(0), start, stop, step or 1))
    return op[0].shaped([*shape, *rest])


@rule("TFOpLambda SlicingOpLambda")
def _tensorflow_function(op: Op) -> Result:
    """Keras 2 gives the first argument by position, and all others by keyword."""
    name = op.string("function").rpartition(".")[2]
    kind = _FUNCTIONS.get(name) or name.removeprefix("reduce_").title().replace("_", "")
    # TensorFlow's defaults for these are not NumPy's, or its `dtype` is hidden by the layer's own.
    if kind in ("Argmax", "Argmin", "Cast", "OnesLike", "ZerosLike", "Einsum", "OneHot"):
        raise Unknown
    if len(op.operands) > 1 and kind not in _OF_SEVERAL:  # a tensor gives one of its settings
        raise Unknown
    settings = {_KEYWORDS.get(key, key): value for key, value in op.attributes.items()}
    return apply_rule(replace(op, type=kind, domain=OPERATIONS, attributes=settings))
