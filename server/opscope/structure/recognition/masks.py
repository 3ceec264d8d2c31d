"""What the making of a mask says about the attention that applies it."""

from typing import NamedTuple

from opscope.ir import Value
from opscope.structure.recognition.sizes import known, result_sizes
from opscope.structure.recognition.wiring import Wiring
from opscope.structure.sides import Sides

_MOST_NODES = 300
_KEEPS_POSITIONS = frozenset({"reshape", "broadcast", "slice", "gather", "transpose", "add"})
_MASKING = frozenset({"compare", "logic", "select", "triangle"})


class Mask(NamedTuple):
    causal: bool | None = None  # None where a stored or given tensor decides
    window: int = 0
    is_certain: bool = False  # it is a mask, and not only a bias


class Masks:
    def __init__(self, wiring: Wiring, sides: Sides) -> None:
        self._sides = sides
        self._wiring = wiring
        self._known: dict[Value, Mask] = {}

    def of(self, mask: Value) -> Mask:
        wiring = self._wiring
        if mask.producer < 0:
            return Mask()
        # Each layer may turn the shared mask into numbers for itself.
        selects = wiring.op(mask.producer) == "select" and len(wiring.flow.feeders[mask.producer]) == 1
        if selects and not self._is_matrix(mask.producer):
            mask = wiring.nodes[mask.producer].inputs[0] or mask
        if mask not in self._known:
            is_stored = wiring.flow.constants.folded[mask.producer]
            causal, is_certain = (
                (self._is_causal(mask), mask.type.dtype == "bool") if is_stored else self._read(mask.producer)
            )
            window = self._sides.window(mask)
            self._known[mask] = Mask(causal, window or 0, is_certain or window is not None)
        return self._known[mask]._replace(is_certain=True) if selects else self._known[mask]

    def _read(self, last: int) -> tuple[bool | None, bool]:
        wiring = self._wiring
        is_causal = is_open = is_certain = False
        found, seen = [last], {last}
        for node in found:
            operation, inputs = wiring.op(node), wiring.inputs[node]
            is_certain = is_certain or operation in _MASKING or wiring.is_input(node)
            if len(found) > _MOST_NODES:
                return None, is_certain
            is_learned = wiring.is_layer(node) and node not in wiring.static
            if wiring.is_input(node):
                is_open = is_open or len(result_sizes(wiring, node)) != 2
            elif is_learned or self._is_matrix(node):
                is_open = True
            if operation in ("compare", "subtract") and len(inputs) == 2:
                places = [self._is_position(source) for source in inputs]
                is_causal = is_causal or (operation == "compare" and all(places))
                is_open = is_open or any(places)
            is_causal = (
                is_causal or operation == "triangle" or any(map(self._is_causal, wiring.constants(node)))
            )
            if not is_learned:
                found += [source for source in dict.fromkeys(inputs) if source not in seen]
                seen.update(inputs)
        return True if is_causal else None if is_open else False, is_certain

    def _is_causal(self, constant: Value) -> bool | None:
        data = self._wiring.flow.constants.stored.get(constant, constant).data
        return data.causal if data else None

    def _is_matrix(self, node: int) -> bool:
        """Whether it reads a stored tensor that could relate queries to keys."""
        wiring = self._wiring
        constants = [value for value in wiring.constants(node) if self._is_causal(value) is not False]
        shapes = (known(wiring.stored_shape(value))[-2:] for value in constants)
        return any(len(sizes) == 2 and 1 not in sizes for sizes in shapes)

    def _is_position(self, node: int) -> bool:
        wiring = self._wiring
        for _ in range(12):
            operation, inputs = wiring.op(node), wiring.inputs[node]
            if operation == "range":
                return True
            if operation not in _KEEPS_POSITIONS or not inputs:
                break
            if operation == "add" and (len(inputs) > 1 or (wiring.scalar(node) or 0) < 0):
                break
            node = inputs[0]
        return False
