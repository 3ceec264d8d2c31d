"""Shape rules: from what is known of an operator's operands to what is known of its results.

An operator set keeps its rules in a table:

    RULES = Rules()

    @RULES("MatMul")
    def _matmul(op: Op) -> Tensor:
        return op[0].shaped(common.matmul(op[0].dims, op[1].dims))

`common` has shape arithmetic, `elements` constant propagation, and `loops` control flow.
"""

from opscope.operators.shapes.rules import Op, Result, Rule, Rules
from opscope.operators.shapes.sizes import UNKNOWN, Expr, Size
from opscope.operators.shapes.tensors import NOTHING, Impossible, Shape, Tensor, Unknown

__all__ = [
    "NOTHING",
    "UNKNOWN",
    "Expr",
    "Impossible",
    "Op",
    "Result",
    "Rule",
    "Rules",
    "Shape",
    "Size",
    "Tensor",
    "Unknown",
]
