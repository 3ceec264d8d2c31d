"""Reads the values of stored tensors, on request and in bounded memory. Importing this loads NumPy."""

from opscope.loading.opened import OpenModel, may_have_rest, open_model

__all__ = ["OpenModel", "may_have_rest", "open_model"]
