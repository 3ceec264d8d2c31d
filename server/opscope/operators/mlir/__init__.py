"""What all of MLIR's dialects share: calls and constants."""
