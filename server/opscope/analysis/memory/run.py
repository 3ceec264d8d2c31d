"""One run of a model as a list of steps, with the buffers that they write and read."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from opscope.analysis.costs.calls import BRANCH
from opscope.analysis.shapes import Frame, Tensor
from opscope.ir import Call, Node, Value
from opscope.operators.sharing import Sharing
from opscope.structure.constants import passed_operands
from opscope.structure.flow import Flow

NO_BUFFER = 0  # of weights, constants and whatever else takes no memory of the run
EMPTY = Tensor("uint8", (0,))
# Functions that call each other twice over would otherwise run for longer than anyone waits.
BASE_STEPS = 200_000
_MAX_DEPTH = 64


@dataclass(eq=False, repr=False)
class Context:
    """A graph in one particular call. A `Frame` may stand for many."""

    frame: Frame
    outer: Context | None = None
    caller: int = -1
    position: int = 0  # among the caller's calls
    choice: int | None = None  # which of the outermost branches it lies in, where any may be taken
    depth: int = 0
    buffers: dict[Value | None, int] = field(default_factory=dict)
    inner: dict[int, list[Context]] = field(default_factory=dict)  # by caller


class Span(NamedTuple):
    """The steps and the new buffers of one call."""

    steps: range
    buffers: range


class Run:
    """Calls are followed as if written in place. A loop runs once, and undecided branches one by one."""

    def __init__(self, flow: Flow, main: Frame, idle: Sequence[int]) -> None:
        """`idle` is true for the nodes that take no step."""
        self._flow = flow
        self._nodes = flow.model.nodes
        self._idle = idle
        self._strided: set[Value] = set()
        self._spans: dict[Frame, Span] = {}
        self._most_steps = BASE_STEPS + len(self._nodes)
        self._entered: list[tuple[int, Context]] = []  # from which step on
        self._holds: list[tuple[int, int]] = []  # a tuple's buffer, and a member's
        self._ends: dict[int, list[Node]] = {}
        self.sharing: dict[tuple[str, str], Sharing] = {}  # of each type of operator that runs
        self.steps: list[int] = []  # the node of each
        # By buffer. It is alive from the step of its birth to that of its death, both included.
        self.values = [Value("")]
        self.tensors = [EMPTY]
        self.births = [0]
        self.deaths = [0]
        self.repeats: list[
            tuple[int, Span]
        ] = []  # a buffer that stands for all of a call like an earlier one
        self.unfollowed = 0  # calls
        self.contexts = [Context(main)]
        self.main = self.contexts[0]

        self._walk(self.main)
        self._keep(self.main, self.results(main.graph), len(self.steps) - 1)
        if any(flow.format.operators(domain).meaning(op).opaque for op, domain in self.sharing):
            self.unfollowed += sum(flow.meanings[index].opaque for index in self.steps)
        for holder, member in reversed(self._holds):
            self.deaths[member] = max(self.deaths[member], self.deaths[holder])

    def context_at(self, step: int) -> Context:
        return self._entered[bisect_right(self._entered, step, key=lambda entry: entry[0]) - 1][1]

    def context_of(self, buffer: int) -> Context:
        """The one that its value belongs to."""
        value = self.values[buffer]
        return next(context for context in self.contexts if context.buffers.get(value) == buffer)

    def ends(self, graph: int) -> list[Node]:
        if graph not in self._ends:
            self._ends[graph] = self._output_nodes(graph)
        return self._ends[graph]

    def results(self, graph: int) -> list[Value | None]:
        return [end.inputs[0] if end.inputs else None for end in self.ends(graph)]

    def _output_nodes(self, graph: int) -> list[Node]:
        """They mostly come last, so the search goes backwards."""
        found: list[Node] = []
        listed = self._flow.model.graphs[graph]
        count = listed.counts.get("output", 0)
        for index in reversed(listed.nodes):
            if len(found) == count:
                break
            if self._nodes[index].kind == "output":
                found.append(self._nodes[index])
        return found[::-1]

    def _walk(self, context: Context) -> None:
        nodes, idle, buffers, sharing_of = self._nodes, self._idle, context.buffers, self.sharing
        steps, values, tensors, births, deaths = (
            self.steps,
            self.values,
            self.tensors,
            self.births,
            self.deaths,
        )
        buffer_of, graph, unshared, view = buffers.get, context.frame.graph, Sharing.NONE, Sharing.VIEW
        self._entered.append((len(steps), context))
        # Inference has visited the nodes in the file's order, or producers first where the file does not.
        for index, results in context.frame.outputs.items():
            if idle[index]:
                continue
            node = nodes[index]
            operands = node.inputs
            if node.graph != graph:
                if context.outer:
                    buffers.update((v, context.outer.buffers.get(v, NO_BUFFER)) for v in node.outputs)
            elif node.calls:
                self._call(context, index)
            elif not operands and self._flow.meanings[index].role in ("input", "constant"):
                self._receive(context, index)
            else:
                step = len(steps)
                steps.append(index)
                for operand in operands:
                    deaths[buffer_of(operand, NO_BUFFER)] = step
                if (how := sharing_of.get((node.op, node.domain))) is None:
                    how = sharing_of[node.op, node.domain] = self._flow.format.operators(node.domain).sharing(
                        node.op
                    )
                # The two usual cases are written out, since most of the time is spent on them.
                if len(results) == 1 and how is unshared:
                    buffers[value := node.outputs[0]] = len(values)
                    values.append(value)
                    tensors.append(results[0].tensor)
                    births.append(step)
                    deaths.append(step)
                elif len(results) == 1 and how is view and operands and not self._strided:
                    buffers[node.outputs[0]] = buffer_of(operands[0], NO_BUFFER)
                else:
                    self._share(context, index, how, step)

    def _add(self, context: Context, value: Value, birth: int, tensor: Tensor | None = None) -> int:
        buffer = context.buffers[value] = len(self.values)
        self.values.append(value)
        self.tensors.append(tensor or context.frame.of(value).tensor)
        self.births.append(birth)
        self.deaths.append(max(birth, len(self.steps) - 1))
        return buffer

    def _keep(self, context: Context, values: Sequence[Value | None], step: int) -> None:
        for value in values:
            buffer = context.buffers.get(value, NO_BUFFER)
            self.deaths[buffer] = max(self.deaths[buffer], step)

    def _receive(self, context: Context, index: int) -> None:
        """The model's inputs are there from the start, and a called graph's are its caller's operands."""
        node = self._nodes[index]
        if self._flow.meanings[index].role != "input":
            return
        for value in node.outputs:
            if context.outer is None:
                self.deaths[self._add(context, value, 0)] = 0
            elif (first := self.call_of(context).first_operand) is None or node.kind != "input":
                self._add(context, value, len(self.steps))
            elif (operand := self.operand(context, first + node.ordinal)) is not None:
                context.buffers[value] = context.outer.buffers.get(operand, NO_BUFFER)

    def call_of(self, context: Context) -> Call:
        return self._nodes[context.caller].calls[context.position]

    def operand(self, context: Context, slot: int) -> Value | None:
        operands = self._nodes[context.caller].inputs
        return operands[slot] if 0 <= slot < len(operands) else None

    def result(self, context: Context, port: int) -> Value | None:
        """What a called graph gives for its caller's output."""
        first, ends = self.call_of(context).first_result, self.ends(context.frame.graph)
        if first is None or not 0 <= first + port < len(ends):
            return None
        return next(iter(ends[first + port].inputs), None)

    def _share(self, context: Context, index: int, how: Sharing, step: int) -> None:
        node, buffers = self._nodes[index], context.buffers
        if how is Sharing.FORWARDED:
            self._forward(context, index, step)
            return
        source = node.inputs[0] if node.inputs else None
        is_strided = source in self._strided
        for value in node.outputs:
            if source is None or how is Sharing.NONE or (value.port and how is not Sharing.STRIDED):
                is_copy = True
            elif how is Sharing.UNLESS_CONVERTED:
                is_copy = context.frame.of(value).tensor.dtype != context.frame.of(source).tensor.dtype
            else:
                is_copy = is_strided and how is Sharing.UNLESS_STRIDED
            if not is_copy and source:
                buffers[value] = buffers.get(source, NO_BUFFER)
                if is_strided or how is Sharing.STRIDED:
                    self._strided.add(value)
            elif value.name:
                self._add(context, value, step)

    def _forward(self, context: Context, index: int, step: int) -> None:
        node, meant, buffers = self._nodes[index], self._flow.meanings[index], context.buffers
        operands = passed_operands(node, meant)[: 1 if meant.steers else None]
        for value in node.outputs if operands else ():
            if len(operands) not in (1, len(node.outputs)):
                holder = self._add(context, value, step, EMPTY)
                self._holds += [(holder, buffers.get(member, NO_BUFFER)) for member in operands]
                continue
            source = operands[value.port % len(operands)]
            buffer = buffers[value] = buffers.get(source, NO_BUFFER)
            if source in self._strided:
                self._strided.add(value)
            if (packed := self.tensors[buffer].container) and not context.frame.of(value).tensor.container:
                # An operator's tuple is known by the members that are taken out of it.
                self.tensors[buffer] = Tensor(container=packed, items=())
                self._add(context, value, self.births[buffer])

    def _call(self, context: Context, index: int) -> None:
        node, steps = self._nodes[index], self.steps
        visits = [(at, context.frame.visits.get((index, at))) for at in range(len(node.calls))]
        self.unfollowed += any(visit is None for _, visit in visits)  # recursion
        running = [(at, visit) for at, visit in visits if visit and visit.times != 0]
        is_plain = len(running) == 1 and running[0][1].times == 1
        is_choice = not is_plain and all(BRANCH.match(node.calls[at].role) for at, _ in running)
        first_step, first_buffer = len(steps), len(self.values)
        self._keep(context, node.inputs, first_step - 1)
        entered: list[Context] = []
        for at, visit in running:
            choice = at if is_choice and context.choice is None else context.choice
            inner = Context(visit.frame, context, index, at, choice, context.depth + 1)
            if self._enter(inner):
                entered.append(inner)
        context.inner[index] = entered
        self._entered.append((len(steps), context))

        waiting = []
        for value in node.outputs:
            buffer = self._returned(context, entered, value, None if is_plain else first_buffer)
            if buffer is not None:
                context.buffers[value] = buffer
            elif value.name:
                waiting.append(value)
        if is_plain and entered and not waiting:
            return
        # The operator itself ends the call, and a runtime holds all that it reads until then.
        steps.append(index)
        last = len(steps) - 1
        self._keep(context, [*node.inputs, *self._captured(visit.frame for _, visit in running)], last)
        for value in waiting:
            # A loop's results are its state and what its rounds have gathered.
            self._add(context, value, last if is_plain or is_choice else first_step)

    def _enter(self, inner: Context) -> bool:
        """Whether the graph was followed step by step."""
        assert inner.outer
        start = len(self.steps), len(self.values)
        earlier = self._spans.get(inner.frame)
        if inner.depth > _MAX_DEPTH:
            self.unfollowed += 1
            return False
        if earlier and len(self.steps) + len(self.contexts) > self._most_steps:
            self._entered.append((len(self.steps), inner.outer))
            self.steps.append(inner.caller)
            stand_in = Value("", producer=inner.caller)
            self.repeats.append((self._add(inner.outer, stand_in, start[0], EMPTY), earlier))
            return False
        self.contexts.append(inner)
        self._walk(inner)
        self._keep(inner, self.results(inner.frame.graph), len(self.steps) - 1)
        self._spans.setdefault(
            inner.frame, Span(range(start[0], len(self.steps)), range(start[1], len(self.values)))
        )
        return True

    def _returned(
        self, context: Context, entered: list[Context], value: Value, newer: int | None
    ) -> int | None:
        """The buffer that an output shares. With `newer`, only an older one that is handed through."""
        found = set()
        for inner in entered:
            if (result := self.result(inner, value.port)) is not None:
                buffer = inner.buffers.get(result, NO_BUFFER)
                if newer is not None and (
                    buffer >= newer or inner.frame.of(result).tensor != context.frame.of(value).tensor
                ):
                    return None
                found.add(buffer)
        return found.pop() if len(found) == 1 else None

    def _captured(self, frames: Iterator[Frame]) -> Iterator[Value]:
        for frame in frames:
            for index in frame.outputs:  # they come first
                if self._nodes[index].graph == frame.graph:
                    break
                yield from self._nodes[index].outputs
