"""Answers for TensorFlow's operators, and TorchScript's in the event files that PyTorch writes."""

from collections.abc import Callable

from opscope.ir import Model, Value
from opscope.operators import Meaning, OperatorSet
from opscope.operators.aten import set as aten
from opscope.operators.checks import Check
from opscope.operators.costs import Rule
from opscope.operators.operations import USUAL_NAMES
from opscope.operators.operator_set import Standing
from opscope.operators.shapes import Rules, Size
from opscope.operators.sharing import Sharing, sharing_table
from opscope.operators.tensorflow import costs, meanings

_SHARING = sharing_table(view="Reshape Squeeze ExpandDims Bitcast", in_place="Assign AssignAdd AssignSub")


class TensorFlow(OperatorSet):
    setting_names = USUAL_NAMES | {"transposed": ("transpose_b", "adj_y"), "activation": ("fused_ops",)}
    loop_ends = ("NextIteration", "RefNextIteration")

    def meaning(self, op: str) -> Meaning:
        return meanings.meaning(op)

    def shape_rules(self) -> Rules:
        from opscope.operators.tensorflow.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return aten.OPERATORS.listed_macs_rule(op) if op.startswith("aten::") else costs.RULES.get(op)

    def listed_sharing(self, op: str) -> Sharing | None:
        return _SHARING.get(op)

    def checks(self) -> tuple[Check, ...]:
        from opscope.operators.tensorflow.checks import CHECKS

        return (CHECKS.run,)

    def bare_name(self, op: str) -> str:
        return aten.OPERATORS.bare_name(op)

    def standing(self, op: str, domain: str) -> Standing:
        is_known = super().standing(op, domain) == "known" or op.startswith(aten.PREFIXES)
        return "known" if is_known or ("", op) in self.shape_rules().by_type else "foreign"

    def rounds_in_cycles(self, model: Model, graph: int, size_of: Callable[[Value], Size]) -> dict[int, Size]:
        from opscope.operators.tensorflow.shapes.rounds import rounds

        return rounds(model, graph, size_of)

    def assigned_slot(self, op: str) -> int | None:
        return 1 if op == "AssignVariableOp" else None


OPERATORS = TensorFlow()
