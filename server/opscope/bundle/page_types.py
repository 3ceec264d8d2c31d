"""What the page reads. The frontend's types are generated from these.

Every `id` is a box id: a node's id (`o12`, `g3.o4`), a graph's (`g0`), or a scope's. A scope is
named by its depth and its first node (`s2.o12`), so links outlive changes elsewhere in the tree.
Inside a call that is opened in place, ids begin with the calling operator's (`o7/g3.o4`).
"""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from opscope.ir import Dim, Provenance, Severity
from opscope.operators import Category
from opscope.structure.tree import Block, DepartureKind, Facts, Origin

TreeName = Literal["full", "declared"]
NoiseName = Literal["plumbing", "shape", "quantize", "training"]
BoxKind = Literal["op", "input", "output", "weight", "scope"]
Change = Literal["added", "removed", "changed"]


class Tensor(TypedDict):
    key: str  # the same in every scope that the tensor passes through, and different per call
    name: str
    dtype: str | None
    shape: list[Dim] | None
    container: NotRequired[str]
    preview: NotRequired[str]  # a small constant's value
    inferred: NotRequired[bool]  # some of its type was worked out, not declared


class Costs(TypedDict):
    """None stands for a cost that needs symbols to be bound first."""

    params: int
    weight_bytes: int
    macs: int | None
    activation_bytes: int | None
    macs_formula: NotRequired[str]  # beside None
    activation_formula: NotRequired[str]
    uncounted: NotRequired[int]  # operators whose MACs could not be counted
    unsized: NotRequired[int]  # operators whose activations could not
    unknown_weights: NotRequired[int]  # operators whose weights are missing from `params` and `weight_bytes`
    constant_bytes: NotRequired[int]  # of the stored tensors that are not parameters


class Row(TypedDict):
    """A weight or constant, shown inside its consumer."""

    id: str  # the folded node that the consumer reads
    slot: str  # "W"; where the slot has no name, the end of the tensor's name
    shape: list[Dim] | None
    preview: NotRequired[str]


class Pattern(TypedDict):
    """Which members of a repeat are of which variant."""

    labels: list[str]  # the usual variant's first
    members: list[int]  # for each, a position in `labels`


class BoxDrift(TypedDict):
    """How far weights moved. The first two are sums of squares: of the changes, and of the old values."""

    moved: float
    before: float
    measured: int  # weights
    unmeasured: int


class Box(TypedDict):
    id: str
    kind: BoxKind  # a placeholder operator is an "input"; a called graph is a "scope"
    name: str
    openable: bool  # a scope, or an operator with calls that do not re-enter
    op: NotRequired[str]
    short_op: NotRequired[str]  # where room is short, if that differs
    category: NotRequired[Category]  # of a scope: what most of its work is, if anything stands out
    rows: NotRequired[list[Row]]
    more_rows: NotRequired[int]  # rows left out of a long list
    tensor: NotRequired[Tensor]  # of an input, output or weight
    origin: NotRequired[Origin]
    detail: NotRequired[str]
    block: NotRequired[Block]  # what a scope computes, if that was recognised
    facts: NotRequired[Facts]  # its figures
    figures: NotRequired[str]  # the most telling of them, in words
    members: NotRequired[int]  # of a repeat
    parallel: NotRequired[bool]
    pattern: NotRequired[Pattern]  # of a repeat whose members differ
    variant: NotRequired[tuple[int, str]]  # of such a member: its position in `labels`, and that label
    ops: NotRequired[int]  # operators inside, hidden and folded ones too
    params: NotRequired[int]
    unknown_weights: NotRequired[int]  # operators whose weights are missing from `params`
    hidden: NotRequired[int]  # operators inside that the switches hide
    # Only in analysed answers, and of everything that the box is, holds, calls or has as rows:
    costs: NotRequired[Costs]
    dtype: NotRequired[str]  # of its result; of a scope, the most common one
    resolution: NotRequired[list[Dim]]  # of a scope: the height and width at which most convolutions work
    device: NotRequired[str]  # of a scope, the most common one
    errors: NotRequired[int]
    warnings: NotRequired[int]
    # Only in a comparison:
    change: NotRequired[Change]  # of a scope: only if all of it was added or removed
    changes: NotRequired[int]  # inside a scope or call
    drift: NotRequired[BoxDrift]


