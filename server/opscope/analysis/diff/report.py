"""What a comparison finds. Nodes are indices into the first model (`a`) and the second (`b`)."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from opscope.analysis.converter_steps import Step

Kind = Literal["added", "removed", "changed", "renamed", "values"]
Aspect = Literal["type", "attribute", "dtype", "shape", "wiring", "value", "name", "version"]
Verdict = Literal["same", "different", "unknown"]


class Difference(Struct, frozen=True, gc=False):
    aspect: Aspect
    what: str  # "attribute strides", "input 1"
    before: str | None
    after: str | None


class Change(Struct, eq=False):
    kind: Kind
    a: int | None
    b: int | None
    differences: list[Difference] = []
    consequences: "list[Change]" = []  # these have none of their own
    largest: float | None = None  # of the differences between a weight's values


@dataclass
class ChangeLists:
    removed: dict[int, Change] = field(default_factory=dict)  # by the node of a, in data order
    added: dict[int, Change] = field(default_factory=dict)  # by the node of b, in data order
    changed: dict[int, Change] = field(default_factory=dict)  # by the node of b
    values: list[Change] = field(default_factory=list)
    renamed: list[Change] = field(default_factory=list)


class Edit(Struct, eq=False):
    """What one would call a single change, such as one operator giving way to three."""

    changes: list[Change]  # the first is the place to look at


class Group(Struct):
    """The same edit, in one place or many."""

    text: str
    kind: Kind
    edits: list[Edit]
    step: Step | None = None

    @property
    def is_structural(self) -> bool:
        return self.kind not in ("renamed", "values")

    @property
    def is_replacement(self) -> bool:
        """Whether its edits remove operators and add others in their place."""
        return self.kind == "changed" and self.edits[0].changes[0].kind != "changed"


class Uncompared(Struct, frozen=True):
    aspect: Literal["values", "attributes", "versions", "files", "format"]
    count: int
    text: str
