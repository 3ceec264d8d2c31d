"""Arithmetic, products, attention and recurrence."""

from opscope.operators.ncnn.meanings import ACTIVATIONS
from opscope.operators.ncnn.shapes.registry import RULES
from opscope.operators.shapes import Op, Result, Shape, Tensor, Unknown, common
from opscope.operators.shapes.layered import alike, as_declared, check_width, floats, listed, ranked, same
from opscope.operators.shapes.sizes import differ, product

RULES(
    f"""{ACTIVATIONS} PReLU Softmax BatchNorm LayerNorm RMSNorm GroupNorm InstanceNorm Normalize Scale LRN MVN
    Bias UnaryOp AbsVal Erf Exp Log Power CumulativeSum RotaryEmbed Split DeepCopy Packing Dropout Flip
    ShuffleChannel CopyTo"""
)(same)
RULES("Input MemoryData")(as_declared)
RULES("Eltwise")(alike)
RULES("Noop")(lambda op: op.operands)
RULES("Quantize Requantize")(lambda op: op[0].like("int8"))
RULES("Dequantize")(lambda op: op[0].like("float32"))


@RULES("Cast")
def _cast(op: Op) -> Result:
    return Tensor(op.string("type_to"), op[0].shape)


@RULES("BinaryOp")
def _binary(op: Op) -> Result:
    """A lower rank is aligned with the outermost axes, unless it is a vector that fits the last."""
    if op.integer("with_scalar", 0):
        return same(op)
    low, high = sorted((op[0].dims, op[1].dims), key=len)
    if len(low) == 1 and low[0] != high[0] and (differ(low[0], high[0]) or low[0] == high[-1]):
        return floats(*common.broadcast(low, high))
    if len(low) == 1 < len(high) and low[0] != high[0]:  # it is not known which end it fits
        return floats(*high) if low[0] == 1 or 1 not in (high[0], high[-1]) else []
    return floats(*common.broadcast((*low, *(1,) * (len(high) - len(low))), high))


@RULES("GLU")
def _glu(op: Op) -> Result:
    axis = op.integer("axis", 0)
    return floats(*common.replaced(op[0].dims, axis, op[0].dims[axis] // 2))


@RULES("Reduction")
def _reduce(op: Op) -> Result:
    axes = range(op[0].rank) if op.integer("reduce_all", 1) else listed(op, "axes")
    return floats(*(common.reduce(op[0].dims, axes, bool(op.integer("keepdims", 0))) or (1,)))


@RULES("StatisticsPooling")
def _statistics(op: Op) -> Result:
    return floats(op[0].dim(0) * (1 + op.integer("include_stddev", 0)))


@RULES("InnerProduct")
def _inner_product(op: Op) -> Result:
    outputs, inputs = op[1].dims
    if op[0].rank == 2 and not differ(op[0].dims[1], inputs):
        return floats(op[0].dims[0], outputs)
    check_width(op[0], product(op[0].dims), inputs, "values")
    return floats(outputs)


@RULES("Embed")
def _embed(op: Op) -> Result:
    return floats(product(ranked(op[0], 1)), op.integer("num_output"))


def _matrix(tensor: Tensor, is_transposed: int) -> Shape:
    dims = ranked(tensor, 2)
    rows, columns = (dims[0] if len(dims) > 1 else 1), dims[-1]
    return (columns, rows) if is_transposed else (rows, columns)


@RULES("Gemm")
def _gemm(op: Op) -> Result:
    sizes = common.matmul(_matrix(op[0], op.integer("transA", 0)), _matrix(op[1], op.integer("transB", 0)))
    rows, columns = sizes[::-1] if op.integer("output_transpose", 0) else sizes
    return floats(rows, 1, columns) if op.integer("output_N1M", 0) else floats(rows, columns)


@RULES("MatMul")
def _matmul(op: Op) -> Result:
    second = op[1].dims
    if op.integer("transB", 0) and len(second) > 1:
        second = (*second[:-2], second[-1], second[-2])
    return floats(*(common.matmul(op[0].dims, second) or (1,)))


@RULES("Einsum")
def _einsum(op: Op) -> Result:
    given, arrow, wanted = op.string("equation").partition("->")
    if not arrow:
        raise Unknown
    terms = zip(given.split(","), op.operands, strict=True)
    sizes = {label: size for term, tensor in terms for label, size in zip(term, tensor.dims, strict=True)}
    return floats(*([sizes[label] for label in wanted] or [1]))


@RULES("MultiHeadAttention")
def _multi_head(op: Op) -> Result:
    width = op[6].dims[1]
    queries, found = ranked(op[0], 2)
    check_width(op[0], found, width, "features")
    if not op.has(4):
        return floats(queries, width)
    # Attention to another sequence keeps its cache as it is.
    seen = op[4].dim(-1) + op[1].dim(0) if op.integer("attends_to_itself", 0) else op[1].dim(0)
    cache = floats(op.integer("embed_dim"), seen)
    return [floats(queries, width), cache, cache]


@RULES("SDPA")
def _scaled_dot_product(op: Op) -> Result:
    result = floats(*ranked(op[0], 3)[:-1], op[2].dim(-1))
    joined = (common.concat([ranked(op[slot + 3], 3), ranked(op[slot], 3)], 1) for slot in (1, 2))
    return [result, *(floats(*shape) for shape in joined)] if op.has(4) else result


@RULES("RNN GRU LSTM")
def _recurrence(op: Op) -> Result:
    directions, outputs = op[3].dims[0], op.integer("num_output")
    states = floats(directions, outputs), floats(directions, op.integer("hidden_size", outputs))
    return [floats(op[0].dim(0), directions * outputs), *states]
