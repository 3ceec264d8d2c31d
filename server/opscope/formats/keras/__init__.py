"""Keras models, from their JSON configuration alone."""

from opscope.formats.keras import forms
from opscope.parsing.source import Reader

READERS = (
    Reader("Keras", forms.is_archive, forms.read_archive),
    Reader("Keras configuration", forms.is_json, forms.read_json, text=True),
)
