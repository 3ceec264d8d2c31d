"""The layers of Darknet."""
