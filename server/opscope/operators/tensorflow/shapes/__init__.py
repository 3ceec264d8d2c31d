"""Shape rules for TensorFlow's operators."""

from opscope.opsets.shapes.tensorflow import (  # noqa: F401  (importing a module registers its rules)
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
from opscope.opsets.shapes.tensorflow.registry import RULES

__all__ = ["RULES"]
