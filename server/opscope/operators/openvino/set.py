"""Answers for OpenVINO's operations."""

from opscope.ir import Node
from opscope.operators import Meaning, OperatorSet
from opscope.operators.costs import Rule
from opscope.operators.openvino import costs, meanings
from opscope.operators.operations import USUAL_NAMES, AttentionSlots, Operation
from opscope.operators.shapes import Rules
from opscope.operators.sharing import Sharing, sharing_table

_SHARING = sharing_table(view="Reshape Squeeze Unsqueeze Flatten", unless_converted="Convert")
_SWISHES: dict[float, Operation] = {1: "silu", 1.702: "gelu"}
_ELEMENTWISE: dict[str, Operation] = {"sum": "add", "sub": "subtract", "mul": "multiply", "prod": "multiply"}


class OpenVino(OperatorSet):
    setting_names = USUAL_NAMES | {"causal": ("causal",)}

    def meaning(self, op: str) -> Meaning:
        return meanings.meaning(op)

    def operation_of(self, node: Node) -> Operation | None:
        if node.op == "MVN":
            return "layer_norm" if node.attributes.get("normalize_variance") else None
        if node.op == "Eltwise":
            return _ELEMENTWISE.get(str(node.attributes.get("operation", "sum")))
        slope = node.inputs[1] if len(node.inputs) > 1 else None
        numbers = (slope.data.values if slope.data else None) if slope else (1,)
        return _SWISHES.get(round(numbers[0], 3)) if numbers else None

    def attention_slots(self, node: Node) -> AttentionSlots:
        """A scalar holds the mask's place where only a scale is given, and causal attention ignores it."""
        mask = node.inputs[3] if len(node.inputs) > 3 and node.op == "ScaledDotProductAttention" else None
        is_masked = mask and mask.type.shape != () and not node.attributes.get("causal")
        return AttentionSlots(0, 1, 2, frozenset({3} if is_masked else ()))

    def is_idle(self, node: Node) -> bool:
        return node.op == "Concat" and len(node.inputs) == 1

    def shape_rules(self) -> Rules:
        from opscope.operators.openvino.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.RULES.get(op)

    def listed_sharing(self, op: str) -> Sharing | None:
        return _SHARING.get(op)

    def assigned_slot(self, op: str) -> int | None:
        return 0 if op == "Assign" else None


OPERATORS = OpenVino()
