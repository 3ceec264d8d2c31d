"""Operators that rearrange, join or split tensors."""

from opscope.operators.aten.shapes import arguments as given
from opscope.operators.aten.shapes.arguments import BY_NAME
from opscope.operators.aten.shapes.arithmetic import promoted
from opscope.operators.shapes import UNKNOWN, Impossible, Op, Result, Size, Tensor, Unknown, common, elements
from opscope.operators.shapes.sizes import ceil_div, differ, product, total
from opscope.operators.shapes.tensors import text

KEEP_DTYPE = frozenset(
    [
        "view",
        "unsafe_view",
        "reshape",
        "flatten",
        "unflatten",
        "squeeze",
        "unsqueeze",
        "transpose",
        "permute",
        "t",
        "expand",
        "repeat",
        "slice",
        "select",
        "narrow",
        "index",
        "index_select",
        "gather",
        "pad",
        "constant_pad_nd",
    ]
)
_MOST_PARTS = 4096


@BY_NAME("contiguous clone detach alias lift_fresh cpu cuda resolve_conj resolve_neg list prim::data")
def _unchanged(op: Op) -> Result:
    return op[0]


@BY_NAME("view unsafe_view reshape")
def _reshape(op: Op) -> Result:
    name = "shape" if "shape" in op.attributes else "size"
    if not isinstance(given.setting(op, name), list):  # a view as another dtype
        raise Unknown
    return op[0].viewed(common.reshape(op[0].shape, given.sizes(op, name)))


@BY_NAME("view_as reshape_as expand_as")
def _as_other(op: Op) -> Result:
    return op[0].shaped(op[1].shape)


@BY_NAME("flatten")
def _flatten(op: Op) -> Result:
    shape = op[0].dims or (1,)
    first = common.axis_of(given.whole(op, "start_dim", 0), len(shape))
    last = common.axis_of(given.whole(op, "end_dim", -1), len(shape))
    return op[0].viewed((*shape[:first], product(shape[first : last + 1]), *shape[last + 1 :]))


@BY_NAME("unflatten")
def _unflatten(op: Op) -> Result:
    axis = common.axis_of(given.whole(op, "dim"), op[0].rank)
    parts = common.reshape((op[0].dim(axis),), given.sizes(op, "sizes"))
    return op[0].viewed(common.replaced(op[0].dims, axis, *parts))


@BY_NAME("squeeze")
def _squeeze(op: Op) -> Result:
    """An axis of another size stays."""
    shape = op[0].dims
    if "dim" not in op.attributes or not shape:
        return op[0].viewed(common.squeeze(shape, None))
    axes = [common.axis_of(axis, len(shape)) for axis in given.wholes(op, "dim")]
    return op[0].viewed(
        common.reduce(shape, [axis for axis in axes if not common.squeeze((shape[axis],), None)], False)
    )


@BY_NAME("unsqueeze")
def _unsqueeze(op: Op) -> Result:
    return op[0].viewed(common.unsqueeze(op[0].dims, [given.whole(op, "dim")]))


@BY_NAME("permute")
def _permute(op: Op) -> Result:
    return op[0].shaped(common.transpose(op[0].shape, given.wholes(op, "dims")))


@BY_NAME("transpose swapaxes mT")
def _transpose(op: Op) -> Result:
    stem = "axis" if "axis0" in op.attributes else "dim"
    a, b = (common.axis_of(given.whole(op, f"{stem}{at}", at - 2), op[0].rank) for at in (0, 1))
    shape = list(op[0].dims)
    shape[a], shape[b] = shape[b], shape[a]
    return op[0].shaped(shape)


@BY_NAME("t numpy_T")
def _reverse(op: Op) -> Result:
    return op[0].shaped(op[0].dims[::-1])


@BY_NAME("movedim moveaxis")
def _move(op: Op) -> Result:
    rank = op[0].rank
    sources, targets = (
        [common.axis_of(at, rank) for at in given.wholes(op, n)] for n in ("source", "destination")
    )
    order = [axis for axis in range(rank) if axis not in sources]
    for target, source in sorted(zip(targets, sources, strict=True)):
        order.insert(target, source)
    return op[0].shaped(common.transpose(op[0].dims, order))


