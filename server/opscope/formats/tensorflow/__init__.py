"""TensorFlow's GraphDef, MetaGraphDef, SavedModel and event files."""

from opscope.formats.tensorflow import events, forms
from opscope.parsing.source import Reader

READERS = (
    Reader("TensorFlow event file", events.is_event_file, events.read),
    Reader("TensorFlow", forms.is_binary, forms.read_binary),
    Reader("TensorFlow text proto", forms.is_text, forms.read_text, text=True),
)
