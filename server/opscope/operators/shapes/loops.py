"""Branches and loops, in the form that operator sets share."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import count

from opscope.operators.shapes.rules import Op
from opscope.operators.shapes.sizes import UNKNOWN, Size, maximum, minimum, symbol
from opscope.operators.shapes.tensors import NOTHING, Tensor, either, scalar

_MAX_ROUNDS = 5
_MAX_TRIPS_BITS = 24

Step = Callable[[list[Tensor]], Sequence[Tensor]]


def branch(op: Op, taken: int | None, inputs: Sequence[Tensor | None] = ()) -> list[Tensor]:
    """The outputs of an operator that runs one of its calls: number `taken`, or any if that is None."""
    results = [
        op.call(number, inputs, UNKNOWN if taken is None else int(number == taken))
        for number in range(len(op.calls))
    ]
    if taken is not None:
        return results[taken]
    return [reduce(either, choices) for choices in zip(*results, strict=True)]


def settle(carried: Sequence[Tensor], step: Step) -> list[Tensor]:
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


def rounds(
    start: Sequence[Tensor], state: Sequence[Tensor], condition: Callable[[list[Tensor]], Size], step: Step
) -> Size:
    """How often a loop runs, if its condition depends only on counters that go up by one.

    `state` is what holds of the carried values in every round.
    """
    written = repr(state)
    # An outer loop may be trying a round of its own.
    any_round = symbol(next(name for n in count() if (name := f"round{n}_") not in written)) - 1
    counters = {
        at: first.size()
        for at, (first, settled) in enumerate(zip(start, state, strict=True))
        if first.dtype in ("int32", "int64") and first.shape == () and first.values and not settled.values
    }

    def in_round(number: Size) -> list[Tensor]:
        return [
            scalar(counters[at] + number, each.dtype) if at in counters else each
            for at, each in enumerate(state)
        ]

    def goes_on(number: Size) -> Size:
        return condition(in_round(number))

    while counters:
        after = step(in_round(any_round))
        counting = {at: first for at, first in counters.items() if after[at].size() == first + any_round + 1}
        if counting == counters:
            break
        counters = counting
    if goes_on(0) == 0:
        return 0
    if not counters:
        return UNKNOWN
    # The limit is a carried value, or else a constant inside the condition, which bisection finds.
    limits = [each.size() for each in state if each.dtype in ("int32", "int64") and each.values]
    guesses = [limit - first for limit in limits if limit is not UNKNOWN for first in counters.values()]

    def is_right(trips: Size) -> bool:
        return goes_on(trips) == 0 and goes_on(minimum(any_round, trips - 1)) == 1

    for guess in dict.fromkeys(guesses):
        if is_right(guess):
            return maximum(guess, 0)
    if goes_on(0) != 1 or goes_on(2**_MAX_TRIPS_BITS) != 0:
        return UNKNOWN
    last = 0
    for bit in reversed(range(_MAX_TRIPS_BITS)):
        last += 2**bit if goes_on(last + 2**bit) == 1 else 0
    return last + 1 if is_right(last + 1) else UNKNOWN


def rounds_by_body(op: Op, start: list[Tensor], state: list[Tensor]) -> Size:
    """Of a loop whose body says whether another round follows. Its operands are those of ONNX's Loop."""
    if start[0].size() != 1:
        return 0 if start[0].size() == 0 else UNKNOWN

    def run(carried: list[Tensor]) -> list[Tensor]:
        return op.call("body", [carried[0], scalar(1, "bool"), *carried[1:]], UNKNOWN)

    def step(carried: list[Tensor]) -> list[Tensor]:
        return [scalar(carried[0].size() + 1, "int64"), *run(carried)[1 : len(carried)]]

    first, settled = [scalar(0, "int64"), *start[1:]], [Tensor("int64", ()), *state[1:]]
    trips = rounds(first, settled, lambda carried: run(carried)[0].size(), step) + 1
    return minimum(trips, maximum(op[0].size(), 0)) if op.has(0) else trips
