"""The example models of the start page."""
