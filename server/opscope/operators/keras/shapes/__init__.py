"""Shape rules for Keras's layers and operations. They go by a layer's settings, never by its weights."""

from opscope.operators.keras.shapes import (  # noqa: F401  (importing a module registers its rules)
    layers,
    operations,
    sequences,
    spatial,
)
from opscope.operators.keras.shapes.calls import RULES
from opscope.operators.keras.shapes.registry import call_results, has_rule

__all__ = ["RULES", "call_results", "has_rule"]
