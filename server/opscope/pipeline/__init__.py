"""Runs the stages from a file to a bundle, in workers or in process."""
