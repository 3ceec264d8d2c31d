"""PyTorch's operators, as torch.export and TorchScript name them."""
