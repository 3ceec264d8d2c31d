"""Tells a graph's inputs from its weights, for formats that list both alike."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from opscope.ir import Node, Value
from opscope.operators import Meaning

_WEIGHT_NAME = re.compile(r"weight|bias|mean|const|param|embed|gamma|beta|scale", re.I)


def feeding_data(
    meaning: Callable[[str], Meaning], operators: Sequence[Node], weights: set[Value], results: list[Value]
) -> set[Value]:
    """The values that no operator makes and that reach a data slot, a result or a dead end.

    `weights` are known not to be inputs. Reshapes and arithmetic do not settle which of their operands
    is data, so the question passes through them: in `Conv(x - mean, W)`, x is the input.
    """
    meanings = {operator: meaning(operator.op) for operator in operators}
    makers = {value: operator for operator in operators for value in operator.outputs}
    computed = _computed(meanings)
    read = {value for operator in operators for value in operator.inputs}
    waiting = results + [value for value in makers if value not in read]
    for operator, known in meanings.items():
        if not (known.trains or _passes_on(known)):
            waiting += _data_operands(operator, known, computed, weights)
    found: set[Value] = set()
    seen: set[Node] = set()
    while waiting:
        value = waiting.pop()
        maker = makers.get(value)
        if value in computed or value in weights or maker in seen:
            continue
        if maker is None:
            found.add(value)
        else:
            seen.add(maker)
            waiting += _likeliest_data(maker, meanings[maker], weights)
    return found


def _passes_on(known: Meaning) -> bool:
    return known.carries_constant or known.role in ("plumbing", "constant") or known.category == "arithmetic"


def _operands(operator: Node, known: Meaning) -> list[tuple[int, Value]]:
    return [
        (slot, value) for slot, value in enumerate(operator.inputs) if value and slot not in known.shape_slots
    ]


def _computed(meanings: dict[Node, Meaning]) -> set[Value]:
    """Everything that comes from an operator that surely works on data."""
    readers = defaultdict(list)
    for operator, known in meanings.items():
        for slot, value in _operands(operator, known):
            if known.forwards is None or slot in known.forwards:
                readers[value].append(operator)
    waiting = [operator for operator, known in meanings.items() if not _passes_on(known)]
    seen = set(waiting)
    while waiting:
        for value in waiting.pop().outputs:
            for reader in readers[value]:
                if reader not in seen:
                    seen.add(reader)
                    waiting.append(reader)
    return {value for operator in seen for value in operator.outputs}


def _data_operands(operator: Node, known: Meaning, computed: set[Value], weights: set[Value]) -> list[Value]:
    operands = _operands(operator, known)
    data = [value for slot, value in operands if slot not in known.weight_slots]
    if 0 not in known.weight_slots:
        return data
    # Either side of a matrix product or a gather may be the constant one.
    if any(value in computed for _, value in operands):
        return []
    return data or [value for _, value in operands if value not in weights][:1]


def _likeliest_data(operator: Node, known: Meaning, weights: set[Value]) -> list[Value]:
    operands = [(slot, value) for slot, value in _operands(operator, known) if value not in weights]
    if known.forwards is not None:
        return [value for slot, value in operands if slot in known.forwards or 0 < len(known.slots) <= slot]
    if 0 not in known.weight_slots:
        return [value for slot, value in operands if slot not in known.weight_slots]
    # Weights are broadcast to the data, so the data is the largest operand.
    most = max((_size(value) for _, value in operands), default=0)
    largest = [value for _, value in operands if _size(value) == most]
    return [value for value in largest if not _WEIGHT_NAME.search(value.name)] or largest[:1]


def _size(value: Value) -> float:
    shape = value.type.shape
    if shape is None:
        return 0
    return math.prod(float(size) if isinstance(size, int) else math.inf for size in shape if size != 0)
