"""All that Opscope asks about operators. A set answers what it can; these defaults know nothing."""

import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple, TypedDict

from opscope.ir import Json, Model, Node, TensorType, Value
from opscope.operators.checks import Check
from opscope.operators.costs import Rule, Site, uncountable
from opscope.operators.meaning import Meaning
from opscope.operators.operations import USUAL_NAMES, AttentionSlots, Operation
from opscope.operators.shapes import Rules, Size
from opscope.operators.sharing import FusedCache, Sharing

# "foreign" is an operator that is not described here; "undefined" is one that its own standard lacks.
Standing = Literal["known", "foreign", "undefined"]

_NO_MEANING = Meaning()
_MULTIPLYING = frozenset({"convolution", "linear", "attention", "recurrent"})
_SOUNDS_MULTIPLYING = re.compile(r"conv(?!ert)|matmul|gemm|attention|lstm|rnn|gru|[._b]mm\b", re.IGNORECASE)


class Documentation(TypedDict):
    title: str
    text: str  # Markdown
    inputs: list[tuple[str, str]]
    outputs: list[tuple[str, str]]
    attributes: list[tuple[str, str]]


class Versioned(NamedTuple):
    """An operator in a model that declares this version of its set."""

    node: Node
    version: int


class OperatorSet:
    """Shape rules and checks are large, so a set imports them only when it is asked for them."""

    has_documentation = False
    loop_ends: tuple[str, ...] = ()  # the operators that hand a value to the next round of a cycle
    versions_by_domain = False  # each domain has its own version, and `revision` knows what they change
    setting_names = USUAL_NAMES  # of the attributes or operands that hold each setting

    def serves(self, domain: str) -> bool:
        return not domain

    def meaning(self, op: str) -> Meaning:
        return _NO_MEANING

    def short_name(self, op: str) -> str:
        """For a box, where room is short."""
        return op

    def bare_name(self, op: str) -> str:
        """Without its namespace and overload, for titles and for pairing it with another set's."""
        return op

    def documentation(self, op: str, domain: str, version: int | None) -> Documentation | None:
        return None

    # Blocks

    def operation_of(self, node: Node) -> Operation | None:
        """For an operator whose meaning says that its operation varies."""
        return None

    def attention_slots(self, node: Node) -> AttentionSlots:
        meaning = self.meaning(node.op)
        query, key, value = (meaning.slots.index(name) if name in meaning.slots else 0 for name in "QKV")
        projects = any(meaning.slots[slot].startswith("W") for slot in meaning.weight_slots)
        return AttentionSlots(query, key, value, meaning.mask_slots, projects)

    def is_idle(self, node: Node) -> bool:
        """Whether a dropout or a concatenation hands its operand on unchanged."""
        return False

    def cast_target(self, node: Node) -> str | None:
        """The dtype that a cast gives, for files that do not state its result's."""
        return None

    # Shapes and validity

    def shape_rules(self) -> Rules | None:
        return None

    def checks(self) -> tuple[Check, ...]:
        return ()

    def standing(self, op: str, domain: str) -> Standing:
        return "foreign" if self.meaning(op) == _NO_MEANING else "known"

    def is_settled(self, domain: str, version: int) -> bool:
        """Whether this version is known in full, so that what it lacks is an error."""
        return False

    # Costs

    def listed_macs_rule(self, op: str) -> Rule | None:
        return None

    def macs_rule(self, op: str) -> Rule | None:
        """None for an operator that does no multiply-accumulates."""
        if rule := self.listed_macs_rule(op):
            return rule
        category = self.meaning(op).category
        multiplies = category in _MULTIPLYING or (category == "other" and _SOUNDS_MULTIPLYING.search(op))
        return uncountable if multiplies else None

    def experts(self, site: Site) -> tuple[int, int] | None:
        """For an operator whose weights are experts: how many a token visits, and how many there are."""
        return None

    def rounds_in_cycles(self, model: Model, graph: int, size_of: Callable[[Value], Size]) -> dict[int, Size]:
        """How often each node runs that lies in a loop written as a cycle. `size_of` gives a scalar."""
        return {}

    def values_in(self, reader: Node, slot: int, width: int, elements: int) -> int | None:
        """How many values an operand of so many elements of `width` bits holds. None if that is not known."""
        return elements

    def values_in_attributes(self, node: Node) -> int | None:
        """The float32 weights that a known operator keeps in attributes. None if they cannot be counted."""
        return 0

    # Memory

    def listed_sharing(self, op: str) -> Sharing | None:
        return None

    def sharing(self, op: str) -> Sharing:
        meant = self.meaning(op)
        forwards = meant.role == "plumbing" or meant.steers
        return self.listed_sharing(op) or (Sharing.FORWARDED if forwards else Sharing.NONE)

    def fused_cache(self, node: Node) -> FusedCache | None:
        """For an attention operator that appends to a key-value cache itself."""
        return None

    def assigned_slot(self, op: str) -> int | None:
        """The operand that an operator stores in a variable."""
        return None

    # Comparing

    def is_default(
        self, node: Node, key: str, omitting: Mapping[str, int], stating: Mapping[str, int]
    ) -> bool:
        """Whether an attribute means the same as its absence. The mappings are the two models' versions."""
        return False

    def revision(self, old: Versioned, new: Versioned, types: list[TensorType | None]) -> str | None:
        """What the later version does otherwise; empty if nothing, and None if that is not known.

        `types` are those of the operands and then the results.
        """
        return None

    def attribute_text(self, key: str, value: Json) -> str | None:
        """For a value that is stored as a code."""
        return None


FOREIGN = OperatorSet()  # for a domain that no set serves: a vendor's MatMul is not the standard one
