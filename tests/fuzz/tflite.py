"""TFLite, and with it the FlatBuffers reader and FlexBuffer options."""

from opscope.formats.tflite import model
from opscope.parsing.source import Source
from tests.formats import tflite_samples as samples


def seeds():
    return [samples.convolution(), samples.control_flow()]


def run(data):
    model.read(Source("net.tflite", data))