class Edge(TypedDict):
    """One tensor, or one node's control edges, as far as it concerns one scope."""

    tensor: Tensor  # for control edges, a key of their own and no type
    source: int | None  # a position in `boxes`; None if it comes from outside the scope
    targets: list[int]  # may hold `source` only when an operator reads its own output
    leaves: bool  # it is also read outside the scope
    control: NotRequired[bool]
    joined: NotRequired[bool]  # it reaches some target across hidden operators
    change: NotRequired[Change]  # in a comparison; such an edge has a tensor key of its own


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
    short_op: NotRequired[str]  # where room is short, if that differs


class Operand(TypedDict):
    slot: str
    tensor: Tensor
    ends: list[Link]  # an input's producer, or an output's consumers
    more_ends: NotRequired[int]
    control: NotRequired[bool]
    stored: NotRequired[str]  # the node whose stored values it is or is made from


class FindingView(TypedDict):
    code: str
    severity: Severity
    message: str
    node: str | None
    name: NotRequired[str]  # the node's, or else its type


class Difference(TypedDict):
    what: str  # "type", "name", "attribute strides", "input 1", "output 0"
    before: str | None
    after: str | None
    nodes: NotRequired[tuple[list[Link], list[Link]]]  # of an edit: the first few that went, and that came


class DepartureView(TypedDict):
    kind: DepartureKind
    what: str
    where: str
    value: str
    usual: str
    nodes: list[Link]  # the first few


class VariantView(TypedDict):
    number: int  # its position in the pattern's labels
    label: str
    count: int
    members: list[Link]  # the first few
    departures: list[DepartureView]  # from the usual variant


class VarietyView(TypedDict):
    variants: list[VariantView]
    more_variants: int
    indices: list[DepartureView]
    uncompared: list[str]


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
    findings: NotRequired[list[FindingView]]  # analysed: its own, or the first few inside it
    differences: NotRequired[list[Difference]]  # in a comparison; of a scope, its costs
    variety: NotRequired[VarietyView]  # of a repeat whose members differ; of a member, its own variant


class TensorDetails(TypedDict):
    tensor: Tensor
    producer: Link | None
    consumers: list[Link]
    more_consumers: NotRequired[int]


class Terminals(TypedDict):
    """The main graph's first inputs and outputs, whichever scopes they are drawn in."""

    inputs: list[Box]
    outputs: list[Box]
    more_inputs: int
    more_outputs: int


class Overview(TypedDict):
    """All that the first picture needs."""

    format: str
    format_title: str
    has_documentation: bool  # of its operators
    provenance: Provenance
    provenance_reason: str
    architecture: list[str]  # a few lines drawn from the blocks
    ops: int
    params: int
    unknown_weights: int  # operators whose weights are missing from `params`
    metadata: list[tuple[str, str]]
    findings: list[FindingView]
    graphs: list[Link]  # the main graph first
    terminals: Terminals
    noise: list[tuple[NoiseName, int]]  # how many boxes each switch hides when it is on
    hide: list[NoiseName]  # the switches that are on in this answer
    open: list[str]  # the scopes that a first view opens
    unframed: list[str]  # those of them that are drawn with no border or title, such as wrappers
    scopes: list[ScopeView]  # the main graph's root, then each of `open`


class OpType(TypedDict):
    op: str
    count: int
    costs: Costs


class MemoryPoint(TypedDict):
    bytes: int  # of the activations that are alive while the operator runs
    operator: Link


class MemoryTensor(TypedDict):
    name: str
    dtype: str | None
    shape: list[Dim] | None
    bytes: int
    producer: Link


