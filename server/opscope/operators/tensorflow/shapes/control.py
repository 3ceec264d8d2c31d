"""Calls, branches and loops: those of version 2, which have functions, and those of version 1."""

from collections.abc import Sequence
from functools import reduce

from msgspec.structs import replace

from opscope.operators.shapes import NOTHING, UNKNOWN, Op, Result, Size, Tensor, loops
from opscope.operators.tensorflow.shapes import handles
from opscope.operators.tensorflow.shapes.registry import fixed, listed_shapes, rule

_MAX_ROUNDS = 6

fixed("LoopCond", (), dtypes="bool")  # without its value, which is that of one round


@rule("Enter RefEnter Exit RefExit NextIteration RefNextIteration")
def _forward(op: Op) -> Result:
    return op[0]


@rule("Switch RefSwitch")
def _switch(op: Op) -> Result:
    taken = op[1].size()
    return [handles.dead(op[0]) if taken == 1 - port else op[0] for port in range(2)]


@rule("_SwitchN")
def _switch_many(op: Op) -> Result:
    return [op[0]] * op.output_count


@rule("Merge RefMerge")
def _merge(op: Op) -> Result:
    """In a loop, the engine leaves out the operand from the round before until it has one."""
    alive = [operand for operand in op.operands if not handles.is_dead(operand)]
    merged = reduce(handles.joined, alive or op.operands)
    return [merged, Tensor("int32", ())] if alive else [handles.dead(merged), Tensor("int32", ())]


def _arguments(op: Op, first: int, attribute: str) -> list[Tensor]:
    operands, dtypes = [op[slot] for slot in range(first, len(op.inputs))], op.attributes.get(attribute)
    if not isinstance(dtypes, list) or len(dtypes) != len(operands):
        return operands
    return list(map(handles.passed_as, operands, dtypes))


def _call(op: Op, which: str | int, arguments: Sequence[Tensor], times: Size) -> list[Tensor]:
    return list(map(handles.plain, op.call(which, arguments, times)))


def _as_promised(op: Op, results: Sequence[Tensor]) -> list[Tensor]:
    return [
        result if result.values is not None else replace(result, shape=handles.refined(result.shape, shape))
        for result, shape in zip(results, listed_shapes(op, "output_shapes"), strict=False)
    ]


@rule("PartitionedCall StatefulPartitionedCall TPUPartitionedCall")
def _function(op: Op) -> Result:
    return _call(op, "function", _arguments(op, 0, "Tin"), 1)


def _branches(op: Op, taken: str | None) -> Result:
    arguments = _arguments(op, 1, "Tin")
    results = {
        call.role: _call(op, number, arguments, UNKNOWN if taken is None else int(call.role == taken))
        for number, call in enumerate(op.calls)
    }
    possible = results.values() if taken is None else [results[taken]]
    return _as_promised(op, [reduce(handles.joined, each) for each in zip(*possible, strict=True)])


@rule("If StatelessIf")
def _if(op: Op) -> Result:
    condition = op[0].size()
    if op[0].shape != () or not isinstance(condition, int):
        return _branches(op, None)
    return _branches(op, "then_branch" if condition else "else_branch")


@rule("Case StatelessCase")
def _case(op: Op) -> Result:
    index = op[0].size()
    if not isinstance(index, int):
        return _branches(op, None)
    return _branches(op, op.calls[index if 0 <= index < len(op.calls) else -1].role)


@rule("While StatelessWhile")
def _while(op: Op) -> Result:
    start = _as_promised(op, _arguments(op, 0, "T"))
    state = _settled(op, start)
    trips = loops.rounds(
        start,
        state,
        lambda carried: _call(op, "cond", carried, UNKNOWN)[0].size(),
        lambda carried: _call(op, "body", carried, UNKNOWN),
    )
    _call(op, "cond", state, trips + 1)
    _call(op, "body", state, trips)
    return state


def _settled(op: Op, state: list[Tensor]) -> list[Tensor]:
    """What holds of the carried values in every round."""
    for _ in range(_MAX_ROUNDS):
        pairs = zip(state, _call(op, "body", state, UNKNOWN), strict=True)
        wider = _as_promised(op, [handles.joined(before, after) for before, after in pairs])
        if wider == state:
            return state
        state = wider
    return _as_promised(op, [NOTHING] * len(state))
