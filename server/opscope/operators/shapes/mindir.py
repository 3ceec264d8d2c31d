"""MindIR has MindSpore's primitives."""

from opscope.opsets.shapes.mindspore import RULES

__all__ = ["RULES"]
