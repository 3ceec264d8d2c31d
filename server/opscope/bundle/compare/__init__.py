"""The bundle of two models merged."""
