"""Element-wise operators, reductions, matrix products and linear algebra."""

from functools import reduce

from opscope.operators.shapes import UNKNOWN, Impossible, Op, Result, Shape, Tensor, Unknown, common, elements
from opscope.operators.shapes.einsum import einsum
from opscope.operators.shapes.sizes import minimum, same
from opscope.operators.shapes.tensors import text, unknown_dims
from opscope.operators.tensorflow.shapes.handles import refined
from opscope.operators.tensorflow.shapes.registry import check_dtypes, like, of_rank, rule

_FOLDS: dict[str, elements.Function] = {
    "Abs": elements.absolute,
    "Add": elements.add,
    "AddV2": elements.add,
    "Ceil": elements.ceil,
    "Floor": elements.floor,
    "FloorDiv": elements.floor_divide,
    "FloorMod": elements.modulo,
    "Maximum": elements.greatest,
    "Minimum": elements.least,
    "Mul": elements.multiply,
    "Neg": elements.negative,
    "Pow": elements.power,
    "Sqrt": elements.square_root,
    "Square": lambda a: elements.multiply(a, a),
    "Sub": elements.subtract,
}
_TESTS: dict[str, elements.Function] = {
    "Equal": elements.equal,
    "Greater": lambda a, b: elements.less(b, a),
    "GreaterEqual": lambda a, b: elements.negation(elements.less(a, b)),
    "Less": elements.less,
    "LessEqual": lambda a, b: elements.negation(elements.less(b, a)),
    "LogicalAnd": elements.both,
    "LogicalNot": elements.negation,
    "LogicalOr": elements.any_of,
    "NotEqual": lambda a, b: elements.negation(elements.equal(a, b)),
}
_REDUCTIONS = {
    "All": elements.both,
    "Any": elements.any_of,
    "Max": elements.greatest,
    "Min": elements.least,
    "Prod": elements.multiply,
    "Sum": elements.add,
}

like(
    """Acos Acosh Asin Asinh Atan Atanh BesselI0e BesselI1e Cholesky ClipByValue Conj Cos Cosh Cumprod Cumsum
    CumulativeLogsumexp Digamma Elu Erf Erfc Erfinv Exp Expm1 Inv Invert LeakyRelu Lgamma Log Log1p LogSoftmax
    MatrixBandPart MatrixInverse MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3 Ndtri Reciprocal Relu Relu6
    Rint Round Rsqrt Selu Sigmoid Sign Sin Sinh Softmax Softplus Softsign Tan Tanh""",
    0,
)
like("IsFinite IsInf IsNan", 0, dtypes="bool")
like("Angle ComplexAbs Imag Real", 0, dtypes="float32")
like("FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", 0)
like("Bucketize", 0, dtypes="int32")
like("LowerBound UpperBound", 1, dtypes="int32")
rule("L2Loss")(lambda op: op[0].shaped(()))


@rule(" ".join(_FOLDS))
@rule(
    """Atan2 BitwiseAnd BitwiseOr BitwiseXor DivNoNan Igamma Igammac LeftShift Mod MulNoNan NextAfter
    Polygamma RightShift SquaredDifference TruncateMod Xdivy Xlog1py Xlogy Zeta"""
)
@rule("Complex", "complex64")
def _elementwise(op: Op) -> Result:
    check_dtypes(op)
    return elements.elementwise(_FOLDS.get(op.type), op.operands, op[0].dtype or op[1].dtype)


@rule("Div RealDiv TruncateDiv")
def _divide(op: Op) -> Result:
    check_dtypes(op)
    dtype = op[0].dtype or op[1].dtype
    is_whole = "int" in (dtype or "")
    fold = (
        elements.truncate_divide if is_whole else None if op.type == "TruncateDiv" else elements.true_divide
    )
    return elements.elementwise(fold, op.operands, dtype)


@rule(" ".join(_TESTS), "bool")
def _test(op: Op) -> Result:
    check_dtypes(op)
    if not op.integer("incompatible_shape_error", 1) and not _surely_broadcast(op[0].dims, op[1].dims):
        raise Unknown  # a scalar, if they turn out not to
    return elements.elementwise(_TESTS[op.type], op.operands, "bool")


def _surely_broadcast(a: Shape, b: Shape) -> bool:
    return all(same(x, y) or 1 in (x, y) for x, y in zip(reversed(a), reversed(b), strict=False))


@rule("AddN AccumulateNV2")
def _add_all(op: Op) -> Result:
    if op[0].dtype == "variant":  # lists, member by member
        return op[0]
    return op[0].shaped(reduce(refined, (operand.shape for operand in op.operands)))


@rule("SelectV2")
def _select(op: Op) -> Result:
    return elements.elementwise(elements.where, op.operands, op[1].dtype or op[2].dtype)


