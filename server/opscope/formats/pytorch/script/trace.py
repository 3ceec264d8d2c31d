"""The steps so far, and the changes that can still be taken back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, cast

from opscope.formats.pytorch.script.values import (
    UNINITIALIZED,
    Block,
    Box,
    Cell,
    Lost,
    Raises,
    Scope,
    Step,
    Unsupported,
    Wire,
    is_constant,
    kind_of,
    members,
)
from opscope.ir import Json
from opscope.operators.aten.shapes import inferred
from opscope.operators.aten.signatures import OPERAND, Kind
from opscope.operators.shapes import NOTHING, Op, Tensor
from opscope.operators.shapes.tensors import MAX_RANK, MAX_VALUES, small_count, unknown_dims
from opscope.parsing import values

_STEP_COST = 4
_SEQUENCE = Tensor(container="sequence")


@dataclass
class Attempt:
    """Code that was followed and then taken back."""

    block: Block = field(default_factory=Block)
    changes: dict[Cell, Any] = field(default_factory=dict)  # what it left in cells that were there before
    raises: bool = False

    def held(self, cell: Cell) -> Any:
        return self.changes.get(cell, cell.held)


class Trace:
    def __init__(self, allowance: int) -> None:
        self.block = Block()
        self.scope: Scope | None = None
        self.clock = 0  # it advances with each attempt, and dates cells and wires
        self._since = 0
        self._before: dict[Cell, Any] = {}
        self._left = allowance

    def spend(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise Unsupported("following its code takes far more steps than a file of its size needs")

    def write(self, cell: Cell, value: Any) -> None:
        if cell.born < self._since:
            self._before.setdefault(cell, cell.held)
        cell.held = value

    def box(self, held: Wire | tuple[Any, ...], holds_tensors: bool = False) -> Box:
        self.spend(len(held) if isinstance(held, tuple) else 0)
        return Box(held, self.clock, holds_tensors=holds_tensors)

    def attempt(self, follow: Callable[[], object]) -> Attempt:
        outer, made = (self.block, self._since, self._before), Attempt()
        self.clock += 1
        self.block, self._since, self._before = made.block, self.clock, {}
        try:
            follow()
        except Raises:
            made.raises = True
        for cell, old in self._before.items():
            made.changes[cell], cell.held = cell.held, old
        self.block, self._since, self._before = outer
        self.spend(len(made.changes))
        return made

    def keep(self, attempt: Attempt) -> None:
        self.spend(len(attempt.block.steps))
        self.block.steps += attempt.block.steps
        for cell, value in attempt.changes.items():
            self.write(cell, value)

    @contextmanager
    def at_end_of(self, attempt: Attempt) -> Iterator[None]:
        outer, self.block = self.block, attempt.block
        yield
        self.block = outer

    def learn_rank(self, tensor: Wire | None, rank: int) -> None:
        """From a check that the code makes. In a branch, it says nothing of a tensor from before that."""
        if tensor and tensor.born >= self._since and tensor.known.shape is None and 0 <= rank <= MAX_RANK:
            tensor.known = Tensor(tensor.known.dtype, unknown_dims(rank))

    def emit(
        self, op: str, inputs: list[Wire | None], attributes: dict[str, Json], kinds: Sequence[Kind]
    ) -> list[Wire]:
        self.spend(_STEP_COST + len(inputs) + len(kinds))
        step = Step(op, inputs, attributes, self.scope)
        known: Sequence[Tensor] = ()
        operands = [wire.known if wire else None for wire in inputs]
        declared = [_SEQUENCE if kind == "tensors" else NOTHING for kind in kinds]
        with suppress(Exception):  # analysis reports what is impossible
            found = inferred.results(Op(op, "", 0, attributes, operands, declared))
            known = [found] if isinstance(found, Tensor) else found
        for port, kind in enumerate(kinds):
            tensor = _bounded(known[port]) if port < len(known) else NOTHING
            step.outputs.append(Wire(kind, tensor, step, port, self.clock))
        self.block.steps.append(step)
        return step.outputs

    def wire(self, value: Any, view: Attempt | None = None) -> Wire:
        """Any value as the result of a step. `view` says what cells hold, if not what they hold now."""
        held = (view.held(value) if view else value.held) if isinstance(value, Box) else value
        if isinstance(held, Wire):
            return held
        if is_constant(held) or held is UNINITIALIZED:
            kind = kind_of(held)
            attributes = {} if kind == "none" else {"value": values.plain(held)}
            [made] = self.emit("prim::Constant", [], attributes, ["number" if kind == "number" else "other"])
            made.may_be_none = kind == "none"
            return made
        if not isinstance(value, Box):
            return Wire("other", lost=value.what if isinstance(value, Lost) else "an object or a tuple")
        listed = members(held) or ()
        if any(members(each) is not None for each in listed):
            return Wire("other", lost="a list of lists")
        kind = cast("Kind", kind_of(Box(listed, holds_tensors=value.holds_tensors)))
        inputs: list[Wire | None] = []
        items: list[Json] = []
        for each in listed:
            is_written = kind == "numbers" and is_constant(each)
            items.append(values.plain(each) if is_written else f"{OPERAND}{len(inputs)}")
            inputs += [] if is_written else [self.wire(each, view)]
        return self.emit(
            "prim::ListConstruct", inputs, {"items": items} if kind == "numbers" else {}, [kind]
        )[0]


def _bounded(tensor: Tensor) -> Tensor:
    """A few lines of code could otherwise double a size or a rank without end."""
    shape, listed = tensor.shape or (), tensor.values
    if len(shape) > MAX_RANK or any(isinstance(size, int) and not 0 <= size < 2**63 for size in shape):
        return Tensor(tensor.dtype)
    if len(tensor.items or ()) > MAX_VALUES:
        return Tensor(tensor.dtype, tensor.shape, container=tensor.container)
    return tensor if listed is None or len(listed) == small_count(tensor.shape) else tensor.like()
