"""What operators mean, cost and give. Each operator set is a folder, which formats share."""

from opscope.operators.meaning import Category, Meaning, Role
from opscope.operators.operator_set import FOREIGN, OperatorSet

__all__ = ["FOREIGN", "Category", "Meaning", "OperatorSet", "Role"]
