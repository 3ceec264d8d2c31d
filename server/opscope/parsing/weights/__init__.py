"""Reads the values of stored tensors, on request and in bounded memory. Its modules load NumPy."""
