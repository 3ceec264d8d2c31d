"""A method's instructions as a graph. Its jumps become branches and loops again."""

from typing import NamedTuple

from opscope.formats.executorch import slots
from opscope.formats.executorch.delegates import Delegates
from opscope.formats.executorch.kernels import add_kernel
from opscope.formats.executorch.slots import Literal, Tensor
from opscope.formats.executorch.state import Held, State
from opscope.formats.executorch.storage import Storage, item
from opscope.ir import Call, Json, Node, ReadError, TensorType, Value
from opscope.operators.executorch import names
from opscope.parsing import unshown
from opscope.parsing.assembly import Assembly
from opscope.parsing.flat_tables import Table

NAME, _, _VALUES, _INPUTS, _OUTPUTS, _CHAINS, _OPERATORS, _DELEGATES, MEMORY = range(9)
_INSTRUCTIONS = 2  # of a chain
_KERNEL, _DELEGATE, _MOVE, _JUMP, _FREE = range(1, 6)
_COUNTING = ["executorch_prim::add", "executorch_prim::eq"]
_FROM_0_BY_1 = [Literal(number, TensorType("int64", ())) for number in (0, 1)]


class _Instruction(NamedTuple):
    kind: int
    subject: int  # its operator or delegate, or where it jumps to
    arguments: list[int]


