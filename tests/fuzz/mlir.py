"""MLIR's text and bytecode."""

from opscope.formats.mlir import reader, recognition
from opscope.parsing.source import Source
from tests.formats import mlir_samples as samples


def seeds():
    return [samples.NETWORK.encode(), samples.OTHERS.encode(), samples.dense_layer()]


def run(data):
    source = Source("net.mlir", data)
    if recognition.is_bytecode(source):
        reader.read_bytecode(source)
    else:
        source.text = recognition.clean(data.decode(errors="replace").replace("\r", "\n")).text
        reader.read_text(source)
