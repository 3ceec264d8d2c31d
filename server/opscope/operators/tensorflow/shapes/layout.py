"""Operators that read shapes, or that move elements without looking at them."""

import re

from opscope.operators.shapes import UNKNOWN, Impossible, Op, Result, Size, Tensor, Unknown, common, elements
from opscope.operators.shapes.sizes import differ, minimum, product, total
from opscope.operators.shapes.tensors import scalar, small_count, text, unknown_dims, vector
from opscope.operators.tensorflow.shapes import handles
from opscope.operators.tensorflow.shapes.registry import like, listed_shape, number, rule

like("ReverseSequence Reverse Roll RandomShuffle", 0)


@rule(
    """Identity RefIdentity Snapshot StopGradient PreventGradient CheckNumerics CheckNumericsV2 DeepCopy
    DebugIdentity DebugIdentityV2 DebugGradientIdentity GuaranteeConst Print XlaSharding"""
)
def _identity(op: Op) -> Result:
    return op[0]


@rule("IdentityN")
def _identities(op: Op) -> Result:
    return op.operands


@rule("EnsureShape")
def _ensure_shape(op: Op) -> Result:
    wanted = listed_shape(op.attributes.get("shape"))
    shape = handles.refined(op[0].shape, wanted)
    if shape is None and wanted is not None:
        raise Impossible("shape-mismatch", f"The shape must be {text(wanted)}, but is {text(op[0].dims)}.")
    return op[0] if shape is None else op[0].viewed(shape)


def shape_of(tensor: Tensor) -> Tensor:
    return Tensor(None, (UNKNOWN,)) if tensor.shape is None else vector(tensor.shape, None)


@rule("Shape ShapeN", "int32")
def _shape(op: Op) -> Result:
    return [elements.cast(shape_of(each), op.declared[0].dtype or "int32") for each in op.operands]


@rule("VariableShape", "int32")
def _variable_shape(op: Op) -> Result:
    return shape_of(handles.held(op[0]))


@rule("Size", "int32")
def _size(op: Op) -> Result:
    return scalar(UNKNOWN if op[0].shape is None else product(op[0].dims), None)


@rule("Rank", "int32")
def _rank(op: Op) -> Result:
    return scalar(UNKNOWN if op[0].shape is None else op[0].rank, None)


@rule("Reshape")
def _reshape(op: Op) -> Result:
    shape, target = op[0].shape, op[1].sizes()
    if shape and -1 in target and 0 in target:  # here TensorFlow leaves the zeros out of both products
        rest = common.reshape(tuple(size for size in shape if size != 0), [s for s in target if s != 0])
        sizes = iter(rest)
        return op[0].shaped(0 if size == 0 else next(sizes) for size in target)
    return op[0].viewed(common.reshape(shape, target))


@rule("ExpandDims")
def _expand_dims(op: Op) -> Result:
    axis = op[1].size()
    if not isinstance(axis, int):
        return op[0].shaped(unknown_dims(op[0].rank + 1))
    return op[0].viewed(common.unsqueeze(op[0].dims, [axis]))


@rule("Squeeze")
def _squeeze(op: Op) -> Result:
    return op[0].viewed(common.squeeze(op[0].dims, op.integers("squeeze_dims", ()) or None))


@rule("Transpose ConjugateTranspose")
def _transpose(op: Op) -> Result:
    if op[1].values is None:
        return op[0].shaped(unknown_dims(len(op[1].sizes() if op[0].shape is None else op[0].dims)))
    return elements.transpose(op[0], op[1].ints())


@rule("InvertPermutation")
def _invert_permutation(op: Op) -> Result:
    if op[0].values is None:
        return op[0]
    order = op[0].ints()
    return vector(map(order.index, range(len(order))), op[0].dtype)


@rule("ReverseV2")
def _reverse(op: Op) -> Result:
    if op[0].values and op[0].rank == 1 and op[1].values in ((0,), (-1,)):
        return vector(reversed(op[0].values), op[0].dtype)
    return op[0].like()


@rule("Concat ConcatV2")
def _concat(op: Op) -> Result:
    parts = op.operands
    axis = parts.pop(0 if op.type == "Concat" else -1).size()
    if not isinstance(axis, int):
        return parts[0].shaped(unknown_dims(parts[0].rank))
    if all(part.shape == () for part in parts):  # early versions joined scalars
        raise Unknown
    return elements.concat(parts, axis)


@rule("Pack")
def _pack(op: Op) -> Result:
    axis, parts = op.integer("axis", 0), op.operands
    shapes = [part.shape for part in parts if part.shape is not None]
    if not shapes:
        raise Unknown
    shape = shapes[0]
    for other in shapes[1:]:
        if (both := handles.refined(shape, other)) is None:
            raise Impossible("impossible-concat", f"{text(shape)} and {text(other)} cannot be stacked.")
        shape = both
    widened = common.unsqueeze(shape, [axis])
    if small_count(widened):
        return elements.concat([part.viewed(widened) for part in parts], axis)
    return parts[0].shaped(common.replaced(widened, axis, len(parts)))


