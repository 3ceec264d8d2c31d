"""Shape rules for Core ML."""
