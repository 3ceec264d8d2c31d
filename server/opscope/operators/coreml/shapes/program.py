"""Carries an ML Program's open sizes through its operators. The file declares all the rest."""

from collections.abc import Sequence

from opscope.operators.coreml import program
from opscope.operators.coreml.shapes import shared
from opscope.operators.shapes import (
    UNKNOWN,
    Op,
    Result,
    Rules,
    Size,
    Tensor,
    Unknown,
    common,
    completing,
    elements,
    loops,
)
from opscope.operators.shapes.tensors import vector

RULES = Rules(only_completes=True)

_FUNCTIONS: dict[str, elements.Function | None] = {
    "add": elements.add,
    "sub": elements.subtract,
    "mul": elements.multiply,
    "mod": elements.modulo,
    "real_div": elements.true_divide,
    "floor_div": elements.floor_divide,
    "pow": elements.power,
    "maximum": elements.greatest,
    "minimum": elements.least,
    "floor": elements.floor,
    "ceil": elements.ceil,
    "equal": elements.equal,
    "less": elements.less,
    "less_equal": elements.less_or_equal,
    "greater": elements.greater,
    "greater_equal": elements.greater_or_equal,
    "select": elements.where,
    "logical_and": elements.both,
    "logical_or": elements.any_of,
    "not_equal": None,
    "logical_xor": None,
}
_SHAPE_KEEPING = ("activation", "normalization", "softmax", "quantization")

RULES(" ".join(op for op, meaning in program.MEANINGS.items() if meaning.category in _SHAPE_KEEPING))(
    completing.same_shape
)
RULES(
    f"""{program.UNARY} inverse log rsqrt threshold cumsum argsort reverse reverse_sequence band_part
    fill_like slice_update scatter scatter_along_axis scatter_nd"""
)(completing.same_shape)
RULES("linear")(completing.same_but_last)
RULES("while_loop")(completing.while_loop)
RULES("identity read_state")(lambda op: op[0])
RULES("cast")(lambda op: elements.cast(op[0], op.declared[0].dtype))
RULES("shape")(lambda op: vector(op[0].dims, op.declared[0].dtype))
RULES("range_1d")(lambda op: elements.arange(op[0], op[1], op[2]))
RULES("fill random_bernoulli random_normal random_uniform")(lambda op: Tensor(None, op[0].sizes()))
RULES("transpose")(lambda op: elements.transpose(op[0], op.integers("perm")))
RULES("expand_dims")(lambda op: op[0].viewed(common.unsqueeze(op[0].dims, op.integers("axes"))))
RULES("flatten2d")(lambda op: shared.flattened(op[0], op.integer("axis", 1)))
RULES("stack")(lambda op: shared.stacked(_listed(op), op.integer("axis")))
RULES("gather_along_axis")(lambda op: Tensor(None, op[1].shape))
RULES("gather_nd")(lambda op: shared.gathered_points(op[0], op[1], op.integer("batch_dims", 0)))
RULES("pad")(lambda op: op[0].shaped(shared.padded(op[0].dims, op[1].sizes())))
RULES("tile")(lambda op: op[0].shaped(a * b for a, b in zip(op[0].dims, op[1].sizes(), strict=True)))
RULES("scaled_dot_product_attention")(lambda op: Tensor(None, (*op[0].dims[:-1], op[2].dim(-1))))
RULES("resize_bilinear resize_nearest_neighbor")(
    lambda op: Tensor(None, (*op[0].dims[:-2], UNKNOWN, UNKNOWN))
)
RULES("resample")(lambda op: Tensor(None, (*op[0].dims[:2], *op[1].dims[1:3])))


def _listed(op: Op) -> list[Tensor]:
    return [each for each in op.inputs[len(program.SIGNATURES[op.type].names) :] if each]


def _given(op: Op, name: str) -> bool:
    """Whether it has this setting. Raises Unknown for one that is computed."""
    if name not in op.attributes and op.has(program.SIGNATURES[op.type].names.index(name)):
        raise Unknown
    return name in op.attributes


@RULES(" ".join(_FUNCTIONS))
def _arithmetic(op: Op) -> Result:
    return elements.elementwise(_FUNCTIONS[op.type], op.operands, op.declared[0].dtype)


@RULES("matmul")
def _matmul(op: Op) -> Result:
    turns = op.integer("transpose_x", 0), op.integer("transpose_y", 0)
    return Tensor(None, shared.product_of(op[0].dims, op[1].dims, *turns))


@RULES("einsum")
def _einsum(op: Op) -> Result:
    given, _, wanted = op.string("equation").replace(" ", "").partition("->")
    sizes: dict[str, Size] = {}
    for term, operand in zip(given.split(","), _listed(op), strict=True):
        sizes |= {
            label: size for label, size in zip(term, operand.dims, strict=True) if sizes.get(label, 1) == 1
        }
    return Tensor(None, tuple(sizes[label] for label in wanted))


