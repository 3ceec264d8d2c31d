"""TFLite's built-in operators."""
