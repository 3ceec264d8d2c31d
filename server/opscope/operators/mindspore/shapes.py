"""Carries a MindSpore graph's open sizes through its primitives."""

from functools import partial

from opscope.operators.mindspore.meanings import MEANINGS
from opscope.operators.shapes import (
    UNKNOWN,
    Op,
    Result,
    Rules,
    Shape,
    Tensor,
    Unknown,
    common,
    completing,
    elements,
)
from opscope.operators.shapes.sizes import ceil_div, product
from opscope.operators.shapes.tensors import MAX_VALUES, scalar, vector

RULES = Rules(only_completes=True)

_UNLIKE_THEIR_CATEGORY = ("BNTrainingReduce", "DropoutGenMask", "GLU", "Swiglu")


def _of_category(*categories: str) -> str:
    found = (op for op, meaning in MEANINGS.items() if meaning.category in categories)
    return " ".join(op for op in found if op not in _UNLIKE_THEIR_CATEGORY)


def _tuple(op: Op, members: list[Tensor]) -> Tensor:
    return Tensor(container=op.declared[0].container, items=tuple(members))


def _integer(op: Op, attribute: str, slot: int) -> int:
    """A setting that was an attribute, and became an operand."""
    return op.integer(attribute) if attribute in op.attributes else op[slot].ints()[0]


@RULES(_of_category("activation", "softmax", "normalization", "dropout", "quantization"))
@RULES("""Abs BiasAdd Cast Ceil Contiguous Cos CumSum Erf Exp Floor Log Log1p LogicalNot MaskedFill Muls Neg
    OnesLike Reciprocal Round Rsqrt Sign Sin Sqrt Square ZerosLike""")
def _same_shape(op: Op) -> Result:
    """Statistics and masks may follow the result in a tuple."""
    result = Tensor(None, op[0].shape)
    return _tuple(op, [result]) if op.declared[0].container else result


RULES(
    """Add AddExt AddV2 Div DivNoNan Equal FloorDiv FloorMod Greater GreaterEqual Less LessEqual LogicalAnd
    LogicalOr Maximum Minimum Mod Mul NotEqual Pow RealDiv SquaredDifference Sub SubExt TensorAdd"""
)(completing.broadcast)
RULES("Select SelectV2")(partial(completing.broadcast, count=3))
RULES("Dense")(completing.same_but_last)
RULES("Depend Identity identity Load StopGradient stop_gradient TensorMove")(lambda op: op[0])


@RULES(_of_category("convolution", "pooling"))
@RULES("ResizeBilinear ResizeBilinearV2 ResizeNearestNeighbor UpsampleBilinear2D UpsampleNearest2D")
def _same_batch(op: Op) -> Result:
    return completing.same_batch(op)


@RULES("Conv2D MaxPool")
def _windows(op: Op) -> Result:
    """A convolution numbers its modes pad, same, valid; a pool's 1 and 2 mean the same."""
    if op.attributes.get("format", "NCHW") != "NCHW" or "pad_mode" not in op.attributes:
        return completing.same_batch(op)
    mode = str(op.attributes["pad_mode"]).lower()
    kernel, dilations = op.integers("kernel_size")[-2:], op.integers("dilation", (1, 1))[-2:]
    strides = op.integers("stride" if op.type == "Conv2D" else "strides")[-2:]
    pads = op.integers("pad") if mode in ("pad", "0") else (0,) * 4
    sizes = (
        ceil_div(size, stride) if mode in ("same", "1") else common.windows(size, width, stride, gap, a + b)
        for size, width, stride, gap, a, b in zip(
            op[0].dims[2:], kernel, strides, dilations, pads[::2], pads[1::2], strict=True
        )
    )
    return Tensor(None, (op[0].dim(0), UNKNOWN, *sizes))


@RULES("MatMul BatchMatMul MatMulExt BatchMatMulExt Mm")
def _matmul(op: Op) -> Result:
    def turned(slot: int, attribute: str) -> Shape:
        shape = op[slot].dims
        is_turned = op.type in ("MatMul", "BatchMatMul") and _integer(op, attribute, slot + 2)
        return (*shape[:-2], shape[-1], shape[-2]) if is_turned else shape

    return Tensor(None, common.matmul(turned(0, "transpose_a"), turned(1, "transpose_b")))


@RULES("ReduceAll ReduceAny ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum")
def _reduce(op: Op) -> Result:
    axes = op[1].ints()
    if not axes:  # all or none, by another setting
        raise Unknown
    return Tensor(None, common.reduce(op[0].dims, axes, keep=op.declared[0].rank == op[0].rank))


@RULES("Reshape View")
def _reshape(op: Op) -> Result:
    if op[1].items is not None:
        op.inputs = [op[0], vector(member.size() for member in op[1].items)]
    return completing.reshape(op)


@RULES("Flatten")
def _flatten(op: Op) -> Result:
    return op[0].shaped((op[0].dim(0), product(op[0].dims[1:])))


@RULES("ExpandDims ExpandDimsView")
def _expand_dims(op: Op) -> Result:
    return op[0].shaped(common.unsqueeze(op[0].dims, op[1].ints()))


@RULES("Transpose TransposeView")
def _transpose(op: Op) -> Result:
    return op[0].shaped(common.transpose(op[0].shape, op[1].ints()))


@RULES("Concat")
def _concat(op: Op) -> Result:
    return elements.concat(op[0].items or (), _integer(op, "axis", 1))


@RULES("Split")
def _split(op: Op) -> Result:
    axis, count = _integer(op, "axis", 1), _integer(op, "output_num", 2)
    part = op[0].shaped(common.replaced(op[0].dims, axis, op[0].dim(axis) // count))
    return _tuple(op, [part] * min(count, MAX_VALUES))


@RULES("TopK")
def _top(op: Op) -> Result:
    return _tuple(op, [Tensor(None, (*op[0].dims[:-1], op[1].size()))] * 2)


@RULES("Gather GatherV2")
def _gather(op: Op) -> Result:
    if op.attributes.get("batch_dims") or (op.has(3) and op[3].size() != 0):
        raise Unknown
    return elements.gather(op[0], op[1], _integer(op, "axis", 2))


@RULES("Embedding")
def _embedding(op: Op) -> Result:
    return Tensor(None, (*op[0].dims, op[1].dim(1)))


@RULES("Shape")
def _shape(op: Op) -> Result:
    return _tuple(op, [scalar(size, None) for size in op[0].dims])


@RULES("MakeTuple make_tuple MakeList make_list RealMakeTuple")
def _make_tuple(op: Op) -> Result:
    return _tuple(op, op.operands)


@RULES("TupleGetItem tuple_getitem RealTupleGetItem ListGetItem list_getitem")
def _member(op: Op) -> Result:
    return (op[0].items or ())[op[1].ints()[0]]
