"""Operators that pick parts of a tensor."""

from opscope.operators.aten.shapes import arguments as given
from opscope.operators.aten.shapes.arguments import BY_NAME
from opscope.operators.shapes import UNKNOWN, Expr, Op, Result, Shape, Tensor, Unknown, common, elements
from opscope.operators.shapes.sizes import product
from opscope.operators.shapes.tensors import scalar


@BY_NAME("slice")
def _slice(op: Op) -> Result:
    """Of a tensor or of a list."""
    data = given.as_tensor(op, "self") if "self" in op.attributes else op[0]
    start, end = (
        None if given.setting(op, name) is None else given.size(op, name) for name in ("start", "end")
    )
    step = given.size(op, "step", 1)
    if data.container:
        if data.items is None or isinstance(start, Expr) or isinstance(end, Expr) or isinstance(step, Expr):
            return Tensor(data.dtype, data.shape, container=data.container)
        return given.sequence(data.items[start:end:step])
    return elements.sliced(data, {common.axis_of(given.whole(op, "dim", 0), data.rank): (start, end, step)})


@BY_NAME("select")
def _select(op: Op) -> Result:
    return elements.gather(op[0], scalar(given.size(op, "index")), given.whole(op, "dim"))


@BY_NAME("narrow")
def _narrow(op: Op) -> Result:
    return op[0].shaped(common.replaced(op[0].dims, given.whole(op, "dim"), given.size(op, "length")))


@BY_NAME("unfold")
def _unfold(op: Op) -> Result:
    axis, window = given.whole(op, "dimension"), given.size(op, "size")
    count = common.windows(op[0].dim(axis), window, given.whole(op, "step"))
    return op[0].shaped((*common.replaced(op[0].dims, axis, count), window))


@BY_NAME("index_select")
def _rows(op: Op) -> Result:
    return op[0].shaped(common.replaced(op[0].dims, given.whole(op, "dim"), product(op[1].dims)))


@BY_NAME("gather")
def _gather(op: Op) -> Result:
    return op[0].shaped(op[1].shape)


@BY_NAME("index")
def _index(op: Op) -> Result:
    """As NumPy does: the indices' shape replaces their axes if these are adjacent, or else comes first."""
    shape, axis = op[0].dims, 0
    picked: list[int] = []
    indices: list[Shape] = []
    for index in given.tensors(op)[1:]:
        if index.container == "sequence" or (index != given.NONE and index.dtype is None):
            raise Unknown
        is_mask = index.dtype in ("bool", "uint8")
        width = index.rank if is_mask else 1
        if index != given.NONE:
            picked += range(axis, axis + width)
            indices.append((UNKNOWN,) if is_mask else index.dims)
        axis += width
    first = picked[0] if picked[-1] - picked[0] + 1 == len(picked) else 0
    rest = common.reduce(shape, picked, keep=False)
    return op[0].shaped((*rest[:first], *common.broadcast(*indices), *rest[first:]))


@BY_NAME("nonzero")
def _nonzero(op: Op) -> Result:
    return Tensor("int64", (UNKNOWN, UNKNOWN if op[0].shape is None else op[0].rank))


@BY_NAME("masked_select")
def _masked(op: Op) -> Result:
    return op[0].shaped((UNKNOWN,))


@BY_NAME("one_hot")
def _one_hot(op: Op) -> Result:
    classes = given.size(op, "num_classes", -1)
    return Tensor("int64", (*op[0].dims, UNKNOWN if classes == -1 else classes))
