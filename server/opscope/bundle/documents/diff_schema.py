"""The form of the diff JSON. Public, so only ever added to."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from opscope.analysis.converter_steps import Step
from opscope.bundle.documents.graph_schema import GraphTotals
from opscope.ir import Kind
from opscope.running.schema import RunDiff


class DiffDifference(TypedDict):
    """`what`, `before` and `after` are text for people. Null is absent, or too large to show."""

    aspect: Literal["type", "attribute", "dtype", "shape", "wiring", "value", "name", "version"]
    what: str
    before: str | None
    after: str | None


class DiffNode(TypedDict):
    """An operator, input, output or weight. Its name and type are those in `b`, if it is there."""

    kind: Kind
    name: str
    op: str | None
    id_a: str | None
    id_b: str | None
    differences: list[DiffDifference]


class DiffChange(DiffNode):
    """`summary` is the position of its line in the document's `summary`."""

    summary: int
    consequences: list[DiffNode]


class DiffValues(DiffNode):
    """`largest_difference` is absolute, and null unless two finite numbers differ."""

    largest_difference: float | None


class DiffLine(TypedDict):
    """The same edit, made in `count` places. `step` says which of a converter's it is."""

    text: str
    change: Literal["added", "removed", "changed", "renamed", "values"]
    count: int
    step: Step | None


class DiffLayerPair(TypedDict):
    """A layer that does the work of several is in a pair with each."""

    id_a: str
    id_b: str
    name_a: str
    name_b: str


class DiffLayers(TypedDict):
    """The layers that have weights, in two graphs of different formats."""

    count_a: int
    count_b: int
    pairs: list[DiffLayerPair]


class DiffCosts(TypedDict):
    """As in the graph JSON's `totals`."""

    params: int | str
    weight_bytes: int | str | None
    macs: int | str | None
    macs_formula: NotRequired[str]
    unknown_weights: NotRequired[int]
    uncounted: NotRequired[int]


class DiffScope(TypedDict):
    """`path` has the names of the scopes around it, and then its own."""

    path: list[str]
    a: DiffCosts
    b: DiffCosts


class DiffDistance(TypedDict):
    """`relative` is ‖b − a‖ ÷ ‖a‖ over the real values of the `measured` weights, taken as one vector.

    It is null if none was measured, or if they moved away from all zeros.
    """

    relative: float | None
    measured: int
    unmeasured: int


class DiffScopeDrift(DiffDistance):
    """`in_repeat` marks the members of a repeat, such as layers."""

    path: list[str]
    in_repeat: bool


class DiffWeightDrift(DiffDistance):
    name: str
    id_a: str | None
    id_b: str


class DiffDrift(DiffDistance):
    """How far the learned weights of `b` lie from their counterparts. `cause` says why one was not read."""

    cause: str | None
    scopes: list[DiffScopeDrift]
    weights: list[DiffWeightDrift]


class DiffModel(TypedDict):
    format: str
    totals: GraphTotals


class DiffUncompared(TypedDict):
    """`count` things that decide behaviour and could not be compared. `text` says why, for people."""

    aspect: Literal["values", "attributes", "versions", "files", "format"]
    count: int
    text: str


class DiffDocument(TypedDict):
    """What changed from model `a` to model `b`.

    The verdict is `unknown`, and `different` is null, if nothing was found to differ and something is
    `uncompared`, unless structure alone was asked for.
    """

    schema_version: Literal[1]
    verdict: Literal["same", "different", "unknown"]
    different: bool | None
    structure_only: bool
    a: DiffModel
    b: DiffModel
    summary: list[DiffLine]
    added: list[DiffChange]
    removed: list[DiffChange]
    changed: list[DiffChange]
    renamed: list[DiffNode]
    values: list[DiffValues]
    scopes: list[DiffScope]
    drift: DiffDrift | None
    layers: DiffLayers | None
    uncompared: list[DiffUncompared]
    notes: list[str]
    run: NotRequired[RunDiff]  # only if both models were run
