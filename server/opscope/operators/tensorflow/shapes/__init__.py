"""Shape rules for TensorFlow's operators."""

from opscope.operators.tensorflow.shapes import (  # noqa: F401  (importing a module registers its rules)
    arithmetic,
    audio,
    control,
    indexing,
    layers,
    layout,
    lists,
    ragged,
    sources,
    spatial,
    training,
)
from opscope.operators.tensorflow.shapes.registry import RULES

__all__ = ["RULES"]
