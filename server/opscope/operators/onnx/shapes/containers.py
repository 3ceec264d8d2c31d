"""Sequences and optional values."""

from collections.abc import Sequence
from functools import reduce

from opscope.operators.onnx.dtypes import DTYPES
from opscope.operators.onnx.shapes.layout import parts
from opscope.operators.onnx.shapes.registry import RULES, gives
from opscope.operators.shapes import UNKNOWN, Op, Shape, Size, Tensor, Unknown, common
from opscope.operators.shapes.tensors import MAX_VALUES, either, scalar

gives(
    """SequenceEmpty SequenceConstruct SequenceInsert SequenceErase SplitToSequence Optional
    OptionalGetElement""",
    None,
)


def sequence(items: Sequence[Tensor]) -> Tensor:
    shared = reduce(either, items)
    return Tensor(shared.dtype, shared.shape, container="sequence", items=tuple(items))


def sequence_of(member: Tensor) -> Tensor:
    return Tensor(member.dtype, member.shape, container="sequence")


def length_of(container: Tensor) -> Size:
    return UNKNOWN if container.items is None else len(container.items)


@RULES("SequenceEmpty")
def _empty(op: Op) -> Tensor:
    return Tensor(DTYPES.get(op.integer("dtype", 1)), container="sequence", items=())


@RULES("SequenceConstruct")
def _construct(op: Op) -> Tensor:
    return sequence(op.operands)


@RULES("SequenceInsert")
def _insert(op: Op) -> Tensor:
    items = op[0].items
    at = op[2].size() if op.has(2) else length_of(op[0])
    if items is not None and isinstance(at, int):
        return sequence([*items[:at], op[1], *items[at:]])
    return sequence_of(op[1] if items == () else either(op[0].like(op[1].dtype), op[1]))


@RULES("SequenceErase")
def _erase(op: Op) -> Tensor:
    items, at = list(op[0].items or ()), op[1].size() if op.has(1) else -1
    if len(items) < 2 or not isinstance(at, int):
        return sequence_of(op[0])
    del items[at]
    return sequence(items)


@RULES("SequenceAt")
def _at(op: Op) -> Tensor:
    at = op[1].size()
    return op[0].items[at] if op[0].items and isinstance(at, int) else op[0].like()


@RULES("SequenceLength")
def _length(op: Op) -> Tensor:
    return scalar(length_of(op[0]))


@RULES("SplitToSequence")
def _split(op: Op) -> Tensor:
    data = op[0]
    if data.shape is None:
        return sequence_of(data)
    axis = common.axis_of(op.integer("axis", 0), data.rank)
    size, step = data.dims[axis], op[1].size() if op.has(1) else 1
    if op.has(1) and op[1].shape != ():
        if op[1].values and op[1].shape:
            return sequence(parts(data, axis, op[1].sizes()))
        step = UNKNOWN
    squeezed = not op.has(1) and not op.integer("keepdims", 1)
    if isinstance(size, int) and isinstance(step, int) and 0 < size <= step * MAX_VALUES:
        items = parts(data, axis, tuple(min(step, size - start) for start in range(0, size, step)))
        return sequence(
            [item.viewed(common.replaced(item.dims, axis)) for item in items] if squeezed else items
        )
    kept: Shape = () if squeezed else (step if size % step == 0 else UNKNOWN,)
    return sequence_of(data.shaped(common.replaced(data.dims, axis, *kept)))


@RULES("ConcatFromSequence")
def _concat(op: Op) -> Tensor:
    axis, items = op.integer("axis"), op[0].items
    if op.integer("new_axis", 0):
        return op[0].shaped(common.replaced(common.unsqueeze(op[0].dims, [axis]), axis, length_of(op[0])))
    if items:
        return op[0].shaped(common.concat([item.shape for item in items], axis))
    return op[0].shaped(common.replaced(op[0].dims, axis, UNKNOWN))


@RULES("Optional")
def _optional(op: Op) -> Tensor:
    if not op.has(0):
        raise Unknown
    return Tensor(op[0].dtype, op[0].shape, container=f"optional {op[0].container or ''}".strip())


@RULES("OptionalGetElement")
def _get_element(op: Op) -> Tensor:
    inner = (op[0].container or "").removeprefix("optional").strip()
    if "<" in inner:
        raise Unknown
    return Tensor(op[0].dtype, op[0].shape, container=inner or None)


@RULES("OptionalHasElement")
def _has_element(op: Op) -> Tensor:
    return Tensor("bool", ())
