"""All rules, for any spelling of an operator."""

from opscope.operators.aten.names import plain_name
from opscope.operators.aten.shapes import (  # noqa: F401  (they register their rules)
    arithmetic,
    control,
    creation,
    indexing,
    layers,
    layout,
    lists,
    spatial,
)
from opscope.operators.aten.shapes.arguments import BY_NAME
from opscope.operators.shapes import Op, Result, Rules


def has_rule(op: str) -> bool:
    return BY_NAME.find("", plain_name(op)) is not None


def results(op: Op) -> Result:
    name = plain_name(op.type)
    rule = BY_NAME.find("", name) or BY_NAME.find("", name.removesuffix("_copy"))
    return rule(op) if rule else ()


def _dtypes(op: Op) -> list[str | None]:
    """Of an operator whose rule gave up."""
    name = plain_name(op.type)
    keeps = name in layout.KEEP_DTYPE and op[0].container is None and "self" not in op.attributes
    return [op[0].dtype] if keeps else []


RULES = Rules()
RULES.fallback = results
RULES.dtypes = _dtypes
