"""Layers that move elements."""

from itertools import permutations

from opscope.operators.ncnn.shapes.registry import RULES, UNSET, refuse_expressions
from opscope.operators.shapes import UNKNOWN, Op, Result, Size, Unknown, common
from opscope.operators.shapes.layered import floats, listed, ranked
from opscope.operators.shapes.sizes import minimum, product

AXES = {1: "w", 2: "hw", 3: "chw", 4: "cdhw"}  # by rank


@RULES("Reshape")
def _reshape(op: Op) -> Result:
    """A size of 0 is that of the operand's axis of the same name."""
    refuse_expressions(op)
    given = {axis: size for axis in "cdhw" if (size := op.integer(axis, UNSET)) != UNSET}
    shape = op[0].shape
    own = dict(zip(AXES[len(shape)], shape, strict=True)) if shape else dict.fromkeys("cdhw", UNKNOWN)
    return op[0].shaped(common.reshape(shape, [size or own.get(axis, 1) for axis, size in given.items()]))


@RULES("Flatten")
def _flatten(op: Op) -> Result:
    return op[0].shaped([product(ranked(op[0], 1))])


@RULES("Squeeze")
def _squeeze(op: Op) -> Result:
    dims = op[0].dims
    named = [at for at, axis in enumerate(AXES[len(dims)]) if op.integer(f"squeeze_{axis}", 0)]
    axes = listed(op, "axes") or named
    if not all(isinstance(dims[axis], int) for axis in axes):
        raise Unknown
    return op[0].shaped(common.squeeze(dims, [axis for axis in axes if dims[axis] == 1]) or (1,))


@RULES("ExpandDims")
def _expand(op: Op) -> Result:
    return op[0].shaped(common.unsqueeze(op[0].dims, op.integers("axes")))


@RULES("Permute")
def _permute(op: Op) -> Result:
    """ncnn numbers the orders of the axes as a dictionary would list them."""
    rank = len(AXES[op[0].rank])
    order = list(permutations(range(rank)))[op.integer("order_type", 0) if rank > 1 else 0]
    return op[0].shaped(common.transpose(op[0].dims, order))


@RULES("Concat")
def _concat(op: Op) -> Result:
    return floats(*common.concat([operand.shape for operand in op.operands], op.integer("axis", 0)))


@RULES("Slice")
def _split(op: Op) -> Result:
    axis = common.axis_of(op.integer("axis", 0), op[0].rank)
    whole, ends, lengths = op[0].dims[axis], listed(op, "indices"), listed(op, "slices")
    taken: Size = 0
    parts = []
    for at in range(op.output_count):
        if ends:
            length = (whole if at >= len(ends) else ends[at] + (whole if ends[at] < 0 else 0)) - taken
        else:
            length = (whole - taken) // (op.output_count - at) if lengths[at] == UNSET else lengths[at]
        taken += length
        parts.append(op[0].shaped(common.replaced(op[0].dims, axis, length)))
    return parts


@RULES("Crop")
def _crop(op: Op) -> Result:
    refuse_expressions(op)
    dims = list(op[0].dims)
    if op.has(1):  # to the size of another tensor
        if op.integer("woffset", 0) == UNSET:
            raise Unknown
        return op[0].shaped([*dims[: max(len(dims) - op[1].rank, 0)], *op[1].dims[-len(dims) :]])
    if starts := listed(op, "starts"):
        for axis, start, end in zip(
            listed(op, "axes") or range(len(dims)), starts, listed(op, "ends"), strict=False
        ):
            dims[axis] = common.slice_length(
                dims[axis], 0 if start == UNSET else start, None if end in (0, UNSET) else end
            )
        return op[0].shaped(dims)
    for at, name in enumerate(AXES[len(dims)]):
        left = dims[at] - op.integer(f"{name}offset", 0) - op.integer(f"{name}offset2", 0)
        wanted = op.integer(f"out{name}", 0)
        dims[at] = left if wanted == UNSET else minimum(wanted, left)
    return op[0].shaped(dims)


@RULES("Padding")
def _pad(op: Op) -> Result:
    ends = (("front", "behind"), ("top", "bottom"), ("left", "right"))
    added = [0, *(op.integer(first, 0) + op.integer(last, 0) for first, last in ends)][-op[0].rank :]
    if min(added) < 0:  # another operand has them
        raise Unknown
    return op[0].shaped(size + more for size, more in zip(op[0].dims, added, strict=True))


@RULES("Tile")
def _tile(op: Op) -> Result:
    dims, repeats = op[0].dims, listed(op, "repeats")
    if not repeats:
        axis = op.integer("axis", 0)
        return op[0].shaped(common.replaced(dims, axis, dims[axis] * op.integer("tiles", 1)))
    rank = max(len(dims), len(repeats))
    pairs = zip(((1,) * rank + dims)[-rank:], ((1,) * rank + repeats)[-rank:], strict=True)
    return op[0].shaped(size * times for size, times in pairs)
