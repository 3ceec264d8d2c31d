"""Runs a model piece by piece, on the runtime that its format names. docs/run.md says what is measured."""
