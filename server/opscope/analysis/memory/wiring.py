"""Where a tensor's contents come from, across calls."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from opscope.analysis.memory.run import Context, Run
from opscope.analysis.shapes import Tensor
from opscope.ir import Node, Value
from opscope.operators import Meaning
from opscope.operators.sharing import Sharing, updates
from opscope.structure.flow import Flow

_NOT_CONTENTS = frozenset({"bool", "int32", "int64"})  # masks, indices and sizes
_REARRANGING = frozenset({"layout", "quantization", "dropout"})


class Spot(NamedTuple):
    """A value in one call."""

    context: Context
    value: Value

    @property
    def tensor(self) -> Tensor:
        return self.context.frame.of(self.value).tensor


def reach(
    starts: Iterable[Spot], step: Callable[[Spot], Iterable[Spot]], most: int | None = None
) -> list[Spot]:
    """The starts and all that `step` leads to, the nearest first."""
    found = list(seen := dict.fromkeys(starts))
    for spot in found:
        if most is not None and len(found) >= most:
            break
        for other in step(spot):
            if other not in seen:
                seen[other] = None
                found.append(other)
    return found


class Wiring:
    """With one `choice` made wherever it is not known which branch is taken."""

    def __init__(self, flow: Flow, run: Run, choice: int) -> None:
        self._flow = flow
        self._run = run
        self._choices = (None, choice)
        self.contexts = [context for context in run.contexts if context.choice in self._choices]

    def spots(self, context: Context, values: Iterable[Value | None]) -> list[Spot]:
        """Each in the call that makes it."""
        found = []
        for value in values:
            if value and value.producer >= 0:
                graph, holder = self._flow.model.nodes[value.producer].graph, context
                while holder.frame.graph != graph and holder.outer:
                    holder = holder.outer
                found.append(Spot(holder, value))
        return found

    def operands(self, context: Context, node: Node, slots: Iterable[int]) -> list[Spot]:
        return self.spots(context, (node.inputs[slot] for slot in slots if slot < len(node.inputs)))

    def node(self, spot: Spot) -> Node:
        return self._flow.model.nodes[spot.value.producer]

    def meaning(self, spot: Spot) -> Meaning:
        return self._flow.meanings[spot.value.producer]

    def across(self, spot: Spot) -> list[Spot]:
        """The same tensor on the other side of a call's border."""
        (context, value), node, run = spot, self.node(spot), self._run
        if node.kind == "input" and context.outer:
            first = run.call_of(context).first_operand
            return (
                []
                if first is None
                else self.spots(context.outer, [run.operand(context, first + node.ordinal)])
            )
        entered = (inner for inner in context.inner.get(value.producer, ()) if inner.choice in self._choices)
        return [found for inner in entered for found in self.spots(inner, [run.result(inner, value.port)])]

    def viewed(self, spot: Spot) -> list[Spot]:
        """What it shares its memory with."""
        node = self.node(spot)
        if node.calls or node.kind != "op":
            return self.across(spot)
        is_view = self._flow.format.operators(node.domain).sharing(node.op) is not Sharing.NONE
        return self.operands(spot.context, node, [0]) if is_view else []

    def carried(self, spot: Spot) -> list[Spot]:
        """The tensors whose elements it holds: rearranged, joined, converted, scaled or picked by a mask."""
        node, meaning, format = self.node(spot), self.meaning(spot), self._flow.format
        if node.calls or node.kind != "op":
            return self.across(spot)
        if fused := format.operators(node.domain).fused_cache(node):
            port = spot.value.port
            return self.operands(spot.context, node, fused.slots[port - 1 : port] if port else ())
        if meaning.reads_shape:
            return []
        if meaning.category == "embedding":
            return self.operands(spot.context, node, [0])
        contents = list(self.contents(spot))
        if meaning.category == "arithmetic":
            is_masked = any(other.tensor.dtype == "bool" for other in self.operands(spot.context, node, [0]))
            return contents if len(contents) == 1 or is_masked else []
        if meaning.category in _REARRANGING or updates(node.op):
            return contents
        return self.viewed(spot)

    def contents(self, spot: Spot) -> Iterator[Spot]:
        """Its operator's operands, without sizes, indices, masks, scales and biases."""
        node, meaning = self.node(spot), self.meaning(spot)
        slots = (
            slot
            for slot in range(len(node.inputs))
            if slot not in meaning.shape_slots and meaning.slots[slot : slot + 1] != ("like",)
        )
        for operand in self.operands(spot.context, node, slots):
            tensor = operand.tensor
            if tensor.dtype not in _NOT_CONTENTS and (tensor.shape is None or len(tensor.shape) > 1):
                yield operand
