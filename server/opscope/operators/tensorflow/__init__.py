"""TensorFlow's operators, and TorchScript's in the event files that PyTorch writes."""
