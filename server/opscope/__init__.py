"""Opscope: a web viewer for neural-network graphs."""
