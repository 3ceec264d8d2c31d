"""Parameters, bytes and multiply-accumulates of every node. docs/reference/costs.md has the definitions."""

from collections import Counter, defaultdict
from functools import cached_property, lru_cache
from typing import NamedTuple

from opscope import formats
from opscope.analysis.costs import calls
from opscope.analysis.costs.cost import FREE, Cost, formula, magnitude, number, total
from opscope.analysis.costs.operators import Operators
from opscope.analysis.costs.weights import weight_costs
from opscope.analysis.shapes import Frame, Shapes, Size, is_known
from opscope.operators.costs import Site, UncountableError
from opscope.structure import Structure
from opscope.structure.flow import Flow

__all__ = ["FREE", "Cost", "Costs", "OperatorType", "formula", "magnitude", "number", "total"]

_UNSEEN = Cost(uncounted=1, unsized=1)


class OperatorType(NamedTuple):
    op: str
    uses: int  # in the file, whatever the number of calls
    cost: Cost


class _Counted(NamedTuple):
    """One frame's costs by node. Only operators do work."""

    own: dict[int, Cost]  # MACs and activations only
    whole: dict[int, Cost]  # with weights, and with the graphs that it calls
    runs: list[tuple[Frame, Size]]
    total: Cost


class Costs:
    def __init__(self, flow: Flow, structure: Structure, shapes: Shapes, unknown: set[int]) -> None:
        self._model = model = flow.model
        self._shapes = shapes
        self._operators = Operators(flow, structure.stored, shapes, unknown)
        self._is_run = structure.stored.runs
        self._unfollowed = calls.Unfollowed(model, self._is_run)
        self._own_weights = weight_costs(structure.stored)
        self._weights = self._with_called_weights()
        self._counted: dict[Frame, _Counted] = {}
        weights = total(self._own_weights.values())
        work = self._count(shapes.main).total if model.graphs else FREE
        # Of one run of the main graph, with the weights of all graphs.
        self.totals = work.with_stored(weights)

    def of(self, node: int, frame: Frame | None = None) -> Cost:
        """With all that the node calls. Without a frame, in the first call of the node's graph."""
        frame = frame or self._shapes.first_frame(self._model.nodes[node].graph)
        return self._count(frame).whole.get(node, FREE)

    def uncounted(self) -> list[int]:
        """The main graph's operators whose MACs are missing from the totals."""
        if not self.totals.uncounted:
            return []
        return [index for index, cost in self._count(self._shapes.main).whole.items() if cost.uncounted]

    @cached_property
    def active_params(self) -> int | None:
        """All parameters but those of the experts that a token does not visit. None without experts."""
        model, shapes, idle = self._model, self._shapes, list[int]()
        operators = formats.named(model.format).operators
        for index, cost in self._own_weights.items():
            node = model.nodes[index]
            site = Site(node, lambda value: shapes.of(value).tensor.shape)
            try:
                visited, count = operators(node.domain).experts(site) or (0, 0)
            except (UncountableError, IndexError):
                return None
            if 0 < visited <= count:
                idle.append(cost.params * (count - visited) // count)
        return self.totals.params - sum(idle) if idle else None

    @cached_property
    def by_type(self) -> list[OperatorType]:
        """Costliest first. An operator that calls a graph is listed without it, so these sum to `totals`.

        That leaves out the stored tensors that no operator computes with.
        """
        nodes = self._model.nodes
        parts: dict[str, list[Cost]] = defaultdict(list)
        for index, cost in self._own_weights.items():
            parts[nodes[index].op].append(cost)
        for frame, (times, visits) in self._frame_runs().items():
            for index, cost in self._counted[frame].own.items():
                parts[nodes[index].op].append(
                    cost if times == visits == 1 else _repeated(cost, times, visits)
                )
        uses = Counter(node.op for node in nodes if node.kind == "op")
        types = [OperatorType(op, count, total(parts[op])) for op, count in uses.items()]
        return sorted(types, key=lambda type: (-magnitude(type.cost.macs), -type.cost.params, -type.uses))

    def _frame_runs(self) -> dict[Frame, tuple[Size, int]]:
        """How often each frame runs, and by how many chains of calls."""
        runs: dict[Frame, tuple[Size, int]] = {self._shapes.main: (1, 1)} if self._model.graphs else {}
        for frame in reversed(self._counted):  # callers first
            if frame in runs:
                times, visits = runs[frame]
                for inner, rounds in self._counted[frame].runs:
                    before = runs.get(inner, (0, 0))
                    runs[inner] = before[0] + times * rounds, before[1] + visits
        return runs

    def _with_called_weights(self) -> dict[int, Cost]:
        weights = dict(self._own_weights)
        callers = calls.first_callers(self._model) if len(self._model.graphs) > 1 else {}
        for graph, caller in reversed(callers.items()):
            inner = [weights[index] for index in self._model.graphs[graph].nodes if index in weights]
            weights[caller] = total([weights.get(caller, FREE), *inner])
        return weights

    def _count(self, start: Frame) -> _Counted:
        if start not in self._counted:
            for frame in calls.callees_first(start, self._counted.__contains__):
                self._counted[frame] = self._count_frame(frame)
        return self._counted[start]

    def _rounds(self, frame: Frame) -> dict[int, Size]:
        in_symbols = self._shapes.in_symbols
        return (
            formats.named(self._model.format)
            .operators()
            .rounds_in_cycles(self._model, frame.graph, lambda v: in_symbols(frame.of(v).tensor.size()))
        )

    def _count_frame(self, frame: Frame) -> _Counted:
        model, operators = self._model, self._operators
        own: dict[int, Cost] = {}
        called: dict[int, list[tuple[Frame, Size]]] = {}
        indices, is_run = model.graphs[frame.graph].nodes, self._is_run
        for index in [index for index in indices if is_run[index] and model.nodes[index].kind == "op"]:
            own[index] = operators.work(frame, index)
            if model.nodes[index].calls:
                called[index], uncounted = calls.runs(
                    model,
                    self._shapes,
                    frame,
                    index,
                    lambda inner: self._counted[inner].total,
                    self._unfollowed,
                )
                own[index] = own[index]._replace(uncounted=uncounted)
        for index, times in self._rounds(frame).items():
            if index in own and is_known(times):
                own[index] = _repeated(own[index], times, 1)
                if index in called:
                    called[index] = [(inner, count * times) for inner, count in called[index]]
            elif index in own:  # one round counts
                parts = [own[index], *(self._counted[inner].total for inner, _ in called.get(index, ()))]
                if any(cost.macs != 0 for cost in parts):
                    own[index] = own[index]._replace(uncounted=1)
        if model.provenance == "names":  # each parameter stands for a layer that cannot be seen
            own = {index: _UNSEEN for index, cost in self._own_weights.items() if cost.params}
        whole = dict(own)
        for index, runs in called.items():
            whole[index] = total([own[index], *(_repeated(self._counted[f].total, n, 1) for f, n in runs)])
        for index in indices:
            if weights := self._weights.get(index):
                whole[index] = _with_weights(whole.get(index, FREE), weights)
        return _Counted(own, whole, [run for runs in called.values() for run in runs], total(whole.values()))


@lru_cache(maxsize=1024)
def _with_weights(work: Cost, weights: Cost) -> Cost:
    return work.with_stored(weights)


def _repeated(cost: Cost, times: Size, visits: int) -> Cost:
    """Work alone: weights are the same in every call."""
    macs, written = cost.macs * times, cost.activation_bytes * times
    return Cost(0, 0, macs, written, cost.uncounted * visits, cost.unsized * visits)
