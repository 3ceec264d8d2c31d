"""How often called graphs run, and whose parameters theirs are."""

import re
from collections.abc import Callable, Iterator

from opscope import formats
from opscope.analysis.costs.cost import Cost, magnitude
from opscope.analysis.shapes import Frame, Shapes, Size, is_known
from opscope.ir import Model

BRANCH = re.compile("then|else|branch|case")
_MOST = 2**31  # each level of functions can double the count


def runs(
    model: Model,
    shapes: Shapes,
    frame: Frame,
    index: int,
    cost_of: Callable[[Frame], Cost],
    unfollowed: "Unfollowed",
) -> tuple[list[tuple[Frame, Size]], int]:
    """The calls of an operator that count, each with how often, and the operators that they leave uncounted.

    Of branches that may be taken the costliest counts, and a loop of unknown length counts one round.
    """
    counted: list[tuple[Frame, Size]] = []
    choices: list[Frame] = []
    is_complete = True
    unseen = 0
    for position, call in enumerate(model.nodes[index].calls):
        visit = frame.visits.get((index, position))
        if visit is None:  # recursion, or past a limit
            unseen += max(unfollowed.operators(call.graph), 1)
        elif is_known(times := shapes.in_symbols(visit.times)):
            counted += [(visit.frame, times)] if times != 0 else []
        elif BRANCH.match(call.role):
            choices.append(visit.frame)
        else:
            counted.append((visit.frame, 1))
            is_complete &= cost_of(visit.frame).macs == 0
    if choices:
        costliest = max(choices, key=lambda choice: _weight(cost_of(choice)))
        counted.append((costliest, 1))
        is_complete &= not any(cost_of(other).uncounted for other in choices if other is not costliest)
    return counted, max(unseen, int(not is_complete))


class Unfollowed:
    """How many multiplying operators lie behind a call that shape inference did not follow."""

    def __init__(self, model: Model, is_needed: bytearray) -> None:
        self._model = model
        self._is_needed = is_needed
        self._counts: dict[int, int] = {}

    def operators(self, start: int) -> int:
        model, counts = self._model, self._counts
        operators = formats.named(model.format).operators
        stack = [(start, False)]
        while stack:
            graph, has_callees = stack.pop()
            if graph in counts and not has_callees:
                continue
            nodes = [model.nodes[index] for index in model.graphs[graph].nodes if self._is_needed[index]]
            callees = [call.graph for node in nodes for call in node.calls]
            if has_callees:
                own = sum(
                    not node.calls and operators(node.domain).macs_rule(node.op) is not None for node in nodes
                )
                counts[graph] = min(own + sum(counts[callee] for callee in callees), _MOST)
            else:
                counts[graph] = 0  # until it is done, which ends a recursion
                stack += [(graph, True), *((callee, False) for callee in callees)]
        return counts[start]


def _weight(cost: Cost) -> tuple[int, int, int]:
    return magnitude(cost.macs), cost.uncounted, magnitude(cost.activation_bytes)


def callees_first(start: Frame, is_done: Callable[[Frame], bool]) -> Iterator[Frame]:
    """`start` and the frames below it. Each must be done by the time that the next is asked for."""
    stack = [start]
    while stack:
        frame = stack[-1]
        if is_done(frame):
            stack.pop()
        elif waiting := [visit.frame for visit in frame.visits.values() if not is_done(visit.frame)]:
            stack += waiting
        else:
            yield stack.pop()


def first_callers(model: Model) -> dict[int, int]:
    """For each called graph, the one operator that its weights count at. Callers come before callees."""
    callers: dict[int, int] = {}
    seen: set[int] = set()
    for root in sorted(range(len(model.graphs)), key=lambda graph: graph != model.main):
        graphs = [] if root in seen else [root]
        seen.add(root)
        for graph in graphs:
            for index in model.graphs[graph].nodes:
                for call in model.nodes[index].calls:
                    if call.graph not in seen:
                        seen.add(call.graph)
                        graphs.append(call.graph)
                        callers[call.graph] = index
    return callers
