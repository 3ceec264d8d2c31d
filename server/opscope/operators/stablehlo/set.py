"""Answers for StableHLO's operators, which are named with their dialect, as `stablehlo.add`."""

from opscope.ir import Node
from opscope.operators import Meaning, OperatorSet
from opscope.operators.costs import Rule
from opscope.operators.operations import USUAL_NAMES, Operation
from opscope.operators.shapes import Rules
from opscope.operators.sharing import Sharing, sharing_table
from opscope.operators.stablehlo import costs
from opscope.operators.stablehlo.meanings import MEANINGS
from opscope.operators.stablehlo.names import DIALECTS, bare

_SHARING = sharing_table(
    view="reshape dynamic_reshape bitcast_convert",
    strided="broadcast broadcast_in_dim dynamic_broadcast_in_dim",
)
_REDUCTIONS: dict[str, Operation] = {"add": "sum", "maximum": "max", "and": "logic", "or": "logic"}


class StableHlo(OperatorSet):
    setting_names = USUAL_NAMES | {
        "axes": ("dimensions", "dimension"),
        "equation": ("einsum_config",),
        "strides": ("window_strides",),
    }

    def serves(self, domain: str) -> bool:
        return domain in DIALECTS

    def meaning(self, op: str) -> Meaning:
        return MEANINGS.get(bare(op)) or super().meaning(op)

    def short_name(self, op: str) -> str:
        return op.rpartition(".")[2]

    def bare_name(self, op: str) -> str:
        return bare(op)

    def operation_of(self, node: Node) -> Operation | None:
        return _REDUCTIONS.get(str(node.attributes.get("applies")))

    def shape_rules(self) -> Rules:
        from opscope.operators.stablehlo.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.RULES.get(bare(op))

    def listed_sharing(self, op: str) -> Sharing | None:
        return _SHARING.get(bare(op))


OPERATORS = StableHlo()
