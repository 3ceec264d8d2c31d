"""What the page reads. The frontend's types are generated from these.

Every `id` is a box id: a node's id (`o12`, `g3.o4`), a graph's (`g0`), or a scope's. A scope is
named by its depth and its first node (`s2.o12`), so links outlive changes elsewhere in the tree.
Inside a call that is opened in place, ids begin with the calling operator's (`o7/g3.o4`).
"""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from opscope.ir import Dim, Severity
from opscope.opsets import Category
from opscope.structure.tree import Origin

TreeName = Literal["full", "declared"]
NoiseName = Literal["plumbing", "shape", "quantize", "training"]
BoxKind = Literal["op", "input", "output", "weight", "scope"]


class Tensor(TypedDict):
    key: str  # the same in every scope that the tensor passes through, and different per call
    name: str
    dtype: str | None
    shape: list[Dim] | None
    container: NotRequired[str]
    preview: NotRequired[str]  # a small constant's value


class Row(TypedDict):
    """A weight or constant, shown inside its consumer."""

    id: str  # the folded node that the consumer reads
    slot: str  # "W"; where the slot has no name, the end of the tensor's name
    shape: list[Dim] | None
    preview: NotRequired[str]


class Box(TypedDict):
    id: str
    kind: BoxKind  # a placeholder operator is an "input"; a called graph is a "scope"
    name: str
    openable: bool  # a scope, or an operator with calls that do not re-enter
    op: NotRequired[str]
    category: NotRequired[Category]  # of a scope: what most of its work is, if anything stands out
    rows: NotRequired[list[Row]]
    more_rows: NotRequired[int]  # rows left out of a long list
    tensor: NotRequired[Tensor]  # of an input, output or weight
    origin: NotRequired[Origin]
    detail: NotRequired[str]
    members: NotRequired[int]  # of a repeat
    parallel: NotRequired[bool]
    ops: NotRequired[int]  # operators inside, hidden and folded ones too
    params: NotRequired[int]
    hidden: NotRequired[int]  # operators inside that the switches hide


class Edge(TypedDict):
    """One tensor, or one node's control edges, as far as it concerns one scope."""

    tensor: Tensor  # for control edges, a key of their own and no type
    source: int | None  # a position in `boxes`; None if it comes from outside the scope
    targets: list[int]  # may hold `source` only when an operator reads its own output
    leaves: bool  # it is also read outside the scope
    control: NotRequired[bool]
    joined: NotRequired[bool]  # it reaches some target across hidden operators


class ScopeView(TypedDict):
    """The direct children of a scope, and the edges that cross any child's border."""

    id: str
    boxes: list[Box]
    edges: list[Edge]


class Link(TypedDict):
    id: str
    kind: BoxKind
    name: str
    op: NotRequired[str]


class Operand(TypedDict):
    slot: str
    tensor: Tensor
    ends: list[Link]  # an input's producer, or an output's consumers
    more_ends: NotRequired[int]
    control: NotRequired[bool]


class Details(TypedDict):
    """A node or scope in the side panel. A scope's operands are the tensors that cross its border."""

    box: Box
    ancestors: list[Link]  # what must be open to see `drawn_as`, from its graph's root inwards
    drawn_as: str  # its own id, or for a folded node that of the first box that has it as a row
    hidden_by: NoiseName | None  # the switch that now hides `drawn_as`
    path: list[str]  # as the file declares it
    attributes: list[tuple[str, Any]]  # pairs, because names from a model are never keys
    metadata: list[tuple[str, str]]
    inputs: list[Operand]
    outputs: list[Operand]
    more_operands: NotRequired[int]
    op_counts: list[tuple[str, int]]  # of a scope, most frequent first
    calls: list[Link]  # each called graph as opened in place, named by its role


class TensorDetails(TypedDict):
    tensor: Tensor
    producer: Link | None
    consumers: list[Link]
    more_consumers: NotRequired[int]


class FindingView(TypedDict):
    code: str
    severity: Severity
    message: str
    node: str | None


class Overview(TypedDict):
    """All that the first picture needs."""

    format: str
    ops: int
    params: int
    metadata: list[tuple[str, str]]
    findings: list[FindingView]
    graphs: list[Link]  # the main graph first
    noise: list[tuple[NoiseName, int]]  # how many boxes each switch hides when it is on
    hide: list[NoiseName]  # the switches that are on in this answer
    open: list[str]  # the scopes that a first view opens
    scopes: list[ScopeView]  # the main graph's root, then each of `open`


class Hit(TypedDict):
    link: Link
    scope: str  # where it is, as text


class SearchResult(TypedDict):
    total: int
    hits: list[Hit]  # the first few hundred, best first


class Marks(TypedDict):
    """Which boxes of some open scopes a search or a trace touches."""

    total: int
    counts: list[tuple[str, int]]  # box id, and how many marked nodes it is, holds or has as rows


class OperatorDoc(TypedDict):
    title: str
    text: str  # Markdown
    inputs: list[tuple[str, str]]
    outputs: list[tuple[str, str]]
    attributes: list[tuple[str, str]]
