"""Shapes of ncnn's layers, outermost first and without a batch: channels, depth, height, width."""

from opscope.operators.ncnn.shapes import layers, layout, spatial
from opscope.operators.ncnn.shapes.registry import RULES

__all__ = ["RULES", "layers", "layout", "spatial"]
