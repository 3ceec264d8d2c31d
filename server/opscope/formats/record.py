"""The record that says everything about one format. docs/adding-a-format.md has a worked example."""

import pkgutil
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from opscope.ir import Limits, Model, Node, TensorType, Value
from opscope.operators import FOREIGN, Meaning, OperatorSet
from opscope.parsing.cleaned import Cleaned
from opscope.parsing.source import Read, Source

if TYPE_CHECKING:  # with it comes NumPy
    from opscope.formats.programs import Cutter, Runner
    from opscope.parsing.weights.reader import WeightReader

T = TypeVar("T")
ReadHeader = Callable[[Read, int, Limits], object]  # also takes the file's size

# Counts the releases that added forms. A folder's model is sought among earlier editions' forms first, so
# that one which was stored opens as the same model when its other files become readable too.
EDITION = 2

_MOST_REMEMBERED = 256  # domains, of which a file may name any number


class Lazy(Generic[T]):
    """Names an object as `module:name`, and imports it when called. Other formats' files then never do."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self) -> T:
        found: T = pkgutil.resolve_name(self._name)
        return found


@dataclass(frozen=True)
class Form:
    """One encoding of a format."""

    recognises: Callable[[Source], bool]  # by content, quickly; true of a damaged file of its kind too
    read: Callable[[], Callable[[Source], Model]]  # gives the reader, which raises ReadError
    text: bool = False  # it is asked only about sources that have `text`, and otherwise only about the rest
    clean: Callable[[str], Cleaned] | None = None  # sets aside what surrounds pasted text
    # If the reader needs only part of a file: reads that part, in few pieces. Such a file may have any size,
    # and opens from a hub without its weights.
    header: Lazy[ReadHeader] | None = None
    # Whether its files can be uploaded without their large weights: the reader touches none of those, or a
    # text holds none. It must open other files with `parsing/partial.py`.
    splits: bool = False
    edition: int = EDITION  # the first that read it


class Lookalike(NamedTuple):
    """A kind of file that people mistake for this format."""

    signature: bytes  # an expression that matches at the file's start
    cause: str  # what it is, and what to do instead


@dataclass(frozen=True)
class Conventions:
    """What the format's runtimes allow, where that is not a matter of single operators."""

    allows_cycles: bool = False
    allows_recursion: bool = True
    needs_distinct_names: bool = False  # of operators, and the reader does not report repeats
    runs_only_what_main_calls: bool = False  # otherwise any graph may be an entry point
    calls_by_position: bool = False  # each operand and result of a call has its counterpart in the function
    has_effects: bool = True  # an operator may act although nothing reads its results
    load_faults: tuple[str, ...] = ()  # findings that stop a model even in a branch that is never taken
    tolerated: tuple[str, ...] = ()  # findings that do not keep a model from running
    leftovers: tuple[str, ...] = ()  # findings about what tracing leaves in healthy files
    assumed_dtype: str | None = None  # what to count bytes in, if the format never states a dtype
    resizable_inputs: bool = False  # an input's stated shape is an example, which the user may replace
    paths_are_placements: bool = False  # they say where operators run, and cut across the model's blocks
    has_notes: bool = False  # its writers put names and notes among the attributes
    records_every_attribute: bool = False  # the reader keeps in `Node.unshown` all that it abridges


class Excerpt(NamedTuple):
    """What is to be written of a model, in any format, with what the analysis knows of it."""

    model: Model
    graphs: Sequence[int]  # the main one first
    nodes: list[tuple[int | None, Node]]  # without a position if it stands for a tensor at the border
    type_of: Callable[[Value], TensorType]
    counts: Callable[[int], tuple[str, str]]  # a node's parameters and MACs, as text


class Runtime(NamedTuple):
    """What runs the format's models. It is no dependency, so it may be absent."""

    module: str  # that `runner` imports
    extra: str  # of Opscope's package, which installs it
    runner: "Lazy[type[Runner]]"


