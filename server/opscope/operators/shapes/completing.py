"""Rules shared by the formats that declare every type, and leave only some sizes open.

A rule here may answer UNKNOWN for whatever the file is sure to state, such as a layer's channels.
"""

from opscope.operators.shapes import UNKNOWN, Op, Result, Shape, Size, Tensor, common, loops
from opscope.operators.shapes.tensors import unknown_dims


def same_shape(op: Op) -> Result:
    return Tensor(None, op[0].shape)


def broadcast(op: Op, count: int = 2) -> Result:
    """Of the first `count` operands; any others are settings."""
    return Tensor(None, common.broadcast(*(op[slot].dims for slot in range(count))))


def same_batch(op: Op) -> Result:
    return Tensor(None, (op[0].dim(0), *unknown_dims(op.declared[0].rank - 1)))


def same_but_last(op: Op) -> Result:
    return Tensor(None, (*op[0].dims[:-1], UNKNOWN))


def reshape(op: Op) -> Result:
    """The declared sizes stand in for a target that is not known."""
    target: Shape = op.declared[0].dims
    if op[1].values is not None:
        pairs = zip(op[1].sizes(), target, strict=True)
        target = tuple(said if size in (-1, UNKNOWN) else size for size, said in pairs)
    return op[0].viewed(common.reshape(op[0].shape, target))


def branch(op: Op) -> Result:
    """The first operand chooses, and each branch receives the others."""
    return loops.branch(op, None, op.inputs[1:])


def while_loop(op: Op) -> Result:
    roles = [call.role.partition("_")[0] for call in op.calls]

    def step(carried: list[Tensor], times: Size = UNKNOWN) -> list[Tensor]:
        return op.call(roles.index("body"), carried, times)

    def goes_on(carried: list[Tensor], times: Size = UNKNOWN) -> Size:
        return op.call(roles.index("cond"), carried, times)[0].size()

    state = loops.settle(op.operands, step)
    trips = loops.rounds(op.operands, state, goes_on, step)
    goes_on(state, trips + 1)
    step(state, trips)
    return state
