"""TOSA's operators."""
