"""Answers for ncnn's layers."""

from opscope.ir import Node
from opscope.operators import Meaning, OperatorSet
from opscope.operators.costs import Rule
from opscope.operators.ncnn import costs
from opscope.operators.ncnn.meanings import MEANINGS
from opscope.operators.operations import USUAL_NAMES, Operation
from opscope.operators.shapes import Rules
from opscope.operators.sharing import FusedCache, Sharing, sharing_table

_SHARING = sharing_table(view="Reshape Flatten Squeeze ExpandDims Dropout")
# For each type: the setting that decides, its default, and the operation of each value.
_VARYING: dict[str, tuple[str, str, dict[str, Operation]]] = {
    "BinaryOp": (
        "op_type",
        "add",
        {
            "add": "add",
            "sub": "subtract",
            "mul": "multiply",
            "div": "divide",
            "pow": "power",
            "max": "clip",
            "min": "clip",
        },
    ),
    "UnaryOp": (
        "op_type",
        "abs",
        {
            "neg": "negate",
            "square": "square",
            "sqrt": "sqrt",
            "rsqrt": "rsqrt",
            "exp": "exp",
            "sin": "sin",
            "cos": "cos",
            "reciprocal": "reciprocal",
            "tanh": "tanh",
        },
    ),
    "Eltwise": ("op_type", "prod", {"prod": "multiply", "sum": "add", "max": "clip"}),
    "Reduction": ("operation", "sum", {"sum": "sum", "mean": "mean", "max": "max"}),
}


class Ncnn(OperatorSet):
    setting_names = USUAL_NAMES | {
        "activation": ("activation_type",),
        "exponent": ("b",),
        "head_size": ("head_size",),
        "outputs": ("qdim",),
        "scalar": ("b",),
        "strides": ("stride_w",),
        "transposed": ("transB",),
    }

    def meaning(self, op: str) -> Meaning:
        return MEANINGS.get(op) or super().meaning(op)

    def operation_of(self, node: Node) -> Operation | None:
        key, default, operations = _VARYING[node.op]
        return operations.get(str(node.attributes.get(key, default)))

    def is_idle(self, node: Node) -> bool:
        return node.attributes.get("scale", 1) == 1 if node.op == "Dropout" else len(node.inputs) == 1

    def shape_rules(self) -> Rules:
        from opscope.operators.ncnn.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.RULES.get(op)

    def listed_sharing(self, op: str) -> Sharing | None:
        return _SHARING.get(op)

    def fused_cache(self, node: Node) -> FusedCache | None:
        return FusedCache((4, 5)) if node.op == "SDPA" and node.attributes.get("kv_cache") else None


OPERATORS = Ncnn()
