"""The table of rules, and what they share."""

from opscope.operators.shapes import Op, Rules, Unknown

RULES = Rules()
UNSET = -233  # ncnn's mark for a size that is left to the layer


def refuse_expressions(op: Op) -> None:
    """Sizes that are written as expressions in the operands' sizes are not worked out."""
    if any(key.endswith(("_expr", "_batch_axis")) for key in op.attributes):
        raise Unknown
