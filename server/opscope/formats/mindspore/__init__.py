"""MindSpore's ANF graphs: JSON, binary and summary event files."""

from opscope.formats.mindspore import forms
from opscope.parsing.source import Reader

READERS = (
    Reader("MindSpore JSON", forms.is_json, forms.read_json, text=True),
    Reader("MindSpore summary file", forms.is_summary, forms.read_summary),
    Reader("MindSpore graph", forms.is_binary, forms.read_binary),
)
