"""Answers for the layer types of a table."""

from collections.abc import Callable

from opscope.ir import Model, Value
from opscope.operators import Meaning, OperatorSet
from opscope.operators.aten import set as aten
from opscope.operators.costs import Rule
from opscope.operators.operator_set import Standing
from opscope.operators.shapes import Size
from opscope.operators.sharing import Sharing, sharing_table
from opscope.operators.table import costs, meanings
from opscope.operators.tensorflow import set as tensorflow

_SHARING = sharing_table(view="reshape flatten squeeze unsqueeze expanddims dropout")


class Layers(OperatorSet):
    """An exported table keeps its model's spelling, so other sets answer too."""

    loop_ends = tensorflow.OPERATORS.loop_ends

    def serves(self, domain: str) -> bool:
        return True

    def meaning(self, op: str) -> Meaning:
        return meanings.meaning(op)

    def listed_macs_rule(self, op: str) -> Rule | None:
        return aten.OPERATORS.listed_macs_rule(op) if op.startswith("aten::") else costs.RULES.get(op.lower())

    def listed_sharing(self, op: str) -> Sharing | None:
        return aten.OPERATORS.listed_sharing(op) or _SHARING.get(op.lower())

    def short_name(self, op: str) -> str:
        return aten.OPERATORS.short_name(op)

    def bare_name(self, op: str) -> str:
        return aten.OPERATORS.bare_name(op)

    def standing(self, op: str, domain: str) -> Standing:
        return "known" if op.startswith(aten.PREFIXES) else super().standing(op, domain)

    def rounds_in_cycles(self, model: Model, graph: int, size_of: Callable[[Value], Size]) -> dict[int, Size]:
        return tensorflow.OPERATORS.rounds_in_cycles(model, graph, size_of)


OPERATORS = Layers()
