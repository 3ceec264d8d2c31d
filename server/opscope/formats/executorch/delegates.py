"""A call of a delegate. XNNPACK's operators join the method's graph, and any other backend is one box."""

from collections import Counter
from collections.abc import Mapping

from opscope.formats.executorch.slots import Tensor
from opscope.formats.executorch.state import State
from opscope.formats.executorch.storage import Span, Storage
from opscope.formats.executorch.xnnpack import Subgraph, subgraph_at
from opscope.ir import Json, Node, TensorType, Value, Weight
from opscope.operators.executorch.names import DELEGATE
from opscope.parsing import unshown, values
from opscope.parsing.flat_tables import Table


class Delegates:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._subgraphs: dict[Span, Subgraph | None] = {}  # equal ones are stored once
        self._first_opaque: Node | None = None
        self._calls: Counter[str] = Counter()
        self._operators: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()  # of what is not read

    def add(
        self, state: State, number: int, table: Table, arguments: list[int], last_use: Mapping[int, int]
    ) -> None:
        backend, span = values.text(table.string(0)), self._storage.delegate(table.table(1))
        options = {each.string(0): _option(each.bytes(1)) for each in table.tables(2)}
        name = f"{backend} {self._calls[backend]}"
        self._calls[backend] += 1
        if span not in self._subgraphs and backend == "XnnpackBackend":
            self._subgraphs[span] = subgraph_at(self._storage, span)
        metadata = {"delegate": name, "instruction": str(number)}
        if subgraph := self._subgraphs.get(span):
            nodes = subgraph.add(state, number, arguments)
            for node in nodes:
                node.path, node.metadata = (name,), metadata | (node.metadata or {})
            if nodes and options:
                unshown.setting(nodes[0], "compile specs", repr(options))
            self._operators[backend] += len(nodes)
            return
        count = _count_operands(state, number, arguments, last_use)
        node = Node("op", name, DELEGATE + backend, attributes=options, path=(name,), metadata=metadata)
        node.inputs = [state.read(slot) for slot in arguments[:count]]
        node.outputs = [state.write(slot, state.fresh(slot)) for slot in arguments[count:]]
        metadata["program"] = f"{span.length:,} bytes, which are not read"
        unshown.span(node, "program", span.offset, span.length)
        state.add(node)
        self._bytes[backend] += span.length
        self._first_opaque = self._first_opaque or node

    def finish(self) -> dict[str, str]:
        """What each backend took, as metadata."""
        if self._first_opaque:
            for key, span in self._storage.unclaimed().items():
                data = Value(key, TensorType("uint8", (span.length,)), Weight(None, *span))
                unshown.tensor(self._first_opaque, f"data {key}", data)
        found = {}
        for backend, calls in self._calls.items():
            parts = [f"{calls:,} call{'s' * (calls != 1)}"]
            if count := self._operators[backend]:
                parts.append(f"{count:,} operator{'s' * (count != 1)}")
            if backend in self._bytes:
                parts.append(f"{self._bytes[backend]:,} bytes that are not read")
            found[f"Delegated to {backend}"] = ", ".join(parts)
        return found


def _option(raw: bytes) -> Json:
    if raw.isascii() and raw.decode().isprintable():
        return values.text(raw)
    return f"0x{raw.hex()}" if len(raw) <= 8 else f"{len(raw):,} bytes, {values.checksum(raw)}"


def _count_operands(state: State, number: int, arguments: list[int], last_use: Mapping[int, int]) -> int:
    """The file does not say where the results begin. They are new slots, numbered one after another."""
    count = max(len(arguments) - 1, 0)
    while count and (slot := arguments[count - 1]) == arguments[count] - 1 and not state.is_written(slot):
        found, base = state[slot], state.viewed(slot)
        is_view = base and (not state.was_read(base) or last_use[slot] == number)
        if not isinstance(found, Tensor) or found.is_stored or is_view:
            break
        count -= 1
    return count
