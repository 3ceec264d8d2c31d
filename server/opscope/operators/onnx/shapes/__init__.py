"""Shape rules for ONNX and for the operators that onnxruntime adds to it."""

from opscope.opsets.shapes.onnx import (  # noqa: F401  (importing a module registers its rules)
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
from opscope.opsets.shapes.onnx.registry import RULES

__all__ = ["RULES"]
