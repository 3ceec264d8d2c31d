"""PyTorch's exported programs, from their JSON alone."""

from opscope.formats.pt2 import forms
from opscope.parsing.source import Reader

READERS = (
    Reader("PyTorch .pt2", forms.is_archive, forms.read_archive),
    Reader("PyTorch exported program", forms.is_json, forms.read_json, text=True),
)
