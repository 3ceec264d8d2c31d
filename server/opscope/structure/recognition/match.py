"""What the rules find."""

from msgspec import Struct

from opscope.structure.tree import Block, Facts


class Match(Struct, eq=False):
    """A block, or one step of a block."""

    title: str
    nodes: set[int]
    block: Block | None = None
    facts: Facts = {}
    inner: "list[Match]" = []
    core: list[int] = []  # the nodes whose declared scope is the block's. If none, it moves out to hold all
    entry: int = -1  # the node whose result it works on
    exit: int = -1  # the node that makes its result
    detail: str = ""  # the second line of a step
    settled: bool = True  # nothing inside it is left to recover
