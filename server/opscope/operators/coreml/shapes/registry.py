"""The table of rules for a neural network's layers."""

from collections.abc import Callable

from msgspec.structs import replace

from opscope.operators.coreml.layers import DOMAIN
from opscope.operators.shapes import Op, Result, Rule, Rules, Tensor

FLOAT = "float32"  # a network has no other type, even for sizes and indices

RULES = Rules()
RULES.dtypes = lambda op: [] if op.type == "fromRank5" else [FLOAT] * op.output_count


def rule(types: str) -> Callable[[Rule], Rule]:
    def register(shapes: Rule) -> Rule:
        def typed(op: Op) -> Result:
            found = shapes(op)
            return [replace(each, dtype=FLOAT) for each in ([found] if isinstance(found, Tensor) else found)]

        return RULES(types, DOMAIN)(typed)

    return register
