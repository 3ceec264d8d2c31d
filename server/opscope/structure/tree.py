"""The result of `structure.build`: how each node is shown, and the scope trees."""

from enum import IntEnum
from typing import Literal

from msgspec import Struct

Origin = Literal["declared", "inferred", "repeat", "group"]


class Noise(IntEnum):
    """Which switch hides a node."""

    NONE = 0
    PLUMBING = 1
    SHAPE = 2
    QUANTIZE = 3
    TRAINING = 4


class Scope(Struct, eq=False):
    """Never empty, unless it is the root of an empty graph. A repeat's children are all scopes."""

    name: str
    origin: Origin = "declared"
    children: "list[Scope | int]" = []  # scopes and node indices, roughly in the order data flows
    detail: str = ""  # a second line: the module's class, or what the block holds
    parallel: bool = False  # a repeat whose members lie side by side, not in sequence


class Structure(Struct):
    # Per node, by index:
    folded: bytearray  # 1 for a weight or constant that is a row in its consumers' boxes, not a box
    noise: bytearray  # a Noise
    params: list[int]  # parameters counted at this node; a shared weight counts at one node only
    # Per graph, by index. Each node of the graph, folded or not, is in each tree exactly once.
    full: list[Scope]
    declared: list[Scope]  # only the file's own scopes, untouched
    unknown_weights: list[int]  # per node: 1 if it has weights that are missing from `params`