@rule("Select")
def _select_rows(op: Op) -> Result:
    """Its condition may also pick whole rows."""
    if op[0].shape in ((), op[1].shape) and op[1].values is not None:
        return _select(op)
    return op[1].shaped(refined(op[1].shape, op[2].shape))


@rule("Cast")
def _cast(op: Op) -> Result:
    return elements.cast(op[0], op.declared[0].dtype)


@rule("Sum Mean Max Min Prod All Any EuclideanNorm")
def _reduce(op: Op) -> Result:
    data, keep, axes = op[0], bool(op.integer("keep_dims", 0)), op[1].values
    if axes is None or not all(isinstance(axis, int) for axis in axes):
        if keep:
            return data.shaped(1 if size == 1 else UNKNOWN for size in data.dims)
        if len(op[1].sizes()) > 1:  # an axis may be named twice
            raise Unknown
        return data.shaped(unknown_dims(data.rank - len(op[1].sizes())))
    shape = common.reduce(data.dims, op[1].ints(), keep)
    if data.values and op.type in _REDUCTIONS and all(size == 1 for size in shape):
        return elements.filled(shape, reduce(_REDUCTIONS[op.type], data.values), data.dtype)
    return data.shaped(shape)


@rule("ArgMax ArgMin", "int64")
def _position(op: Op) -> Result:
    axis = op[1].size()
    if not isinstance(axis, int):
        return Tensor(None, unknown_dims(op[0].rank - 1))
    return Tensor(None, common.replaced(op[0].dims, axis))


def _flipped(shape: Shape, is_flipped: int) -> Shape:
    return (*shape[:-2], shape[-1], shape[-2]) if is_flipped else shape


@rule("MatMul SparseMatMul _FusedMatMul")
def matrix_product(op: Op) -> Tensor:
    if op.type == "MatMul":
        check_dtypes(op)
    for operand in (op[0], op[1]):
        if operand.shape is not None and operand.rank != 2:
            raise Impossible("impossible-matmul", f"{op.type} takes matrices, not {text(operand.dims)}.")
    a = _flipped(of_rank(op[0], 2), op.integer("transpose_a", 0))
    b = _flipped(of_rank(op[1], 2), op.integer("transpose_b", 0))
    return op[0].shaped(common.matmul(a, b))


@rule("BatchMatMul BatchMatMulV2 BatchMatMulV3")
def _batch_product(op: Op) -> Result:
    check_dtypes(op)
    a, b = _flipped(op[0].dims, op.integer("adj_x", 0)), _flipped(op[1].dims, op.integer("adj_y", 0))
    return op[0].shaped(common.matmul(a, b))


@rule("SparseTensorDenseMatMul")
def _sparse_product(op: Op) -> Result:
    rows = op[2].sizes()[op.integer("adjoint_a", 0)]
    return op[3].shaped((rows, op[3].dim(1 - op.integer("adjoint_b", 0))))


@rule("Einsum XlaEinsum")
def _einsum(op: Op) -> Result:
    return op[0].shaped(einsum(op.string("equation"), [operand.shape for operand in op.operands]))


@rule("MatrixDeterminant LogMatrixDeterminant")
def _determinant(op: Op) -> Result:
    return [op[0].shaped(op[0].dims[:-2])] * 2


@rule("MatrixSolve MatrixTriangularSolve")
def _solve(op: Op) -> Result:
    return op[0].shaped((*common.broadcast(op[0].dims[:-2], op[1].dims[:-2]), *op[1].dims[-2:]))


@rule("Qr")
def _qr(op: Op) -> Result:
    *batch, rows, columns = op[0].dims
    inner = rows if op.integer("full_matrices", 0) else minimum(rows, columns)
    return [op[0].shaped((*batch, rows, inner)), op[0].shaped((*batch, inner, columns))]


@rule("Svd")
def _singular_values(op: Op) -> Result:
    *batch, rows, columns = op[0].dims
    least, is_full = minimum(rows, columns), op.integer("full_matrices", 0)
    bases = [(*batch, size, size if is_full else least) for size in (rows, columns)]
    return [
        op[0].shaped(shape) for shape in ((*batch, least), *(bases if op.integer("compute_uv", 1) else ()))
    ]


@rule("SelfAdjointEigV2")
def _eigenvalues(op: Op) -> Result:
    return [op[0].shaped(op[0].dims[:-1]), *([op[0].like()] if op.integer("compute_v", 1) else [])]


@rule("RFFT RFFT2D RFFT3D", "complex64")
@rule("IRFFT IRFFT2D IRFFT3D", "float32")
def _real_fourier(op: Op) -> Result:
    *others, last = op[1].sizes()
    if op.type.startswith("RFFT"):
        last = last // 2 + 1 if last != 0 else 0
    return Tensor(None, (*op[0].dims[: -len(others) - 1], *others, last))
