"""TFLite, and with it the FlatBuffers reader and FlexBuffer options."""

from opscope.readers.source import Source
from opscope.readers.tflite import model
from tests.readers import tflite_samples as samples


def seeds():
    return [samples.convolution(), samples.control_flow()]


def run(data):
    model.read(Source("net.tflite", data))
