"""ATen's shape rules: `declared` for files that state every shape, and `inferred` for the others."""
