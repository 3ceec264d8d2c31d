"""Branches and loops. Those that the file settles leave no trace, and the others become operators."""

from collections.abc import Callable, Iterator
from typing import Any

from opscope.formats.pytorch.script.trace import Attempt, Trace
from opscope.formats.pytorch.script.values import (
    UNINITIALIZED,
    UNSET,
    Block,
    Box,
    Cell,
    Lost,
    Raises,
    Step,
    Table,
    Wire,
    is_constant,
    is_tuple,
    members,
)
from opscope.operators.aten.names import plain_name
from opscope.operators.shapes import NOTHING
from opscope.operators.shapes.tensors import either

MOST_UNROLLED = 64  # rounds


def branch(trace: Trace, condition: Any, then: Callable[[], None], otherwise: Callable[[], None]) -> None:
    if is_constant(condition):
        (then if condition else otherwise)()
        return
    test = trace.wire(condition)
    sides = trace.attempt(then), trace.attempt(otherwise)
    if all(side.raises for side in sides):
        raise Raises
    if any(side.raises for side in sides):  # a check, which every run passes
        trace.keep(sides[sides[0].raises])
        _learn(trace, test, holds=sides[1].raises)
        return
    step = Step("prim::If", [test], {}, trace.scope, blocks=[side.block for side in sides])
    merge = _Merge(trace, step, sides)
    merged = {cell: merge.cell(cell) for cell in sides[0].changes | sides[1].changes}
    trace.block.steps.append(step)
    for cell, held in merged.items():
        trace.write(cell, held)


def _learn(trace: Trace, test: Wire, holds: bool) -> None:
    """After `if x.dim() != 4: raise`, later questions about ranks have answers."""
    if test.step and plain_name(test.step.op) == ("eq" if holds else "ne") and len(test.step.inputs) == 1:
        rank, [operand] = test.step.attributes.get("other"), test.step.inputs
        if type(rank) is int and operand and operand.step and operand.step.op == "aten::dim":
            trace.learn_rank(next(iter(operand.step.inputs), None), rank)


def _are_same(a: Any, b: Any) -> bool:
    return a is b or (is_constant(a) and type(a) is type(b) and a == b)


class _Merge:
    """What values are after either of two branches."""

    def __init__(self, trace: Trace, step: Step, sides: tuple[Attempt, Attempt]) -> None:
        self._trace = trace
        self._step = step
        self._sides = sides
        self._joined: dict[tuple[Wire, Wire], Box] = {}

    def cell(self, cell: Cell) -> Any:
        a, b = (side.held(cell) for side in self._sides)
        if isinstance(cell, Box):
            return self._boxes(*(Box(held, holds_tensors=cell.holds_tensors) for held in (a, b))).held
        if isinstance(cell, Table):
            lost = Lost("an entry that only one branch makes")
            return {key: self._values(a.get(key, lost), b.get(key, lost)) for key in a | b}
        return UNSET if a is UNSET or b is UNSET else self._values(a, b)

    def _values(self, a: Any, b: Any) -> Any:
        self._trace.spend(1)
        if _are_same(a, b):
            return a
        if a is UNINITIALIZED or b is UNINITIALIZED:
            other = b if a is UNINITIALIZED else a
            if is_tuple(other):
                a, b = ((each,) * len(other) if each is UNINITIALIZED else each for each in (a, b))
            elif not isinstance(other, Box):
                return other
        if is_tuple(a) and is_tuple(b) and len(a) == len(b):
            return tuple(map(self._values, a, b))
        if all(isinstance(each, Box) or is_constant(each) or each is UNINITIALIZED for each in (a, b)):
            return self._boxes(a, b)
        return Lost("an object that differs between branches")

    def _boxes(self, a: Any, b: Any) -> Box:
        trace = self._trace
        first, second = (
            members(side.held(each)) if isinstance(each, Box) else None
            for side, each in zip(self._sides, (a, b), strict=True)
        )
        if first is not None and second is not None and len(first) == len(second):
            return trace.box(tuple(map(self._values, first, second)), a.holds_tensors)
        wires = []
        for side, each in zip(self._sides, (a, b), strict=True):
            with trace.at_end_of(side):
                wires.append(trace.wire(each, side))
        x, y = wires
        if x is y:
            return trace.box(x)
        if (x, y) not in self._joined:
            may_be_none = (x.may_be_none and a is not UNINITIALIZED) or (
                y.may_be_none and b is not UNINITIALIZED
            )
            known = NOTHING if may_be_none else either(x.known, y.known)
            kind = y.kind if x.kind == "other" else x.kind
            wire = Wire(
                kind, known, self._step, len(self._step.outputs), trace.clock, may_be_none=may_be_none
            )
            self._step.outputs.append(wire)
            for side, result in zip(self._sides, wires, strict=True):
                side.block.results.append(result)
            self._joined[x, y] = trace.box(wire)
        return self._joined[x, y]


