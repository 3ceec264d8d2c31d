"""What ONNX and the formats that mirror it have in common."""
