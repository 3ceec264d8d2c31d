"""Answers for TFLite's built-in operators."""

from opscope.operators import Meaning, OperatorSet
from opscope.operators.checks import Check
from opscope.operators.costs import Rule
from opscope.operators.operations import USUAL_NAMES
from opscope.operators.operator_set import Standing
from opscope.operators.shapes import Rules
from opscope.operators.sharing import Sharing, sharing_table
from opscope.operators.tflite import costs, meanings

_SHARING = sharing_table(view="RESHAPE SQUEEZE EXPAND_DIMS BITCAST STABLEHLO_RESHAPE")
_PROGRAMS = ("edgetpu-custom-op", "ethos-u", "DISPATCH_OP")  # compiled for an accelerator


class TfLite(OperatorSet):
    setting_names = USUAL_NAMES | {
        "activation": ("fused_activation_function",),
        "strides": ("stride_h",),
        "transposed": ("adj_y",),
    }

    def meaning(self, op: str) -> Meaning:
        return meanings.meaning(op)

    def shape_rules(self) -> Rules:
        from opscope.operators.tflite.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.RULES.get(op)

    def listed_sharing(self, op: str) -> Sharing | None:
        return _SHARING.get(op)

    def checks(self) -> tuple[Check, ...]:
        from opscope.operators.tflite.checks import CHECKS

        return (CHECKS.run,)

    def standing(self, op: str, domain: str) -> Standing:
        return "known"  # the reader lists every built-in operator, and reports those that are newer

    def assigned_slot(self, op: str) -> int | None:
        return 1 if op == "ASSIGN_VARIABLE" else None


class Custom(OperatorSet):
    def serves(self, domain: str) -> bool:
        return True

    def meaning(self, op: str) -> Meaning:
        return Meaning("control", opaque=True) if op in _PROGRAMS else Meaning()

    def standing(self, op: str, domain: str) -> Standing:
        return "foreign"


OPERATORS = TfLite()
CUSTOM = Custom()