def counted_loop(trace: Trace, trips: Any, body: Callable[[Any], None]) -> None:
    if isinstance(trips, int) and trips <= MOST_UNROLLED:
        for number in range(trips):
            body(number)
    else:
        _Loop(trace, body, None).build(trace.wire(trips))


def open_loop(trace: Trace, condition: Callable[[], Any], body: Callable[[], None]) -> None:
    ends: list[Any] = []

    def unroll() -> None:
        for _ in range(MOST_UNROLLED):
            if not (is_constant(goes_on := condition()) and goes_on):
                ends.append(goes_on)
                return
            body()

    unrolled = trace.attempt(unroll)
    if unrolled.raises:
        raise Raises
    if ends and is_constant(ends[0]):
        trace.keep(unrolled)
    else:
        _Loop(trace, lambda _: body(), condition).build(None)


class _Loop:
    """Its operands are the count, the condition and what it carries, as in ONNX."""

    def __init__(
        self, trace: Trace, body: Callable[[Any], None], condition: Callable[[], Any] | None
    ) -> None:
        self._trace = trace
        self._body = body
        self._condition = condition
        self._carried: dict[Cell, Any] = {}  # each with a form of its values: tuples, around their kinds

    def build(self, trips: Wire | None) -> None:
        """A value that changes in one round can decide what else changes in the next, so this repeats."""
        trace = self._trace
        step = Step("prim::Loop", [trips, None], {}, trace.scope)
        if self._condition:
            step.inputs[1] = trace.wire(self._condition())
        while True:
            parameters: list[Wire] = []
            goes_on: list[Any] = []
            ran = trace.attempt(lambda: self._round(step, parameters, goes_on))  # noqa: B023
            if ran.raises:  # so in a run that ends well, it has no rounds
                return
            changed = [cell for cell in ran.changes if cell not in self._carried and cell.held is not UNSET]
            changed = [cell for cell in changed if not _are_same(cell.held, ran.changes[cell])]
            if not changed:
                break
            with trace.at_end_of(ran):
                self._carried |= {cell: self._form(_value(cell, ran.changes[cell]), ran) for cell in changed}
        with trace.at_end_of(ran):
            results = [trace.wire(goes_on[0], ran) if self._condition else parameters[1], *self._wires(ran)]
        step.inputs += self._wires(None)
        step.blocks = [Block(ran.block.steps, parameters, results)]
        trace.block.steps.append(step)
        self._fill(step, step.outputs)

    def _round(self, step: Step, parameters: list[Wire], goes_on: list[Any]) -> None:
        parameters += (Wire("number", NOTHING, step, -1, self._trace.clock) for _ in range(2))
        carried: list[Wire] = []
        self._fill(step, carried)
        parameters += carried
        self._body(self._trace.box(parameters[0]))
        goes_on.append(self._condition and self._condition())

    def _form(self, value: Any, view: Attempt) -> Any:
        self._trace.spend(1)
        return (
            tuple(self._form(each, view) for each in value)
            if is_tuple(value)
            else self._trace.wire(value, view)
        )

    def _fill(self, step: Step, wires: list[Wire]) -> None:
        """Puts a new wire in the place of each carried value."""
        trace = self._trace

        def fresh(form: Any) -> Any:
            if is_tuple(form):
                return tuple(map(fresh, form))
            wires.append(
                Wire(form.kind, NOTHING, step, len(wires), trace.clock, may_be_none=True, lost=form.lost)
            )
            return trace.box(wires[-1])

        for cell, form in self._carried.items():
            value = fresh(form)
            if isinstance(cell, Table):
                trace.write(cell, dict.fromkeys(cell.held, Lost("an entry that a loop changes")))
            else:
                trace.write(cell, value.held if isinstance(cell, Box) else value)

    def _wires(self, view: Attempt | None) -> Iterator[Wire]:
        def flat(form: Any, value: Any) -> Iterator[Wire]:
            if not is_tuple(form):
                yield self._trace.wire(value, view)
                return
            parts = value if is_tuple(value) and len(value) == len(form) else (value,) * len(form)
            for inner, part in zip(form, parts, strict=True):
                yield from flat(inner, part)

        for cell, form in self._carried.items():
            yield from flat(form, _value(cell, view.held(cell) if view else cell.held))


def _value(cell: Cell, held: Any) -> Any:
    return Box(held, holds_tensors=cell.holds_tensors) if isinstance(cell, Box) else held
