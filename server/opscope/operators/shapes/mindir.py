"""MindIR has MindSpore's primitives."""

from opscope.operators.mindspore.shapes import RULES

__all__ = ["RULES"]
