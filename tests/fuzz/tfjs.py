"""TensorFlow.js's model.json."""

from opscope.formats.common.tfjs import recognition
from opscope.formats.keras import tfjs as layers
from opscope.formats.tensorflow import tfjs as graphs
from opscope.parsing.source import Source
from tests.formats.nets import chain, forms_of
from tests.formats.test_tfjs import graph


def seeds():
    return [
        each["model.json"].encode() for each in (graph(), forms_of("keras")["TensorFlow.js layers"](chain(2)))
    ]


def run(data):
    source = Source("model.json", data, data.decode(errors="replace"))
    (layers if recognition.is_layers_model(source) else graphs).read(source)
