"""What onnxruntime refuses in one operator."""
