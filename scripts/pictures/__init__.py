"""The manual's pictures, taken by following each guide in a browser."""
