"""Branches and loops, in the form that operator sets share."""

from collections.abc import Callable, Sequence
from functools import reduce

from opscope.opsets.shapes.rules import Op
from opscope.opsets.shapes.sizes import UNKNOWN
from opscope.opsets.shapes.tensors import NOTHING, Tensor, either

_MAX_ROUNDS = 5


def branch(op: Op, taken: int | None, inputs: Sequence[Tensor | None] = ()) -> list[Tensor]:
    """The outputs of an operator that runs one of its calls: number `taken`, or any if that is None."""
    results = [
        op.call(number, inputs, UNKNOWN if taken is None else int(number == taken))
        for number in range(len(op.calls))
    ]
    if taken is not None:
        return results[taken]
    return [reduce(either, choices) for choices in zip(*results, strict=True)]


def settle(carried: Sequence[Tensor], step: Callable[[list[Tensor]], Sequence[Tensor]]) -> list[Tensor]:
    """What holds of a loop's carried values in every round. The last `step` was given just that."""
    state = list(carried)
    for _ in range(_MAX_ROUNDS):
        wider = [either(before, after) for before, after in zip(state, step(state), strict=True)]
        if wider == state:
            return state
        state = wider
    state = [NOTHING] * len(state)
    step(state)
    return state
