"""Answers for TOSA's operators."""

from opscope.operators import Meaning, OperatorSet
from opscope.operators.costs import Rule
from opscope.operators.shapes import Rules
from opscope.operators.sharing import Sharing, sharing_table
from opscope.operators.tosa import costs, meanings

_SHARING = sharing_table(view="RESHAPE")


class Tosa(OperatorSet):
    def meaning(self, op: str) -> Meaning:
        return meanings.meaning(op)

    def shape_rules(self) -> Rules:
        from opscope.operators.tosa.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.RULES.get(op)

    def listed_sharing(self, op: str) -> Sharing | None:
        return _SHARING.get(op)

    def assigned_slot(self, op: str) -> int | None:
        return 0 if op == "VARIABLE_WRITE" else None


OPERATORS = Tosa()
