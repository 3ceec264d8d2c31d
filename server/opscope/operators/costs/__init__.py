"""What rules for multiply-accumulates are made of. docs/reference/costs.md has the definitions."""

from opscope.operators.costs.patterns import uncountable
from opscope.operators.costs.site import Rule, Site, UncountableError

__all__ = ["Rule", "Site", "UncountableError", "uncountable"]
