"""Shape rules: from what is known of an operator's operands to what is known of its results.

A format has rules if this package has a module of its name, with a `RULES`:

    RULES = Rules()

    @RULES("MatMul")
    def _matmul(op: Op) -> Tensor:
        return op[0].shaped(common.matmul(op[0].dims, op[1].dims))

`common` has shape arithmetic, `elements` constant propagation, and `loops` control flow.
"""

from importlib import import_module
from importlib.util import find_spec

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
    "rules_for",
]


def rules_for(format: str) -> Rules | None:
    name = f"{__name__}.{format}"
    if not format.isidentifier() or find_spec(name) is None:
        return None
    rules: Rules | None = getattr(import_module(name), "RULES", None)
    return rules