@rule("Unpack")
def _unpack(op: Op) -> Result:
    axis = common.axis_of(op.integer("axis", 0), op[0].rank)
    if differ(op[0].dims[axis], op.integer("num")):
        message = f"Axis {axis} of {text(op[0].dims)} cannot be unpacked into {op.integer('num')} tensors."
        raise Impossible("impossible-split", message)
    shape = common.replaced(op[0].dims, axis)
    return [part.viewed(shape) for part in _parts(op[0], axis, [1] * op.output_count)]


def _parts(data: Tensor, axis: int, lengths: list[Size]) -> list[Tensor]:
    if data.values is None or not all(isinstance(length, int) for length in lengths):
        return [data.shaped(common.replaced(data.dims, axis, length)) for length in lengths]
    parts = []
    start: Size = 0
    for length in lengths:
        parts.append(elements.sliced(data, {axis: (start, start + length, 1)}))
        start += length
    return parts


@rule("Split")
def _split(op: Op) -> Result:
    data, count = op[1], op.integer("num_split")
    if not isinstance(op[0].size(), int):
        return [data.shaped(unknown_dims(data.rank))] * op.output_count
    axis = common.axis_of(number(op[0]), data.rank)
    if differ(data.dims[axis] % count, 0) and isinstance(data.dims[axis], int):
        message = f"Axis {axis} of {text(data.dims)} cannot be split into {count} equal parts."
        raise Impossible("impossible-split", message)
    return _parts(data, axis, [data.dims[axis] // count] * op.output_count)


@rule("SplitV")
def _split_unevenly(op: Op) -> Result:
    data = op[0]
    if not isinstance(op[2].size(), int):
        return [data.shaped(unknown_dims(data.rank))] * op.output_count
    axis = common.axis_of(number(op[2]), data.rank)
    lengths = op[1].sizes() if op[1].values else (UNKNOWN,) * op.output_count
    rest = data.dims[axis] - total(length for length in lengths if length != -1)
    if isinstance(rest, int) and (rest < 0 if -1 in lengths else rest != 0):
        message = f"Axis {axis} of {text(data.dims)} cannot be split into {text(lengths)}."
        raise Impossible("impossible-split", message)
    return _parts(data, axis, [rest if length == -1 else length for length in lengths])


@rule("Tile")
def _tile(op: Op) -> Result:
    repeats = op[1].sizes() if op[1].values or op[0].shape is None else unknown_dims(op[0].rank)
    shape = unknown_dims(len(repeats)) if op[0].shape is None else op[0].shape
    tiled = tuple(size * times for size, times in zip(shape, repeats, strict=True))
    if op[0].values and len(shape) == 1 and (count := small_count(tiled)):
        return vector((op[0].values * count)[:count], op[0].dtype)
    return op[0].shaped(tiled)


@rule("BroadcastTo")
def _broadcast_to(op: Op) -> Result:
    target = op[1].sizes()
    if op[0].shape is not None:
        common.broadcast(op[0].shape, target)
    if op[0].values and small_count(target):
        return Tensor(op[0].dtype, target, elements.spread(op[0], target))
    return op[0].shaped(target)


@rule("BroadcastArgs")
def _broadcast_args(op: Op) -> Result:
    if small_count(op[0].shape) is None or small_count(op[1].shape) is None:
        return op[0].shaped((UNKNOWN,))
    return vector(common.broadcast(op[0].sizes(), op[1].sizes()), op[0].dtype)


@rule("Pad PadV2 MirrorPad MirrorPadGrad")
def _pad(op: Op) -> Result:
    data = op[0]
    pads = op[1].sizes() if op[1].values or data.shape is None else (UNKNOWN,) * (2 * data.rank)
    shape = unknown_dims(len(pads) // 2) if data.shape is None else data.shape
    sign = -1 if op.type == "MirrorPadGrad" else 1
    sides = zip(shape, pads[::2], pads[1::2], strict=True)
    padded = tuple(size + sign * (before + after) for size, before, after in sides)
    if op.type == "Pad" and data.values and len(padded) == 1 and small_count(padded):
        before, after = op[1].ints()
        return vector((0,) * before + data.values + (0,) * after, data.dtype)
    return data.shaped(padded)


@rule("Bitcast")
def _bitcast(op: Op) -> Result:
    given, made = _bits(op[0].dtype), _bits(op.declared[0].dtype)
    shape = op[0].dims
    return Tensor(None, shape if given == made else (*shape, given // made) if given > made else shape[:-1])


def _bits(dtype: str | None) -> int:
    width = re.search(r"\d+", "8" if dtype == "bool" else dtype or "")
    if width is None or int(width[0]) < 8:
        raise Unknown
    return int(width[0])


@rule("Diag")
def _diagonal(op: Op) -> Result:
    return op[0].shaped(op[0].dims * 2)


@rule("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3")
def _diagonal_part(op: Op) -> Result:
    *batch, rows, columns = op[0].dims
    offset = number(op[1]) if op.has(1) else 0
    return op[0].shaped((*batch, minimum(rows + min(offset, 0), columns - max(offset, 0))))


@rule("MatrixDiag MatrixDiagV2 MatrixDiagV3")
def _matrix_diagonal(op: Op) -> Result:
    if op.type != "MatrixDiag" and [op[slot].size() for slot in (1, 2, 3)] != [0, -1, -1]:
        raise Unknown
    return op[0].shaped((*op[0].dims, op[0].dims[-1]))
