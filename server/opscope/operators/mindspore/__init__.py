"""MindSpore's primitives."""
