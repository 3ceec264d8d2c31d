"""Slices, gathers, scatters and searches."""

from opscope.operators.shapes import UNKNOWN, Op, Result, Size, Tensor, Unknown, common, elements
from opscope.operators.shapes.sizes import minimum
from opscope.operators.shapes.tensors import Element, small_count, unknown_dims, vector
from opscope.operators.tensorflow.shapes import handles
from opscope.operators.tensorflow.shapes.registry import fixed, like, number, rule

like(
    """TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate
    TensorStridedSliceUpdate InplaceUpdate InplaceAdd InplaceSub""",
    0,
)
like("InTopK InTopKV2", 1, dtypes="bool")
fixed("NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 Bincount", (UNKNOWN,))


@rule("Slice")
def _slice(op: Op) -> Result:
    data = op[0]
    rank = len(op[2].sizes() if data.shape is None else data.shape)
    starts, lengths = (op[slot].sizes() if op[slot].values else unknown_dims(rank) for slot in (1, 2))
    shape = tuple(
        data.dim(axis) - start if length == -1 else length
        for axis, (start, length) in enumerate(zip(starts, lengths, strict=True))
    )
    if data.values and all(isinstance(size, int) for size in (*starts, *shape)):
        return elements.sliced(data, {at: (start, start + shape[at], 1) for at, start in enumerate(starts)})
    return data.shaped(shape)


@rule("StridedSlice")
def _strided_slice(op: Op) -> Result:
    data = op[0]
    starts, stops, steps = op[1].sizes(), op[2].sizes(), op[3].sizes()
    open_start, open_stop, ellipsis, new, dropped = (
        op.integer(f"{name}_mask", 0) for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    )
    skipped = data.rank - sum(not (ellipsis | new) >> at & 1 for at in range(len(starts)))
    if skipped < 0:
        raise Unknown
    cuts: dict[int, tuple[Size | None, Size | None, Size]] = {}
    kept: list[int | None] = []  # axes of the operand; None is a new one
    axis = 0
    for at, (start, stop, step) in enumerate(zip(starts, stops, steps, strict=True)):
        bit = 1 << at
        if ellipsis & bit:
            kept += range(axis, axis + skipped)
            axis += skipped
        elif new & bit:
            kept.append(None)
        elif dropped & bit:
            cuts[axis] = start, None if start == -1 else start + 1, 1
            axis += 1
        else:
            cuts[axis] = None if open_start & bit else start, None if open_stop & bit else stop, step
            kept.append(axis)
            axis += 1
    cut = elements.sliced(data, cuts)
    return cut.viewed(1 if at is None else cut.dims[at] for at in [*kept, *range(axis, data.rank)])


@rule("Gather GatherV2 ResourceGather")
def _gather(op: Op) -> Result:
    data, indices = handles.held(op[0]) if op.type == "ResourceGather" else op[0], op[1]
    batch = op.integer("batch_dims", 0)
    batch += indices.rank if batch < 0 else 0
    axis = op[2].size() if op.type == "GatherV2" else batch
    if not isinstance(axis, int):
        return data.shaped(unknown_dims(data.rank + indices.rank - 1 - batch))
    if not batch:
        return elements.gather(data, indices, axis)
    shape = common.replaced(data.dims, axis, *indices.dims[batch:])
    return data.shaped((*map(common.clearest, shape[:batch], indices.dims), *shape[batch:]))


@rule("GatherNd ResourceGatherNd")
def _gather_nd(op: Op) -> Result:
    data, depth = handles.held(op[0]), op[1].dims[-1]
    if not isinstance(depth, int):
        raise Unknown
    return data.shaped((*op[1].dims[:-1], *data.dims[depth:]))


@rule("ScatterNd")
def _scatter_nd(op: Op) -> Result:
    return op[1].shaped(op[2].sizes())


@rule("SparseToDense")
def _sparse_to_dense(op: Op) -> Result:
    return op[2].shaped(op[1].sizes())


