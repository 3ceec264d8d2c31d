"""Operators that work element by element, on tensors or on plain numbers, and reductions."""

from collections.abc import Sequence
from functools import reduce

from opscope.ir import dtypes
from opscope.operators.aten.shapes import arguments as given
from opscope.operators.aten.shapes.arguments import BY_NAME
from opscope.operators.shapes import UNKNOWN, Op, Result, Tensor, Unknown, common, elements
from opscope.operators.shapes.sizes import product
from opscope.operators.shapes.tensors import Element, scalar, vector

_BINARY: dict[str, elements.Function | None] = {
    "add": elements.add,
    "sub": elements.subtract,
    "rsub": lambda a, b: elements.subtract(b, a),
    "mul": elements.multiply,
    "floor_divide": elements.floor_divide,
    "floordiv": elements.floor_divide,
    "remainder": elements.modulo,
    "pow": elements.power,
    "maximum": elements.greatest,
    "minimum": elements.least,
    **dict.fromkeys(("fmod", "bitwise_and", "bitwise_or", "bitwise_xor", "xor", "lshift", "rshift")),
}
_TESTS: dict[str, elements.Function | None] = {
    "eq": elements.equal,
    "ne": lambda a, b: elements.negation(elements.equal(a, b)),
    "lt": elements.less,
    "le": elements.less_or_equal,
    "gt": elements.greater,
    "ge": elements.greater_or_equal,
    **dict.fromkeys(("logical_and", "logical_or", "logical_xor", "isclose")),
}
_UNARY: dict[str, elements.Function] = {
    "neg": elements.negative,
    "abs": elements.absolute,
    "floor": elements.floor,
    "ceil": elements.ceil,
}
_ROUNDINGS = {"floor": elements.floor_divide, "trunc": elements.truncate_divide}


def _category(dtype: str) -> int:
    return 3 if "complex" in dtype else 2 if "float" in dtype else int(dtype != "bool")


def promoted(tensors: Sequence[Tensor], numbers: Sequence[Tensor] = ()) -> str | None:
    """A scalar, and even less a plain number, counts only if it is of a higher kind, as float is than int."""
    found = None
    for tier in ([t for t in tensors if t.shape != ()], [t for t in tensors if t.shape == ()], numbers):
        listed = {each.dtype for each in tier if each.dtype}
        if any(each.dtype is None for each in tier) and not (found and _category(found) >= 2):
            return None
        if not listed:
            continue
        widest = max(listed, key=lambda dtype: (_category(dtype), dtypes.bits(dtype) or 0))
        if listed >= {"float16", "bfloat16"} and dtypes.bits(widest) == 16:
            widest = "float32"
        if found is None or (_category(widest) > _category(found) and not found.startswith("q")):
            found = "float32" if found and tier is numbers and widest == "float64" else widest
    return found


def floating(dtype: str | None) -> str | None:
    return dtype and (dtype if _category(dtype) >= 2 or dtype.startswith("q") else "float32")


def _operands(op: Op, *names: str) -> tuple[list[Tensor], str | None]:
    """In order, whether each is a tensor or a number, with the dtype that they have together."""
    tensors = given.tensors(op)
    left = iter(tensors)
    listed = [given.as_tensor(op, name) if name in op.attributes else next(left) for name in names]
    numbers = [each for name, each in zip(names, listed, strict=True) if name in op.attributes]
    if op.type.endswith("_") and not op.type.endswith("__") and tensors:  # in place
        return listed, tensors[0].dtype
    return listed, promoted(tensors[names[0] == "condition" :], numbers)


def _are_lists(op: Op, operands: list[Tensor]) -> bool:
    return any(each.container == "sequence" or (each.shape and not given.tensors(op)) for each in operands)


@BY_NAME(" ".join(_BINARY))
def _binary(op: Op) -> Result:
    name = given.name_of(op)
    (a, b), dtype = _operands(op, "self", "exponent" if name == "pow" else "other")
    if _are_lists(op, [a, b]):
        if a.items is not None and b.items is not None:
            return given.sequence(a.items + b.items)
        return elements.concat([a, b], 0) if name == "add" else vector(a.sizes() * min(b.ints()[0], 99))
    return elements.elementwise(_BINARY[name] if given.setting(op, "alpha", 1) == 1 else None, [a, b], dtype)


@BY_NAME("div true_divide")
def _divide(op: Op) -> Result:
    operands, dtype = _operands(op, "self", "other")
    if rounding := _ROUNDINGS.get(given.setting(op, "rounding_mode")):
        return elements.elementwise(rounding, operands, dtype)
    return elements.elementwise(
        elements.true_divide, operands, floating(dtype) if given.tensors(op) else "float64"
    )


@BY_NAME(" ".join(_TESTS))
def _test(op: Op) -> Result:
    name = given.name_of(op)
    (a, b), _ = _operands(op, "self", "other")
    if _are_lists(op, [a, b]):
        pairs = [elements.equal(*pair) for pair in zip(a.sizes(), b.sizes(), strict=False)]
        is_equal = 0 if a.shape != b.shape or 0 in pairs else UNKNOWN if UNKNOWN in pairs else 1
        return scalar(is_equal if name == "eq" else elements.negation(is_equal), "bool")
    return elements.elementwise(_TESTS[name], [a, b], "bool")


@BY_NAME("and or")
def _logic(op: Op) -> Result:
    operands, dtype = _operands(op, "self", "other")
    function = elements.both if given.name_of(op) == "and" else elements.any_of
    return elements.elementwise(function if dtype == "bool" else None, operands, dtype)


