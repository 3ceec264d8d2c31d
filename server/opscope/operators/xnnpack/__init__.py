"""XNNPACK's operators, as ExecuTorch's delegate names them."""
