"""Core ML's programs, neural networks and pipelines."""

from opscope.formats.coreml import reader, recognition
from opscope.parsing.source import Source
from tests.formats import coreml_samples as samples
from tests.formats.test_coreml import looping, pipeline


def seeds():
    program, result = samples.transformer(1)
    return [samples.encoded(each) for each in (program.model(result), looping(), pipeline())]


def run(data):
    source = Source("net.mlmodel", data, for_values=True)
    recognition.is_model(source)
    reader.read(source)
