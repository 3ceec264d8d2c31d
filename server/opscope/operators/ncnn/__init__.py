"""The layers of ncnn."""
