"""What a rule is given, and how rules are listed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from opscope.ir import Call, Json
from opscope.operators.shapes.sizes import Size
from opscope.operators.shapes.tensors import NOTHING, Tensor, Unknown


class Caller(Protocol):
    def __call__(self, number: int, inputs: Sequence[Tensor | None], times: Size) -> list[Tensor]: ...


@dataclass(slots=True)
class Op:
    """One operator. A rule may depend on nothing else, because its results are reused for equal ones."""

    type: str
    domain: str
    version: int  # of the operator set, or 0
    attributes: Mapping[str, Json]
    inputs: Sequence[Tensor | None]  # None is an omitted operand
    declared: Sequence[Tensor]  # one for each output: what the file says of it, often NOTHING
    calls: Sequence[Call] = ()
    caller: Caller | None = None

    def __getitem__(self, slot: int) -> Tensor:
        """An operand, or NOTHING if it is omitted."""
        return (self.inputs[slot] or NOTHING) if slot < len(self.inputs) else NOTHING

    def has(self, slot: int) -> bool:
        return slot < len(self.inputs) and self.inputs[slot] is not None

    @property
    def operands(self) -> list[Tensor]:
        """Those that are not omitted."""
        return [tensor for tensor in self.inputs if tensor is not None]

    @property
    def output_count(self) -> int:
        return len(self.declared)

    def integer(self, name: str, default: int | None = None) -> int:
        """An attribute; raises Unknown if it is something else, or absent with no default."""
        return _integer(self.attributes.get(name, default))

    def integers(self, name: str, default: Sequence[int] | None = None) -> tuple[int, ...]:
        value = self.attributes.get(name, default)
        if not isinstance(value, list | tuple):
            raise Unknown
        return tuple(map(_integer, value))

    def string(self, name: str, default: str | None = None) -> str:
        value = self.attributes.get(name, default)
        if not isinstance(value, str) or value.startswith("@"):
            raise Unknown
        return value

    def call(self, which: str | int, inputs: Sequence[Tensor | None] = (), times: Size = 1) -> list[Tensor]:
        """The outputs of one of `calls`, named by role or position, given its graph's inputs.

        `times` is how often it runs: 0 for a branch that is not taken, UNKNOWN for one that may be.
        The last call of each graph is the one that is shown.
        """
        if self.caller is None:
            raise Unknown
        number = which if isinstance(which, int) else [call.role for call in self.calls].index(which)
        return self.caller(number, inputs, times)


def _integer(value: Json) -> int:
    if isinstance(value, int):
        return int(value)
    if isinstance(value, str) and value.removeprefix("-").isdecimal():  # past 2^53
        return int(value)
    raise Unknown


Result = Tensor | Sequence[Tensor]
Rule = Callable[[Op], Result]
_R = TypeVar("_R", bound=Rule)


class Rules:
    """The rules of one operator set.

    A rule returns its first output, or a list of outputs that may be too short or too long. Any
    exception makes them unknown, and `Impossible` is also a finding. An operator that only calls a
    function needs no rule.
    """

    def __init__(self, only_completes: bool = False) -> None:
        # For files that declare every type: rules carry the inputs' open sizes along, and find no faults.
        self.only_completes = only_completes
        self.by_type: dict[tuple[str, str], Rule] = {}
        self.fallback: Rule | None = None  # for operators without a rule
        self.dtypes: Callable[[Op], Sequence[str | None]] | None = None  # asked when a rule gave up

    def __call__(self, types: str, domain: str = "") -> Callable[[_R], _R]:
        """A decorator: `@RULES("Add Sub Mul")`."""

        def register(rule: _R) -> _R:
            self.by_type.update(((domain, type), rule) for type in types.split())
            return rule

        return register

    def find(self, domain: str, type: str) -> Rule | None:
        return self.by_type.get((domain, type), self.fallback)
