"""Reads the values of stored tensors, on request and in bounded memory. Importing this loads NumPy."""

from opscope.readers.weights.opened import OpenModel, open_model

__all__ = ["OpenModel", "open_model"]
