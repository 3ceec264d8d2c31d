"""Carries open sizes, and the small integers that decide sizes and loops, through StableHLO's operators."""

from collections.abc import Iterator, Sequence

from opscope.operators.shapes import (
    UNKNOWN,
    Op,
    Result,
    Rules,
    Shape,
    Size,
    Tensor,
    Unknown,
    common,
    completing,
    elements,
    loops,
)
from opscope.operators.shapes.tensors import scalar, small_count
from opscope.operators.stablehlo.meanings import MEANINGS
from opscope.operators.stablehlo.names import bare, layouts

RULES = Rules(only_completes=True)
_NAMED = Rules()

_COMPARISONS: dict[str, elements.Function] = {
    "EQ": elements.equal,
    "NE": lambda a, b: elements.negation(elements.equal(a, b)),
    "LT": elements.less,
    "LE": elements.less_or_equal,
    "GT": elements.greater,
    "GE": elements.greater_or_equal,
}
_ON_TRUTHS: dict[str, elements.Function] = {
    "and": elements.both,
    "or": elements.any_of,
    "not": elements.negation,
}
_ON_INTEGERS: dict[str, elements.Function] = {
    "add": elements.add,
    "subtract": elements.subtract,
    "multiply": elements.multiply,
    "divide": elements.truncate_divide,
    "remainder": lambda a, b: elements.subtract(a, elements.multiply(elements.truncate_divide(a, b), b)),
    "maximum": elements.greatest,
    "minimum": elements.least,
    "negate": elements.negative,
    "abs": elements.absolute,
    "sign": lambda a: elements.subtract(elements.less(0, a), elements.less(a, 0)),
    "select": elements.where,
}


def _by_name(op: Op) -> Result:
    name = bare(op.type)
    if rule := _NAMED.find("", name):
        return rule(op)
    return _elementwise(op, name) if MEANINGS[name].category in ("arithmetic", "activation") else ()


RULES.fallback = _by_name


def _elementwise(op: Op, name: str) -> Result:
    dtype = op.declared[0].dtype
    if "broadcast_dimensions" in op.attributes:
        raise Unknown
    if name == "compare":
        function = _COMPARISONS.get(op.string("comparison_direction"))
    else:
        function = (_ON_TRUTHS if dtype == "bool" else _ON_INTEGERS if "int" in (dtype or "") else {}).get(
            name
        )
    return elements.elementwise(function, op.operands, dtype)


_NAMED(
    """reverse scatter dynamic_update_slice select_and_scatter batch_norm_inference batch_norm_training
    uniform_quantize uniform_dequantize cholesky constant_like all_reduce collective_permute"""
)(completing.same_shape)
_NAMED("while")(completing.while_loop)


@_NAMED("sort")
def _each_as_it_is(op: Op) -> Result:
    return [operand.like() for operand in op.operands]


@_NAMED("optimization_barrier copy")
def _unchanged(op: Op) -> Result:
    return op.operands


@_NAMED("custom_call")
def _custom_call(op: Op) -> Result:
    return op.operands if op.string("call_target_name") == "Sharding" else ()


@_NAMED("if")
def _if(op: Op) -> Result:
    condition = op[0].size()
    return loops.branch(op, int(not condition) if isinstance(condition, int) else None)


@_NAMED("case")
def _case(op: Op) -> Result:
    """An index that is out of range chooses the last branch."""
    index, last = op[0].size(), len(op.calls) - 1
    return loops.branch(op, (index if 0 <= index < last else last) if isinstance(index, int) else None)


@_NAMED("convert")
def _convert(op: Op) -> Result:
    return elements.cast(op[0], op.declared[0].dtype)


@_NAMED("get_dimension_size")
def _size(op: Op) -> Result:
    return scalar(op[0].dim(op.integer("dimension")), op.declared[0].dtype)


@_NAMED("reshape")
def _reshape(op: Op) -> Result:
    return op[0].viewed(op.declared[0].dims)


@_NAMED("dynamic_reshape")
def _dynamic_reshape(op: Op) -> Result:
    return op[0].viewed(op[1].sizes())


@_NAMED("broadcast_in_dim dynamic_broadcast_in_dim")
def _broadcast(op: Op) -> Result:
    shape, values = op[1].sizes() if op.has(1) else op.declared[0].dims, op[0].values
    if values and len(values) == 1 and small_count(shape) is not None:
        return elements.filled(shape, values[0], op[0].dtype)
    return op[0].shaped(shape)


@_NAMED("broadcast")
def _add_axes(op: Op) -> Result:
    return op[0].shaped((*op.integers("broadcast_sizes", ()), *op[0].dims))


@_NAMED("dynamic_iota rng")
def _of_given_shape(op: Op) -> Result:
    return Tensor(None, op.operands[-1].sizes())


