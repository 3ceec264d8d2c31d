"""A script's branches and loops, which have the operands and results of ONNX's."""

from opscope.operators.aten.shapes import arguments as given
from opscope.operators.aten.shapes.arguments import BY_NAME
from opscope.operators.shapes import UNKNOWN, Op, Result, Size, Tensor, loops
from opscope.operators.shapes.sizes import at_least, is_known, maximum
from opscope.operators.shapes.tensors import scalar

_MOST_FOLLOWED = 16  # rounds, one by one


@BY_NAME("prim::If")
def _if(op: Op) -> Result:
    condition = op[0].size()
    return loops.branch(op, int(not condition) if isinstance(condition, int) else None)


@BY_NAME("prim::Loop")
def _loop(op: Op) -> Result:
    def run(number: Size, carried: list[Tensor], times: Size = UNKNOWN) -> list[Tensor]:
        return op.call("body", [scalar(number), *carried], times)

    start = [op[1] if op.has(1) else scalar(1, "bool"), *(op[slot] for slot in range(2, len(op.inputs)))]
    state = loops.settle(start, lambda carried: run(UNKNOWN, carried))
    is_counted = op.has(0) and state[0].size() == 1
    trips = maximum(op[0].size(), 0) if is_counted else loops.rounds_by_body(op, start, state)
    ends = None
    if isinstance(trips, int) and trips <= _MOST_FOLLOWED and not all(map(_is_complete, state)):
        ends = start  # a list grows, or a tensor does
        for number in range(trips):
            ends = run(number, ends)
    elif isinstance(trips, int) and any(each.container for each in state):
        emptied = [given.sequence([]) if each.container == "sequence" else each for each in state]
        ends = [_grown(*each, trips) for each in zip(start, state, run(UNKNOWN, emptied), strict=True)]
    last = run(UNKNOWN, state, trips)
    return (ends or (last if at_least(trips, 1) else state))[1:]


def _is_complete(tensor: Tensor) -> bool:
    is_sized = tensor.shape is not None and all(map(is_known, tensor.shape))
    return is_sized and not tensor.container and (tensor.dtype != "int64" or tensor.values is not None)


def _grown(first: Tensor, settled: Tensor, after_one: Tensor, trips: int) -> Tensor:
    """A list that is appended to, given what one round makes of an empty one."""
    if first.items is None or not after_one.items:
        return settled
    length = len(first.items) + trips * len(after_one.items)
    return Tensor(settled.dtype, settled.shape, None, settled.container, None, (length, length))
