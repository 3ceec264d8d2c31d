"""Answers for the operators of derived graphs."""

from opscope.operators import Meaning, OperatorSet
from opscope.operators.costs import Rule
from opscope.operators.costs.site import Site, Size, product
from opscope.operators.derived import DOMAIN
from opscope.operators.notation import Meanings
from opscope.operators.shapes import Rules

_MEANINGS = Meanings()
_MEANINGS.define("linear", "ExpertMatMul", "X W* indices B*")
_MEANINGS.define("layout", "Stack", "W*", carries_constant=True)
_MEANINGS.define("layout", "MaskedScatter", "X condition updates")
_MEANINGS.define("quantization", "Dequantize", "X scale zero groups", carries_constant=True)
_MEANINGS.define("embedding", "RotaryTables", "positions table table")
_MEANINGS.define("arithmetic", "RelativeBuckets", "positions")
_MEANINGS.perform({"matmul": "ExpertMatMul"})


def _expert_product(site: Site) -> Size:
    return product(*site.result(), site.operand(0)[-1])


class Derived(OperatorSet):
    def serves(self, domain: str) -> bool:
        return domain == DOMAIN

    def meaning(self, op: str) -> Meaning:
        return _MEANINGS.get(op) or Meaning()

    def shape_rules(self) -> Rules:
        from opscope.operators.derived.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return _expert_product if op == "ExpertMatMul" else None

    def experts(self, site: Site) -> tuple[int, int] | None:
        return (site.integer("top_k"), site.integer("experts")) if site.node.op == "ExpertMatMul" else None


OPERATORS = Derived()