@BY_NAME("not logical_not")
def _not(op: Op) -> Result:
    return elements.elementwise(elements.negation, [op[0]], "bool")


@BY_NAME("where")
def _where(op: Op) -> Result:
    operands, dtype = _operands(op, "condition", "self", "other")
    is_of_numbers = dtype == "float64" and len(given.tensors(op)) == 1
    return elements.elementwise(elements.where, operands, "float32" if is_of_numbers else dtype)


@BY_NAME("masked_fill addcmul addcdiv lerp atan2 clamp clip clamp_min clamp_max")
def _broadcast(op: Op) -> Result:
    return elements.elementwise(None, [each for each in given.tensors(op) if each != given.NONE], op[0].dtype)


@BY_NAME(" ".join(_UNARY))
def _unary(op: Op) -> Result:
    name, dtype = given.name_of(op), op[0].dtype
    if name in ("floor", "ceil") and not given.tensors(op):
        dtype = "int64"
    elif name == "abs" and dtype and "complex" in dtype:
        dtype = f"float{(dtypes.bits(dtype) or 0) // 2}"
    return elements.elementwise(_UNARY[name], [op[0]], dtype)


@BY_NAME(
    """sigmoid tanh exp exp2 expm1 log log1p log2 log10 sqrt rsqrt reciprocal erf erfc sin cos tan asin
    acos atan sinh cosh asinh acosh atanh logit"""
)
def _real(op: Op) -> Result:
    function = elements.square_root if given.name_of(op) == "sqrt" else None
    return elements.elementwise(function, [op[0]], floating(op[0].dtype) if given.tensors(op) else "float64")


@BY_NAME(
    """relu relu6 leaky_relu elu selu celu gelu silu mish hardtanh hardswish hardsigmoid hardshrink softshrink
    softplus log_sigmoid threshold prelu rrelu square round trunc frac sign bitwise_not nan_to_num dropout
    feature_dropout alpha_dropout feature_alpha_dropout tril triu flip roll fill zero copy uniform normal
    bernoulli index_put index_add index_copy index_fill scatter scatter_add scatter_reduce masked_scatter
    slice_scatter select_scatter channel_shuffle weight_norm fake_quantize_per_tensor_affine
    fake_quantize_per_channel_affine embedding_renorm prim::AfterWrite"""
)
def _same(op: Op) -> Result:
    return op[0].like()


@BY_NAME("softmax log_softmax safe_softmax cumsum cumprod")
def _along_an_axis(op: Op) -> Result:
    dtype = op[0].dtype
    return Tensor(given.dtype_of(op, dtype and (dtype if _category(dtype) >= 2 else "int64")), op[0].shape)


@BY_NAME("isnan isinf isfinite")
def _is(op: Op) -> Result:
    return op[0].like("bool")


def reduced(op: Op, dtype: str | None, default: int | None = None) -> Tensor:
    is_whole = given.setting(op, "dim", default) in (None, [])
    if op[0].shape is None or op[0].shape == ():
        is_scalar = op[0].shape == () or (is_whole and not given.setting(op, "keepdim"))
        return Tensor(dtype, () if is_scalar else None)
    axes = range(op[0].rank) if is_whole else given.wholes(op, "dim", default)
    return Tensor(dtype, common.reduce(op[0].dims, axes, bool(given.whole(op, "keepdim", 0))))


@BY_NAME("sum nansum prod")
def _sum(op: Op) -> Result:
    dtype = op[0].dtype and (op[0].dtype if _category(op[0].dtype) >= 2 else "int64")
    if op[0].values is not None and not given.tensors(op):
        return scalar(sum(op[0].sizes()) if given.name_of(op) == "sum" else product(op[0].sizes()))
    return reduced(op, given.dtype_of(op, dtype))


@BY_NAME(
    "mean amax amin logsumexp std var std_mean var_mean norm frobenius_norm linalg_vector_norm linalg_norm"
)
def _mean(op: Op) -> Result:
    return [reduced(op, given.dtype_of(op, op[0].dtype))] * 2


@BY_NAME("argmax argmin any all")
def _pick(op: Op) -> Result:
    if not given.tensors(op):  # of a list
        join, start = (elements.both, 1) if given.name_of(op) == "all" else (elements.any_of, 0)
        truths: list[Element] = [start, *given.sizes(op, "self")]
        return scalar(reduce(join, truths), "bool")
    return reduced(op, "int64" if given.name_of(op).startswith("arg") else "bool")


@BY_NAME("max min median prim::max prim::min")
def _extreme(op: Op) -> Result:
    function = elements.greatest if given.name_of(op).endswith("max") else elements.least
    if len(given.tensors(op)) == 2 or "other" in op.attributes:
        operands, dtype = _operands(op, "self", "other")
        return elements.elementwise(function, operands, dtype)
    if not given.tensors(op):
        raise Unknown
    return [reduced(op, op[0].dtype), reduced(op, "int64")]


@BY_NAME("cosine_similarity")
def _similarity(op: Op) -> Result:
    shape = common.broadcast(op[0].dims, op[1].dims)
    return op[0].shaped(common.reduce(shape, [given.whole(op, "dim", 1)], keep=False))


@BY_NAME("topk")
def _top(op: Op) -> Result:
    shape = common.replaced(op[0].dims, given.whole(op, "dim", -1), given.size(op, "k"))
    return [op[0].shaped(shape), Tensor("int64", shape)]


@BY_NAME("sort argsort")
def _sort(op: Op) -> Result:
    return [op[0].like(), op[0].like("int64")][given.name_of(op) == "argsort" :]
