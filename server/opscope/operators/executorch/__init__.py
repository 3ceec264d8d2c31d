"""ExecuTorch's kernels: ATen's operators under other names, and a few of its own."""
