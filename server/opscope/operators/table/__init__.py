"""The layer types of a table."""
