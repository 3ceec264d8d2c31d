"""ONNX Runtime's FlatBuffer."""

from opscope.formats.ort import reader
from opscope.parsing.source import Source
from tests.formats import ort_samples as samples


def seeds():
    return [samples.network()]


def run(data):
    reader.read(Source("net.ort", data))
