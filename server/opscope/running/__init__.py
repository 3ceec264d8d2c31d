"""Runs a model piece by piece, on the runtime that its format names. See docs/reference/run.md."""
