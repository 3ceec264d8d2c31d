"""Shape rules for ONNX and for the operators that onnxruntime adds to it."""

from opscope.operators.onnx.shapes import (  # noqa: F401  (importing a module registers its rules)
    arithmetic,
    attention,
    classical,
    containers,
    control,
    fused,
    indexing,
    layers,
    layout,
    library,
    spatial,
)
from opscope.operators.onnx.shapes.registry import RULES

__all__ = ["RULES"]