class Live(NamedTuple):
    """A model in the caller's memory, with what to call it with."""

    model: object
    arguments: tuple[object, ...] = ()
    keywords: Mapping[str, object] = {}
    needs_values: bool = True  # otherwise its weights may be left out

    @staticmethod
    def failure(error: Exception) -> str:
        """A framework's message can run to pages."""
        first = next(filter(str.strip, str(error).splitlines()), "")
        return f"{type(error).__name__}: {first.strip():.400}"


class Serialised(NamedTuple):
    path: Path  # a file of any format
    reason: str = ""  # why it has no graph
    shapes: Mapping[str, tuple[int, ...]] = {}  # of the example, where the file does not keep them


class FolderModel(NamedTuple):
    """A folder that is a checkpoint. Unlike one with a mark, it may hold other models too."""

    file: str  # that its reader is given
    owned: Collection[str]  # the files and folders in it that are no models by themselves
    has_weights: bool  # without them, it gives way to any other model in it
    unread: Collection[str] = ()  # files whose names show that no format need be asked about them


def _no_companions(_file: Path, _model: Model) -> dict[str, int | None]:
    return {}


@dataclass(frozen=True, eq=False)
class Format:
    name: str  # as in the graph JSON
    title: str  # for messages and the page
    forms: tuple[Form, ...] = ()
    # An operator belongs to the first set that serves its domain.
    operator_sets: tuple[Lazy[OperatorSet], ...] = ()
    weights: "Lazy[type[WeightReader]]" = field(default=Lazy("opscope.parsing.weights.reader:WeightReader"))
    conventions: Conventions = Conventions()
    lookalikes: tuple[Lookalike, ...] = ()
    # A folder that holds a file of one of these names is one model, whatever else is in it.
    folder_marks: tuple[str, ...] = ()
    # Takes a folder and the names of the files in it.
    folder_model: Callable[[Path, Collection[str]], FolderModel | None] | None = None
    # As `Model.named_files`: the files that belong to a model although it does not name them.
    companions: Callable[[Path, Model], dict[str, int | None]] = _no_companions
    # For a format that splits a model among files: from any file's name, that of its model's first.
    first_part: Callable[[str], str] | None = None
    # Of the names in a folder, those that only serve a model beside them, as its tokenizer does.
    accessories: Callable[[Collection[str]], Collection[str]] | None = None
    # For weights that are stored apart: from such a file's name, those that its description may have. If one
    # lies beside it and has it among its `Model.named_files`, opening either opens the model.
    described_by: Callable[[str], Sequence[str]] | None = None
    # For weights that lie in a folder below their description: from such a file, that description.
    described_above: Callable[[Path], Path | None] | None = None
    # The models among a repository's files, going by names alone. For each file or folder that is one, the
    # files that it needs. Each of them is short, or of a form that has a `header`.
    offered: Callable[[Sequence[str]], Mapping[str, list[str]]] | None = None
    # Writes an object of the format's own library into a folder, and gives None for any other object.
    serialise: Lazy[Callable[[Live, Path], Serialised | None]] | None = None
    # By the name that `export --to` takes.
    writers: Mapping[str, Lazy[Callable[[Excerpt], bytes]]] = field(default_factory=dict)
    # Writes part of a model as a model. `export --to` takes the format's own name for that.
    cutter: "Lazy[type[Cutter]] | None" = None
    runtime: Runtime | None = None  # it needs `cutter` too

    def operators(self, domain: str = "") -> OperatorSet:
        if (found := self._by_domain.get(domain)) is None:
            sets = (each() for each in self.operator_sets)
            found = next((each for each in sets if each.serves(domain)), FOREIGN)
            if len(self._by_domain) < _MOST_REMEMBERED:
                self._by_domain[domain] = found
        return found

    def meaning(self, node: Node) -> Meaning:
        return self.operators(node.domain).meaning(node.op)

    def preload(self) -> None:
        """Import what reading a file needs."""
        for form in self.forms:
            form.read()
        for operators in self.operator_sets:
            operators()

    @cached_property
    def _by_domain(self) -> dict[str, OperatorSet]:
        return {}