@rule("OneHot")
def _one_hot(op: Op) -> Result:
    axis = op.integer("axis", -1)
    return op[2].shaped(common.replaced(common.unsqueeze(op[0].dims, [axis]), axis, op[1].size()))


@rule("Where", "int64")
def _where(op: Op) -> Result:
    return Tensor(None, (UNKNOWN, UNKNOWN if op[0].shape is None else op[0].rank))


@rule("TopK TopKV2")
def _top(op: Op) -> Result:
    shape = (*op[0].dims[:-1], op[1].size() if op.has(1) else op.integer("k"))
    return [op[0].shaped(shape), Tensor("int32", shape)]


@rule("Unique UniqueWithCounts")
def _unique(op: Op) -> Result:
    return [op[0].shaped((UNKNOWN,)), Tensor("int32", (op[0].dim(0),)), Tensor("int32", (UNKNOWN,))]


@rule("ListDiff")
def _list_difference(op: Op) -> Result:
    if not all(
        each.values is not None and all(isinstance(v, int) for v in each.values) for each in op.operands
    ):
        return [op[0].shaped((UNKNOWN,)), Tensor("int32", (UNKNOWN,))]
    kept = {at: item for at, item in enumerate(op[0].ints()) if item not in op[1].ints()}
    return [vector(kept.values(), op[0].dtype), vector(kept, "int32")]


@rule(
    """SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum SparseSegmentMean SparseSegmentSqrtN
    SparseSegmentSum"""
)
def _segments(op: Op) -> Result:
    return op[0].shaped((UNKNOWN, *op[0].dims[1:]))


@rule(
    """SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments SparseSegmentSumWithNumSegments
    SparseSegmentMeanGrad SparseSegmentSqrtNGrad SparseSegmentSumGrad"""
)
def _counted_segments(op: Op) -> Result:
    return op[0].shaped((op[3].size(), *op[0].dims[1:]))


@rule("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum")
def _unsorted_segments(op: Op) -> Result:
    return op[0].shaped((op[2].size(), *op[0].dims[op[1].rank :]))


@rule("DynamicPartition")
def _partition(op: Op) -> Result:
    return [op[0].shaped((UNKNOWN, *op[0].dims[op[1].rank :]))] * op.output_count


@rule("DynamicStitch ParallelDynamicStitch")
def _stitch(op: Op) -> Result:
    """Gradients of reductions build their shapes with it."""
    half = len(op.operands) // 2
    pairs = list(zip(op.operands[:half], op.operands[half:], strict=True))
    rows = [data.dims[at.rank :] for at, data in pairs if at.shape is not None and data.shape is not None]
    if not rows:
        raise Unknown
    if any(at.values is None or not all(isinstance(v, int) for v in at.values) for at, _ in pairs):
        return op[half].shaped((UNKNOWN, *rows[0]))
    count = 1 + max((place for at, _ in pairs for place in at.ints()), default=-1)
    if rows[0] or not small_count((count,)) or op.type != "DynamicStitch":
        return op[half].shaped((count, *rows[0]))
    placed: dict[int, Element] = {}
    for at, data in pairs:
        placed.update(zip(at.ints(), data.values or (UNKNOWN,) * len(at.ints()), strict=True))
    return vector((placed.get(place, UNKNOWN) for place in range(count)), op[half].dtype)


@rule("NonMaxSuppressionV4 NonMaxSuppressionV5")
def _suppression(op: Op) -> Result:
    kept = Tensor(None, (op[2].size() if op.integer("pad_to_max_output_size", 0) else UNKNOWN,))
    return [*[kept] * (1 if op.type.endswith("4") else 2), Tensor(None, ())]


@rule("CombinedNonMaxSuppression")
def _combined_suppression(op: Op) -> Result:
    batch, count = op[0].dim(0), op[3].size()
    if op.integer("pad_per_class", 0):
        count = minimum(count, number(op[2]) * op[1].dim(2))
    return [Tensor(None, shape) for shape in ((batch, count, 4), (batch, count), (batch, count), (batch,))]
