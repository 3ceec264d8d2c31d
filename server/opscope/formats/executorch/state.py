"""What each slot holds as a method's instructions run, and the nodes that stand for that."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from opscope.formats.executorch.slots import Literal, Members, Slot, Tensor
from opscope.formats.executorch.storage import Storage, item
from opscope.formats.executorch.weights import Layout
from opscope.ir import Node, TensorType, Value, Weight
from opscope.operators.executorch.names import SHARED_VIEW
from opscope.parsing import stored, values
from opscope.parsing.assembly import Assembly

Held = dict[int | tuple[int, ...], Value]  # by slot, and by place in the planned memory


class State:
    def __init__(self, assembly: Assembly, storage: Storage, graph: int, slots: list[Slot]) -> None:
        self.assembly = assembly
        self.storage = storage
        self.graph = self._outermost = graph
        self._slots = slots
        self._held: ChainMap[int | tuple[int, ...], Value] = ChainMap()
        self._states: dict[tuple[int, ...], Value] = {}  # by place, as the method finds them
        self._read: set[Value] = set()

    def __getitem__(self, slot: int) -> Slot:
        return item(self._slots, slot, "value")

    def members(self, slot: int) -> list[int]:
        """The slot itself, unless it is a list."""
        if not isinstance(found := self[slot], Members):
            return [slot]
        self.storage.buffer.spend(len(found.slots))
        return found.slots

    def add(self, node: Node) -> int:
        return self.assembly.model.add(self.graph, node)

    def is_written(self, slot: int) -> bool:
        return slot in self._held

    def fresh(self, slot: int) -> Value:
        found = self[slot]
        name = found.name if isinstance(found, Tensor) else ""
        return Value(name or f"%{slot}", TensorType() if isinstance(found, Members) else found.type)

    def write(self, slot: int, value: Value) -> Value:
        self._held[slot] = value
        if isinstance(found := self[slot], Tensor) and found.place:
            self._held[found.place] = value
        return value

    def read(self, slot: int) -> Value:
        value = self._held.get(slot) or self._first_read(slot)
        self._read.add(value)
        return value

    def viewed(self, slot: int) -> Value | None:
        """What lies in a tensor's memory. The compiler leaves out a reshape, and only that joins it up."""
        found = self[slot]
        if not isinstance(found, Tensor) or not found.place or found.is_stored:
            return None
        base = self._held.get(found.place)
        return base if base and values.stored_bytes(base.type) == values.stored_bytes(found.type) else None

    def mutations(self) -> list[tuple[str, Value]]:
        """The states that the method leaves changed for its next run."""
        pairs = ((first, self._held[place]) for place, first in self._states.items())
        return [(first.name, last) for first, last in pairs if last is not first]

    def was_read(self, value: Value) -> bool:
        return value in self._read

    @contextmanager
    def inside(self, graph: int) -> Iterator[Held]:
        """Gives what is written in a branch or a loop's body, which is forgotten after it."""
        outer, written = (self.graph, self._held), Held()
        self.graph, self._held = graph, self._held.new_child(written)
        self.assembly.check_nesting(len(self._held.maps) - 1)
        yield written
        self.graph, self._held = outer

    def _first_read(self, slot: int) -> Value:
        found, value = self[slot], self.fresh(slot)
        if base := self.viewed(slot):
            self._read.add(base)
            note = {"instruction": "none: it lies in its operand's memory"}
            sizes = {"size": list(value.type.shape or ())}
            self.add(Node("op", f"view_{slot}", SHARED_VIEW, [base], [value], sizes, metadata=note))
            self._held[slot] = value
            return value
        if isinstance(found, Literal):
            value.data = replace(values.weight(found.type, [found.value]), preview=str(found.value))
        elif isinstance(found, Tensor):
            value.data = self._weight(found)
        if value.data is None:
            self.assembly.report_dangling(value.name, len(self.assembly.model.nodes))
            return value
        self.assembly.model.add(self._outermost, Node("weight", value.name, outputs=[value]))
        self._held.maps[-1][slot] = value
        if isinstance(found, Tensor) and found.place:
            self._held.maps[-1].setdefault(found.place, value)
            self._states[found.place] = value
        return value

    def _weight(self, tensor: Tensor) -> Weight | None:
        storage = self.storage
        if not tensor.is_stored:  # a state without first values, such as a key-value cache
            is_state = tensor.place or 0 in (tensor.type.shape or ())
            return Weight(purpose="fixed", stored_bytes=0) if is_state else None
        if tensor.is_external:
            span = storage.named(tensor.name)
        elif tensor.place:
            span = storage.initial_state(tensor.state_group, tensor.buffer)
        else:
            span = storage.constant(tensor.buffer)
        weight = storage.weight(tensor.type, span)
        if tensor.order:
            weight = replace(weight, preview=None, values=None)
            weight = stored.recorded(weight, self.assembly.source, Layout(order=tensor.order))
        return replace(weight, purpose="fixed") if tensor.place else weight