class Method:
    def __init__(self, assembly: Assembly, storage: Storage, delegates: Delegates, plan: Table) -> None:
        self._assembly, self._storage, self._delegates, self._plan = assembly, storage, delegates, plan
        self.name = plan.string(NAME)
        self.slots = [slots.slot(each) for each in plan.tables(_VALUES)]
        self.kernels = [(each.string(0), each.string(1)) for each in plan.tables(_OPERATORS)]
        self._backends = list(plan.tables(_DELEGATES))
        self._outputs = plan.numbers(_OUTPUTS, "i")
        self._code: list[_Instruction] = []
        for chain in plan.tables(_CHAINS):
            assembly.expect_operators(chain.count(_INSTRUCTIONS))
            start = len(self._code)
            self._code += [_instruction(each, start) for each in chain.tables(_INSTRUCTIONS)]
        self._last_use: dict[int, int] = {}
        self._loops: dict[int, list[int]] = {}  # the jumps back to an instruction, in order

    def constants(self) -> list[Json] | None:
        """What it returns, if that is all that it does, as for a language model's `get_max_seq_len`."""
        results = [item(self.slots, slot, "value") for slot in self._outputs]
        found = [each.value for each in results if isinstance(each, Literal)]
        return None if self._code or self._plan.count(_INPUTS) or len(found) < len(results) else found

    def add_graph(self) -> int:
        self._storage.begin_method()
        graph = self._assembly.model.add_graph(self.name)
        self._state = state = State(self._assembly, self._storage, graph, self.slots)
        for number, (kind, subject, arguments) in enumerate(self._code):
            self._last_use.update((each, number) for slot in arguments for each in state.members(slot))
            if kind == _JUMP and subject <= number:
                self._loops.setdefault(subject, []).append(number)
        self._last_use.update(dict.fromkeys(self._outputs, len(self._code)))
        for position, slot in enumerate(self._plan.numbers(_INPUTS, "i")):
            value = state.write(slot, state.fresh(slot))
            value.name = f"input_{position}"
            node = Node("input", value.name, outputs=[value])
            if isinstance(found := state[slot], Tensor) and found.order:
                node.attributes["dim_order"] = list(found.order)
            elif isinstance(found, Literal):  # the runtime refuses any other value
                unshown.setting(node, "value", repr(found.value))
            state.add(node)
        self._run(0, len(self._code))
        for position, slot in enumerate(self._outputs):
            state.add(Node("output", f"output_{position}", inputs=[state.read(slot)]))
        for name, value in state.mutations():
            state.add(Node("output", name, inputs=[value], metadata={"kind": "buffer mutation"}))
        return graph

    def _run(self, at: int, end: int) -> None:
        state = self._state
        while at < end:
            kind, subject, arguments = self._code[at]
            if (jumps := self._loops.get(at)) and jumps[-1] < end:
                at = self._loop(at, jumps.pop())
                continue
            if kind == _JUMP and (after := self._end_of_branches(at, end)):
                at = self._branch(at, after)
                continue
            if kind == _KERNEL:
                add_kernel(state, at, *item(self.kernels, subject, "operator"), arguments)
            elif kind == _DELEGATE:
                backend = item(self._backends, subject, "delegate")
                self._delegates.add(state, at, backend, arguments, self._last_use)
            elif kind == _MOVE:
                state.write(arguments[1], state.read(arguments[0]))
            elif kind == _JUMP:
                condition: list[Value | None] = [state.read(arguments[0])]
                state.add(Node("op", f"jump_{at}", names.JUMP, condition, [], {"destination": subject}))
            at += 1

    def _end_of_branches(self, at: int, end: int) -> int | None:
        """The first branch ends in a jump over the second, on a condition that is always false."""
        second = self._code[at].subject
        if not at + 1 < second <= end or (skip := self._code[second - 1]).kind != _JUMP:
            return None
        condition = self._state[skip.arguments[0]]
        is_taken = isinstance(condition, Literal) and condition.value is False
        return skip.subject if is_taken and second <= skip.subject <= end else None

    def _branch(self, at: int, after: int) -> int:
        _, second, [condition] = self._code[at]
        node = Node("op", f"cond_{at}", names.COND, [self._state.read(condition)])
        bodies = {"then_branch": (at + 1, second - 1), "else_branch": (second, after)}
        ran = {role: self._body(f"{node.name} {role}", *span) for role, span in bodies.items()}
        first, other = (written for _, written in ran.values())
        self._call(node, ran, [slot for slot in self._outliving(first, after) if slot in other])
        return after

    def _loop(self, at: int, jump: int) -> int:
        node = Node("op", f"loop_{at}", names.LOOP)
        counter, trips = self._counting(at, jump)
        graph, written = self._body(f"{node.name} body", at, jump, counter)
        if trips is not None:
            node.attributes["trips"] = trips
        results = [slot for slot in self._outliving(written, jump + 1) if slot != counter]
        self._call(node, {"body": (graph, written)}, results)
        resets = any(each.arguments[-1:] == [counter] for each in self._code[jump + 1 : jump + 2])
        return jump + 1 + resets

    def _counting(self, at: int, jump: int) -> tuple[int | None, int | None]:
        """A map or a scan counts from 0 until it has the length of its operand. Gives the slot and that."""
        state, code = self._state, self._code[max(at, jump - 2) : jump]
        kernels = [item(self.kernels, each.subject, "operator")[0] for each in code if each.kind == _KERNEL]
        if kernels != _COUNTING or any(len(each.arguments) != 3 for each in code):
            return None, None
        (counter, step, stepped), (tested, size, _) = (each.arguments for each in code)
        if not counter == stepped == tested or [state[counter], state[step]] != _FROM_0_BY_1:
            return None, None
        maker = self._assembly.model.nodes[state.read(size).producer] if state.is_written(size) else None
        is_length = maker and maker.op == "aten::sym_size" and maker.attributes.get("dim") == 0
        shape = next((value.type.shape for value in maker.inputs if value), None) if maker else None
        return counter, shape[0] if is_length and shape and isinstance(shape[0], int) else None

    def _body(self, name: str, start: int, end: int, counter: int | None = None) -> tuple[int, Held]:
        state, graph = self._state, self._assembly.model.add_graph(name)
        with state.inside(graph) as written:
            if counter is not None:
                state.add(Node("input", "round", outputs=[state.write(counter, state.fresh(counter))]))
            self._run(start, end)
        return graph, written

    def _outliving(self, written: Held, after: int) -> list[int]:
        """What nothing here has read is read later, if only through a view."""
        state = self._state
        return [
            slot
            for slot, value in written.items()
            if isinstance(slot, int)
            if self._last_use.get(slot, 0) >= after or (value.port == 0 and not state.was_read(value))
        ]

    def _call(self, node: Node, bodies: dict[str, tuple[int, Held]], results: list[int]) -> None:
        state = self._state
        for role, (graph, written) in bodies.items():
            node.calls += (Call(role, graph, None),)
            for position, slot in enumerate(results):
                self._assembly.model.add(graph, Node("output", f"output_{position}", inputs=[written[slot]]))
        node.outputs = [state.write(slot, state.fresh(slot)) for slot in results]
        state.add(node)


def _instruction(entry: Table, chain_start: int) -> _Instruction:
    kind, table = entry.number(0, "B"), entry.table(1)
    if table is None or not _KERNEL <= kind <= _FREE:
        raise ReadError(f"the ExecuTorch program has an instruction of the unknown kind {kind}")
    first = table.number(0, "i")
    if kind in (_KERNEL, _DELEGATE):
        return _Instruction(kind, first, table.numbers(1, "i"))
    if kind == _JUMP:
        return _Instruction(kind, chain_start + table.number(1, "i"), [first])
    return _Instruction(kind, 0, [first, table.number(1, "i")] if kind == _MOVE else [])