@RULES("conv conv_transpose avg_pool max_pool l2_pool")
def _windows(op: Op) -> Result:
    batch, channels, *sizes = op[0].dims
    count, is_pool = len(sizes), op.type.endswith("pool")
    kernel = op.integers("kernel_sizes") if is_pool else op[1].dims[2:]
    strides, dilations = (op.integers(name, [1] * count) for name in ("strides", "dilations"))
    kind = op.string("pad_type", "valid")
    pads = op.integers("pad") if kind == "custom" else [0, 0] * count
    found = []
    for axis, window in enumerate(zip(sizes, kernel, strides, dilations, strict=True)):
        ends = None if kind.startswith("same") else pads[2 * axis : 2 * axis + 2]
        if op.type == "conv_transpose":
            found.append(UNKNOWN if _given(op, "output_shape") else shared.spread(*window, ends))
        else:
            found.append(shared.places(*window, ends, bool(op.integer("ceil_mode", 0))))
    return Tensor(None, (batch, channels if is_pool else UNKNOWN, *found))


@RULES("upsample_bilinear upsample_nearest_neighbor")
def _upsample(op: Op) -> Result:
    factors = [op.attributes.get(f"scale_factor_{axis}", 1) for axis in ("height", "width")]
    return Tensor(None, (*op[0].dims[:-2], *map(shared.scaled, op[0].dims[-2:], factors)))


@RULES("resize")
def _resize(op: Op) -> Result:
    count = op.integer("resized_dims")
    return Tensor(None, (*op[0].dims[:-count], *op[1].sizes()[-count:]))


@RULES("depth_to_space space_to_depth pixel_shuffle pixel_unshuffle")
def _rearrange(op: Op) -> Result:
    [block] = op.attributes.values()
    return Tensor(
        None, shared.rearranged(op[0].dims, block, op.type in ("space_to_depth", "pixel_unshuffle"))
    )


@RULES("crop")
def _crop(op: Op) -> Result:
    amounts = [-size for name in ("crop_height", "crop_width") for size in op.integers(name)]
    return Tensor(None, shared.padded(op[0].dims, amounts))


@RULES(f"{program.REDUCTIONS} reduce_argmax reduce_argmin")
def _reduce(op: Op) -> Result:
    axes: Sequence[int] = range(op[0].rank)
    if "arg" in op.type:
        axes = [op.integer("axis", -1)]
    elif _given(op, "axes"):
        axes = op.integers("axes")
    return Tensor(None, common.reduce(op[0].dims, axes, bool(op.integer("keep_dims", 0))))


@RULES("topk")
def _top(op: Op) -> Result:
    return [Tensor(None, common.replaced(op[0].dims, op.integer("axis", -1), op[1].size()))] * 2


@RULES("reshape")
def _reshape(op: Op) -> Result:
    """A size of 0 is the operand's, counted from the end."""
    target = op[1].sizes()
    sizes = [op[0].dims[axis - len(target)] if size == 0 else size for axis, size in enumerate(target)]
    known = [
        said if size in (-1, UNKNOWN) and said is not UNKNOWN else size
        for size, said in zip(sizes, op.declared[0].dims, strict=True)
    ]
    return op[0].viewed(common.reshape(op[0].shape, known))


@RULES("squeeze")
def _squeeze(op: Op) -> Result:
    return op[0].viewed(common.squeeze(op[0].dims, op.integers("axes") if _given(op, "axes") else None))


@RULES("concat")
def _concat(op: Op) -> Result:
    joined = elements.concat(
        [part if part.dims else part.viewed([1]) for part in _listed(op)], op.integer("axis")
    )
    return joined.like() if op.integer("interleave", 0) else joined


@RULES("split")
def _split(op: Op) -> Result:
    sizes = op[2].sizes() if op.has(2) else op.integers("split_sizes", ())
    return shared.split(op[0], op.integer("axis"), sizes, op.output_count)


@RULES("slice_by_index")
def _slice(op: Op) -> Result:
    masks = [op.integers(f"{name}_mask", ()) for name in ("begin", "end", "squeeze")]
    steps = op.integers("stride") if _given(op, "stride") else ()
    return shared.sliced(op[0], op[1].sizes(), op[2].sizes(), steps, masks)


@RULES("slice_by_size")
def _slice_by_size(op: Op) -> Result:
    pairs = enumerate(zip(op[1].sizes(), op[2].sizes(), strict=True))
    return elements.sliced(
        op[0], {axis: (first, None if size == -1 else first + size, 1) for axis, (first, size) in pairs}
    )


@RULES("gather")
def _gather(op: Op) -> Result:
    axis, common_axes = op.integer("axis", 0), op.integer("batch_dims", 0)
    if not common_axes:
        return elements.gather(op[0], op[1], axis)
    return op[0].shaped(common.replaced(op[0].dims, axis, *op[1].dims[common_axes:]))


@RULES("one_hot")
def _one_hot(op: Op) -> Result:
    axis = op.integer("axis", -1) % (op[0].rank + 1)
    return Tensor(None, (*op[0].dims[:axis], op[1].size(), *op[0].dims[axis:]))


@RULES("rnn gru lstm")
def _recurrent(op: Op) -> Result:
    steps, batch, _ = op[0].dims
    state = Tensor(None, (batch, UNKNOWN))
    return [Tensor(None, (steps if op.integer("output_sequence", 0) else 1, batch, UNKNOWN)), state, state]


@RULES("cond")
def _branch(op: Op) -> Result:
    choice = op[0].size()
    return loops.branch(op, int(not choice) if isinstance(choice, int) else None)
