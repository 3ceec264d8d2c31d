"""What a format does so that parts of a model can be cut out and run. Its record names the classes."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from opscope.ir import Model, Node, TensorType, Value

if TYPE_CHECKING:
    from opscope.parsing.weights.files import Files

Data = Any  # a NumPy array; a list for a sequence; None for an optional value that is absent


class Piece(NamedTuple):
    """Some of a model's nodes, as a model of their own."""

    nodes: Sequence[int]  # operators and weights, each after those that it reads
    inputs: Mapping[Value, TensorType]
    outputs: Mapping[Value, TensorType]
    callers: Sequence[int] = ()  # for part of a function: the calls that lead to it, innermost first


class Cutter(Protocol):
    """Both are made for a model that was read with `Source.for_values`. Both raise ReadError."""

    def __init__(self, model: Model, files: "Files") -> None: ...

    def is_random(self, node: Node) -> bool:
        """Whether it may give other results for the same operands."""

    def write(self, piece: Piece, target: Path) -> list[Path]:
        """Returns `target`, and any files beside it whose names begin with its own."""

    def write_sample(
        self, folder: Path, inputs: Mapping[str, Data], outputs: Mapping[str, Data]
    ) -> list[Path]:
        """One run's values, in the form that the format's own test tools take."""


class Refused(Exception):
    """The runtime will not load or run this, and `words` are its own."""

    def __init__(self, words: str, *, of_any_part: bool = False) -> None:
        super().__init__(words)
        self.words = words
        self.of_any_part = of_any_part  # no operator is the cause
        self.node: int | None = None  # set by whoever narrows it down


class Ran(NamedTuple):
    values: dict[Value, Data]
    seconds: dict[int, float]  # by node, if they were asked for


class Runner(Protocol):
    """Running raises Refused, or MemoryError."""

    title: str  # with its version

    def __init__(self, model: Model, files: "Files") -> None: ...

    def run_whole(self, feeds: Mapping[Value, Data]) -> tuple[list[Data], float]:
        """As it would be deployed, with the runtime's optimisations. The outputs, and the seconds taken."""

    def run(
        self, nodes: Sequence[int], feeds: Mapping[Value, Data], wanted: Iterable[Value], timed: bool = False
    ) -> Ran:
        """Operators and weights of the main graph, each as it is written.

        A value that is both fed and computed reaches its readers as fed, and is returned as computed.
        """

    def table_of(self, node: Node, slot: int) -> tuple[int, int] | None:
        """If this operand picks from another, that one's slot and the axis."""

    def read_sample(
        self, name: str, content: bytes, types: Sequence[TensorType]
    ) -> tuple[int | None, str, Data] | None:
        """An input in a file of the format's test data: its position, name and value. None for any other.

        `types` are those of the model's inputs.
        """
