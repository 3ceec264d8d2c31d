"""ONNX's standard operators, and those that onnxruntime adds."""