class MemoryView(TypedDict):
    """What one run needs. None stands for a figure that needs symbols to be bound first."""

    weight_bytes: int
    constant_bytes: int
    kv_cache_bytes: int | None
    kv_cache_bits: NotRequired[int]  # of each of its values, if all have the same
    kv_cache_formula: NotRequired[str]  # beside None
    peak_activation_bytes: int | None
    total_bytes: int | None
    unsized: int  # tensors that are missing from the peak
    kv_cache_unsized: int  # and from the cache
    steps: int  # operators that run
    curve: list[MemoryPoint]  # the highest point of each of a few hundred equal stretches of the run
    peak_tensors: list[MemoryTensor]  # the largest that are alive at the peak


class AnalysisView(TypedDict):
    """What analysis says about the whole model, for one binding of its symbols."""

    symbols: list[str]  # those that a user can bind, bound or not
    sizes: list[tuple[str, int]]  # of those that are bound
    shapes: list[tuple[str, str]]  # the inputs that a user can give a shape, each with the one it has, if any
    totals: Costs
    active_params: NotRequired[int]  # of a mixture of experts: those that one token uses
    memory: MemoryView
    op_types: list[OpType]
    findings: list[FindingView]  # the readers' too; the first few hundred, gravest first
    errors: int
    warnings: int
    tensors: int
    complete_tensors: int
    has_devices: bool


class Quantization(TypedDict):
    scales: list[float]  # the first few
    zero_points: list[int]
    channels: int
    axis: int | None
    real_first: list[float | str]
    real_minimum: float | None
    real_maximum: float | None


class WeightSummary(TypedDict):
    """Statistics are over the finite values, and None if there are none."""

    name: str
    dtype: str | None
    shape: list[int]
    first: list[float | str]  # NaN, infinities, text and integers past 2^53 are strings
    minimum: float | None
    maximum: float | None
    mean: float | None
    deviation: float | None
    count: int
    zeros: int
    nans: int
    infinities: int
    histogram: list[int]  # equal bins from the minimum to the maximum
    unscaled: str | None  # why a quantized tensor has no `quantization`
    quantization: Quantization | None


class DataColumn(TypedDict):
    name: str
    unit: str
    total: float
    left_out: float  # the sum of the rows that matched no node
    values: list[tuple[str, float]]  # by id, for operators and summed for scopes and callers


class OwnData(TypedDict):
    """A user's values by node, from a profile or a table."""

    columns: list[DataColumn]
    rows: int
    matched: int
    unmatched: list[str]  # the first few hundred names


class ChangeGroup(TypedDict):
    """The same edit, in one place or many."""

    text: str  # "MatMul became MatMulInteger, Cast, Mul"
    change: Change | Literal["replaced", "renamed", "values"]
    count: int
    places: list[Link]  # one node of the merged graph for each; of a vast number, for the first


class Uncompared(TypedDict):
    aspect: Literal["values", "attributes", "versions", "files", "format"]
    count: int
    text: str


class ChangeCounts(TypedDict):
    added: int
    removed: int
    changed: int


class Movement(TypedDict):
    total: BoxDrift
    leads: bool  # it says more than the edits do, so the picture shows it first
    cause: str  # why some weights were not read
    farthest: list[tuple[Link, str, BoxDrift]]  # a few weights, with their names


class Comparison(TypedDict):
    names: tuple[str, str]
    verdict: Literal["same", "different", "unknown"]
    edits: ChangeCounts  # the sums of the groups, listed or not
    replaced: int  # edits too
    nodes: ChangeCounts
    groups: list[ChangeGroup]
    unlisted: int  # groups
    uncompared: list[Uncompared]
    notes: list[str]  # of operator sets in another version
    movement: Movement | None


class CostComparison(TypedDict):
    symbols: list[str]  # of either model
    shapes: list[tuple[str, str]]
    errors: int  # among the findings of both, with these sizes
    before: Costs
    after: Costs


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