@BY_NAME("expand")
def _expand(op: Op) -> Result:
    target = given.sizes(op, "size")
    own = (UNKNOWN,) * len(target) if op[0].shape is None else (1,) * (len(target) - op[0].rank) + op[0].dims
    if len(own) > len(target) or any(
        differ(a, b) and a != 1 and b != -1 for a, b in zip(own, target, strict=True)
    ):
        raise Impossible("impossible-broadcast", f"{text(op[0].dims)} cannot be expanded to {text(target)}.")
    return op[0].shaped(a if b == -1 else b for a, b in zip(own, target, strict=True))


@BY_NAME("repeat tile")
def _repeat(op: Op) -> Result:
    times, shape = given.sizes(op, "dims" if "dims" in op.attributes else "repeats"), op[0].dims
    rank = max(len(times), len(shape))
    pairs = zip((1,) * (rank - len(shape)) + shape, (1,) * (rank - len(times)) + times, strict=True)
    return op[0].shaped(a * b for a, b in pairs)


@BY_NAME("repeat_interleave")
def _interleave(op: Op) -> Result:
    times = given.size(op, "repeats") if "repeats" in op.attributes else op[1].size()
    if given.setting(op, "dim") is None:
        return op[0].shaped((product(op[0].dims) * times,))
    axis = common.axis_of(given.whole(op, "dim"), op[0].rank)
    return op[0].shaped(common.replaced(op[0].dims, axis, op[0].dim(axis) * times))


@BY_NAME("cat concat concatenate stack")
def _join(op: Op) -> Result:
    axis, is_stack = given.whole(op, "dim", 0), given.name_of(op) == "stack"

    def part(each: Tensor) -> Tensor:
        return (
            each.viewed(common.unsqueeze(each.dims, [axis])) if is_stack and each.shape is not None else each
        )

    if op[0].container and op[0].items is None:
        shape = part(op[0].like()).dims
        return op[0].shaped(common.replaced(shape, axis, shape[axis] * given.length_of(op[0])))
    parts = [part(each) for each in op[0].items or given.tensors(op)]
    if all(each.shape is None for each in parts):
        return Tensor(promoted(parts))
    joined = elements.concat(parts, axis)
    return Tensor(promoted(parts), joined.shape, joined.values)


def _parts(op: Op, lengths: list[Size]) -> Result:
    axis = given.whole(op, "dim", 0)
    return given.several(op, [op[0].shaped(common.replaced(op[0].dims, axis, length)) for length in lengths])


def _in_steps(op: Op, length: Size, step: Size) -> Result:
    """The last part takes what is left. Where the file takes the list apart, that says how many there are."""
    count = ceil_div(length, step)
    if not isinstance(count, int):
        count = 0 if op.declared[0].container else op.output_count
    if not 0 < count <= _MOST_PARTS:
        raise Unknown
    return _parts(op, [*[step] * (count - 1), length - step * (count - 1)])


def _length(op: Op) -> Size:
    return op[0].dim(common.axis_of(given.whole(op, "dim", 0), op[0].rank))


@BY_NAME("split unsafe_split split_with_sizes")
def _split(op: Op) -> Result:
    name = "split_sizes" if "split_sizes" in op.attributes else "split_size"
    if not isinstance(given.setting(op, name), list):
        return _in_steps(op, _length(op), given.size(op, name))
    lengths = given.sizes(op, name)
    if differ(total(lengths), _length(op)):
        raise Impossible("impossible-split", f"The parts {text(lengths)} do not add up to {_length(op)}.")
    return _parts(op, list(lengths))


@BY_NAME("chunk unsafe_chunk")
def _chunk(op: Op) -> Result:
    return _in_steps(op, _length(op), ceil_div(_length(op), given.whole(op, "chunks")))


@BY_NAME("unbind")
def _unbind(op: Op) -> Result:
    each, count = op[0].shaped(common.replaced(op[0].dims, given.whole(op, "dim", 0))), _length(op)
    if not op.declared[0].container:
        return [each] * op.output_count
    if isinstance(count, int) and count <= _MOST_PARTS:
        return given.sequence([each] * count)
    return Tensor(each.dtype, each.shape, container="sequence")


@BY_NAME("meshgrid")
def _grid(op: Op) -> Result:
    axes = given.tensors(op)
    shape = [product(each.dims) for each in axes]
    if given.setting(op, "indexing") == "xy":
        shape[:2] = shape[:2][::-1]
    return given.several(op, [each.shaped(shape) for each in axes])


@BY_NAME("broadcast_tensors")
def _broadcast(op: Op) -> Result:
    shape = common.broadcast(*(each.dims for each in given.tensors(op)))
    return given.several(op, [each.shaped(shape) for each in given.tensors(op)])
