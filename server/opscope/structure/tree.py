"""The result of `structure.build`: how each node is shown, and the scope trees."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Literal

from msgspec import Struct

from opscope.ir.node_columns import NodeColumns

Origin = Literal["declared", "inferred", "repeat", "group"]
Block = Literal[
    "attention",
    "rope",
    "kv-cache",
    "norm",
    "activation",
    "feed-forward",
    "experts",
    "router",
    "patch-embedding",
    "mask",
    "positions",
]
Facts = dict[str, bool | int | str]  # a block's figures, which docs/reference/blocks.md lists


class Noise(IntEnum):
    """Which switch hides a node."""

    NONE = 0
    PLUMBING = 1
    SHAPE = 2
    QUANTIZE = 3
    TRAINING = 4


# The most telling first. An "index" only says which member this is, and makes no variant.
DepartureKind = Literal[
    "shift",
    "mask",
    "precision",
    "operator",
    "attribute",
    "constant",
    "weight",
    "body",
    "added",
    "removed",
    "operand",
    "wiring",
    "index",
]


class Departure(Struct):
    """One way in which members of a repeat differ from its usual member."""

    kind: DepartureKind
    what: str  # "Softmax axis"; empty where the kind says it all
    where: str  # the declared scope below the member, if there is just one
    value: str
    usual: str
    nodes: list[int]  # in one member that differs so


class Variant(Struct):
    label: str  # "sliding window 512", "int8"
    members: list[int]  # positions in the repeat
    departures: list[Departure]


class Variety(Struct):
    """How the members of a repeat differ."""

    variants: list[Variant]  # the usual one first, which has no departures; empty if there is only that
    indices: list[Departure]
    uncompared: list[str] = []  # tables and settings in which they may differ unmarked: "Add 1×1×2048×2048"


class Scope(Struct, eq=False):
    """Never empty, unless it is the root of an empty graph. A repeat's children are all scopes."""

    name: str
    origin: Origin = "declared"
    children: "list[Scope | int]" = []  # scopes and node indices, roughly in the order data flows
    detail: str = ""  # a second line: the module's class, or what the block holds
    parallel: bool = False  # a repeat whose members lie side by side, not in sequence
    block: Block | None = None  # what it computes, if that was recognised; never of a repeat
    facts: Facts = {}
    variety: Variety | None = None  # of a repeat whose members are not all the same


class Removed(Struct):
    """The last nodes of a comparison, which only its first model has. Titles and blocks look past them."""

    first: int
    successors: dict[int, int]  # for those that were replaced, a node that took their place


class Stored(Struct):
    """By node. A stored tensor counts at one node only: its first user, or itself if it has none."""

    is_needed: bytearray  # 0 for dead code, which no result of its graph depends on
    runs: bytearray  # 0 also for what only dead code in other graphs depends on
    depends: bytearray  # a `dependence.Depends`
    params: list[int]
    unknown_weights: list[int]  # 1 if the node has weights that are missing from `params`
    weight_bytes: list[int]  # of the parameters, with their scales and zero points
    constant_bytes: list[int]  # of all other stored tensors
    weights: list[int]  # not by node: the nodes that hold what `weight_bytes` counts
    tables: set[int] = set()  # the nodes that hold masks and rotary tables, which only look like weights


class Structure(Struct):
    # Per node, by index:
    folded: bytearray  # 1 for a weight or constant that is a row in its consumers' boxes, not a box
    noise: bytearray  # a Noise
    stored: Stored
    # Per graph, by index. Each node of the graph, folded or not, is in each tree exactly once.
    full: list[Scope]
    declared: Sequence[Scope]  # only the file's own scopes, untouched
    columns: NodeColumns | None = None  # of the model, if they are at hand

    @property
    def params(self) -> list[int]:
        return self.stored.params

    @property
    def unknown_weights(self) -> list[int]:
        return self.stored.unknown_weights
