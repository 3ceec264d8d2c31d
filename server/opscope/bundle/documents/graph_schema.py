"""The graph JSON's types: the one source of its JSON Schema. Public, so only ever added to."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from opscope.ir import Dim, Kind, Provenance, Severity
from opscope.operators import Role
from opscope.structure.tree import Block, DepartureKind, Facts, Origin


class GraphTotals(TypedDict):
    """Counts past 2^53 are strings. A cost is null where it is not known, or has a formula beside it."""

    ops: int
    params: int | str
    active_params: NotRequired[int | str]  # of a whole model whose operators choose among experts
    weight_bytes: int | str | None
    macs: int | str | None
    macs_formula: NotRequired[str]
    activation_bytes: int | str | None
    activation_formula: NotRequired[str]
    uncounted: int | None
    unsized: int | None
    unknown_weights: int
    constant_bytes: int | str | None


class GraphFinding(TypedDict):
    """Something wrong with the model, or worth knowing. `node` is the id of the node it concerns."""

    code: str
    severity: Severity
    message: str
    node: str | None


GraphInput = TypedDict("GraphInput", {"tensor": str, "from": str | None, "port": int, "control": bool})
GraphInput.__doc__ = "An operand: output number `port` of the node `from`. Control edges come last."


class GraphOutput(TypedDict):
    """A tensor. Null is unknown; the shape `[]` is a scalar's. `container` describes a non-tensor."""

    tensor: str
    dtype: str | None
    shape: list[Dim] | None
    origin: Literal["declared", "inferred"] | None
    container: NotRequired[str]


class GraphCall(TypedDict):
    """An operator's use of a branch, loop body or function, by that graph's id."""

    role: str
    graph: str


class GraphNode(TypedDict):
    """An operator, input, output or weight. Only operators have the optional fields, and all of them."""

    kind: Kind
    id: str
    name: str
    op: NotRequired[str]
    role: NotRequired[Role]
    path: NotRequired[list[str]]
    attributes: NotRequired[dict[str, Any]]
    calls: NotRequired[list[GraphCall]]
    inputs: list[GraphInput]
    outputs: list[GraphOutput]


class GraphDifference(TypedDict):
    """One way in which members differ from a repeat's usual one. `nodes` are ids in one such member."""

    kind: DepartureKind
    what: str
    where: str
    value: str
    usual: str
    nodes: list[str]


class GraphVariant(TypedDict):
    """Members of a repeat that are the same, by their positions among its children."""

    label: str
    members: list[int]
    differences: list[GraphDifference]


class GraphVariety(TypedDict):
    """Only a repeat has these. The usual variant is first. `indices` only say which member each one is."""

    variants: NotRequired[list[GraphVariant]]
    indices: NotRequired[list[GraphDifference]]
    uncompared: NotRequired[list[str]]


class GraphScope(GraphVariety):
    """Nodes and scopes that belong together. `block` is what they compute, and `facts` are its figures."""

    kind: Literal["scope"]
    id: str
    name: str
    origin: Origin
    block: NotRequired[Block]
    facts: NotRequired[Facts]
    totals: GraphTotals
    children: "list[GraphScope | GraphNode]"


class GraphRoot(TypedDict):
    """The main graph, or a branch, loop body or function."""

    id: str
    name: str
    children: list[GraphScope | GraphNode]


class GraphDocument(TypedDict):
    """A whole model as Opscope reads it. The main graph is the first of `graphs`."""

    schema_version: Literal[1]
    format: str
    provenance: Provenance
    provenance_reason: NotRequired[str]
    symbols: list[str]
    totals: GraphTotals
    findings: list[GraphFinding]
    graphs: list[GraphRoot]


def json_schema() -> dict[str, Any]:
    from pydantic import TypeAdapter  # slow to import, and reading a model does not need it

    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **TypeAdapter(GraphDocument).json_schema()}
