"""Core ML's operators: those of ML Programs, the layers of neural networks, and whole models."""
