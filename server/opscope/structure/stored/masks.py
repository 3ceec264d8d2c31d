"""Attention masks, which a file stores like weights, and which only their use gives away."""

from collections import defaultdict
from collections.abc import Iterator

from opscope.ir import Value
from opscope.structure.dependence import Dependence, Depends
from opscope.structure.effects import Effects
from opscope.structure.flow import Flow

_BETWEEN = frozenset({"layout", "quantization", "dropout", "arithmetic", "activation"})
_MAX_STEPS = 24  # back from one softmax, which keeps the search in proportion to the model

Calls = tuple[int, ...]  # the operators by which a function was entered, outermost first


class _UnknownCallerError(Exception):
    """The way back leaves a function, and where it leads depends on the call."""

    def __init__(self, callers: list[int]) -> None:
        self.callers = callers


class Masks:
    def __init__(self, flow: Flow, effects: Effects, dependence: Dependence) -> None:
        self._flow = flow
        self._nodes = flow.model.nodes
        self._effects = effects
        self._meanings = effects.meanings
        self._dependence = dependence
        self._callers: dict[int, list[int]] = defaultdict(list)
        self._results: dict[int, list[int]] = defaultdict(list)
        for index, node in enumerate(self._nodes if len(flow.model.graphs) > 1 else ()):
            if node.kind == "output":
                self._results[node.graph].append(index)
            elif self._is_call(index):
                self._callers[node.calls[0].graph].append(index)

    def find(self) -> Iterator[int]:
        """What is applied to attention's scores, and is the same for every head. A learned bias is not."""
        seen: set[int] = set()
        waiting = [(value.producer, True, False) for value in self._applied()]
        while waiting:
            index, is_direct, is_selected = waiting.pop()
            if index in seen or not (self._is_static(index) or index in self._dependence.passed):
                continue
            seen.add(index)
            node, meaning = self._nodes[index], self._meanings[index]
            if self._effects.is_stored(index):
                shape = self._flow.constants.shape(node.outputs[0]) or ()
                is_plane = len(shape) == 2 and shape[0] in (1, shape[1])
                if is_selected or is_plane or (len(shape) < 3 and is_direct) or shape[-3:-2] == (1,):
                    yield index
            elif meaning.category not in ("embedding", "linear"):
                is_direct &= not meaning.shape_slots
                is_selected |= self._is_fixed_choice(index)
                passed = (self._nodes[at].inputs[slot] for at, slot in self._dependence.passed.get(index, ()))
                operands = [*self._effects.operands(index), *filter(None, passed)]
                waiting += [(value.producer, is_direct, is_selected) for value in operands]

    def _is_fixed_choice(self, index: int) -> bool:
        """Whether it picks between stored values by a pattern that no input decides."""
        node = self._nodes[index]
        if self._effects.meanings[index].operation != "select" or len(node.inputs) < 3:
            return False
        sources = [value.producer for value in node.inputs if value and value.producer >= 0]
        return all(map(self._is_static, sources)) and not any(map(self._effects.is_scalar, sources[:1]))

    def _applied(self) -> Iterator[Value]:
        searches: list[tuple[int, Calls]] = []
        for index, meaning in enumerate(self._meanings):
            if meaning.category == "softmax":
                searches.append((index, ()))
            if meaning.mask_slots:
                inputs = self._nodes[index].inputs
                masks = (value for slot in meaning.mask_slots for value in inputs[slot : slot + 1])
                yield from (value for value in masks if value and value.producer >= 0)
        most = len(searches) + 4 * len(self._nodes)  # each level of functions can double their number
        for softmax, calls in searches:
            try:
                yield from self._applied_to_scores(softmax, calls)
            except _UnknownCallerError as error:
                if len(calls) >= _MAX_STEPS:
                    continue
                searches += [(softmax, (caller, *calls)) for caller in error.callers[: most - len(searches)]]

    def _applied_to_scores(self, softmax: int, calls: Calls) -> list[Value]:
        """The operands that join in between a product of two computed tensors and its softmax."""
        applied: list[Value] = []
        has_scores = False
        between = [(softmax, calls)]
        for index, inside in between:
            meaning = self._meanings[index]
            if index != softmax and meaning.category != "linear" and meaning.category not in _BETWEEN:
                continue
            operands = [self._origin(value, inside) for value in self._effects.operands(index, _MAX_STEPS)]
            if meaning.category == "linear":
                has_scores |= sum(not self._is_static(value.producer) for value, _ in operands) > 1
                continue
            for value, around in operands:
                if self._is_static(value.producer):
                    # A joined column, such as a sink, is a score of its own.
                    applied += [] if meaning.concatenates else [value]
                elif len(between) < _MAX_STEPS and (value.producer, around) not in between:
                    between.append((value.producer, around))
        return applied if has_scores else []

    def _origin(self, value: Value, calls: Calls) -> tuple[Value, Calls]:
        """The same tensor where it is made, which may be inside a function or outside this one."""
        for _ in range(_MAX_STEPS):
            index = value.producer
            node = self._nodes[index]
            if node.kind == "input" and node.graph in self._callers:
                if not calls:
                    raise _UnknownCallerError(self._callers[node.graph])
                found, around = self._nodes[calls[-1]].inputs[node.ordinal : node.ordinal + 1], calls[:-1]
            elif self._is_static(index):
                break
            elif self._is_call(index) and value.port < len(self._results[node.calls[0].graph]):
                found = self._nodes[self._results[node.calls[0].graph][value.port]].inputs
                around = (*calls, index)
            else:
                break
            if not found or found[0] is None or found[0].producer < 0:
                break
            value, calls = found[0], around
        return value, calls

    def _is_call(self, index: int) -> bool:
        """Whether it runs one graph, which takes its operands and gives its results, each in its place."""
        calls = self._nodes[index].calls
        is_function = len(calls) == 1 and self._flow.model.graphs[calls[0].graph].is_function
        return is_function and calls[0].first_operand == calls[0].first_result == 0

    def _is_static(self, index: int) -> bool:
        return self._dependence.on[index] != Depends.DATA
