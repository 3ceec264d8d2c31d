"""Keras's layers and operations."""
