"""ONNX, in each of the forms that it is saved in."""

from opscope.formats.onnx import forms
from opscope.parsing.source import Reader

READERS = (
    Reader("ONNX", forms.is_binary, forms.read_binary),
    Reader("ONNX text proto", forms.is_text_proto, forms.read_text_proto, text=True),
    Reader("ONNX JSON", forms.is_json, forms.read_json, text=True),
    Reader("ONNX text syntax", forms.is_syntax, forms.read_syntax, text=True),
)