@_NAMED("concatenate")
def _concatenate(op: Op) -> Result:
    return elements.concat(op.operands, op.integer("dimension"))


@_NAMED("transpose")
def _transpose(op: Op) -> Result:
    return elements.transpose(op[0], op.integers("permutation", ()))


def _settings(op: Op, first: int, *names: str) -> Iterator[tuple[Size, ...]]:
    """For each axis. They are attributes, or in the dynamic form of the operator its last operands."""
    lists = (
        op[slot].sizes() if op.has(slot) else op.integers(name) for slot, name in enumerate(names, first)
    )
    return zip(*lists, strict=True)


@_NAMED("slice real_dynamic_slice")
def _slice(op: Op) -> Result:
    cuts = list(_settings(op, 1, "start_indices", "limit_indices", "strides"))
    if op[0].values is not None:
        return elements.sliced(op[0], {axis: (cut[0], cut[1], cut[2]) for axis, cut in enumerate(cuts)})
    return op[0].shaped((limit - start + stride - 1) // stride for start, limit, stride in cuts)


@_NAMED("pad dynamic_pad")
def _pad(op: Op) -> Result:
    pads = _settings(op, 2, "edge_padding_low", "edge_padding_high", "interior_padding")
    axes = zip(op[0].dims, pads, strict=True)
    return op[0].shaped(size + low + high + (size - 1) * between for size, (low, high, between) in axes)


@_NAMED("reduce")
def _reduce(op: Op) -> Result:
    return [Tensor(None, common.reduce(op[0].dims, op.integers("dimensions", ()), False))] * op.output_count


@_NAMED("top_k topk")
def _top_k(op: Op) -> Result:
    return [Tensor(None, (*op[0].dims[:-1], op.integer("k")))] * 2


@_NAMED("dot")
def _dot(op: Op) -> Result:
    return Tensor(None, common.matmul(op[0].dims, op[1].dims))


@_NAMED("dot_general")
def _dot_general(op: Op) -> Result:
    shared, own = [], []
    for side, operand in (("lhs", op[0]), ("rhs", op[1])):
        batch = op.integers(f"{side}_batching_dimensions", ())
        taken = (*batch, *op.integers(f"{side}_contracting_dimensions", ()))
        shared.append([operand.dims[axis] for axis in batch])
        own += [size for axis, size in enumerate(operand.dims) if axis not in taken]
    return Tensor(None, (*map(common.clearest, *shared), *own))


def _windows(op: Op, sizes: Sequence[Size], kernel: Sequence[Size], spread: str, dilated: str) -> Shape:
    ones = (1,) * len(sizes)
    pads = [sum(pair) for pair in op.attributes.get("padding", [()] * len(sizes))]
    settings = (op.integers(name, ones) for name in ("window_strides", spread, dilated))
    return tuple(
        common.windows((size - 1) * gap + 1, window, stride, dilation, padding)
        for size, window, padding, stride, gap, dilation in zip(sizes, kernel, pads, *settings, strict=True)
    )


@_NAMED("reduce_window")
def _reduce_window(op: Op) -> Result:
    shape = _windows(op, op[0].dims, op.integers("window_dimensions"), "base_dilations", "window_dilations")
    return [Tensor(None, shape)] * op.output_count


@_NAMED("convolution dynamic_conv")
def _convolution(op: Op) -> Result:
    if (axes := layouts(op.attributes)) is None:
        raise Unknown
    operand, kernel = (
        dict(zip(axes.operand, op[0].dims, strict=True)),
        dict(zip(axes.kernel, op[1].dims, strict=True)),
    )
    sizes = {"b": operand["b"] // op.integer("batch_group_count", 1), "f": kernel["o"]}
    if not op.has(2):
        spatial = [str(axis) for axis in range(len(operand) - 2)]
        before, window = [operand[axis] for axis in spatial], [kernel[axis] for axis in spatial]
        sizes |= zip(spatial, _windows(op, before, window, "lhs_dilation", "rhs_dilation"), strict=True)
    return Tensor(None, tuple(sizes.get(axis, UNKNOWN) for axis in axes.result))


@_NAMED("gather dynamic_gather")
def _gather(op: Op) -> Result:
    dropped = (*op.integers("collapsed_slice_dims", ()), *op.integers("operand_batching_dims", ()))
    sizes = op[2].sizes() if op.has(2) else op.integers("slice_sizes")
    kept = [size for axis, size in enumerate(sizes) if axis not in dropped]
    shape = [size for axis, size in enumerate(op[1].dims) if axis != op.integer("index_vector_dim", 0)]
    for axis, size in zip(op.integers("offset_dims", ()), kept, strict=True):
        shape.insert(axis, size)
    return Tensor(None, tuple(shape))
