"""GGUF's header, and the graph that is derived from its keys."""

from opscope.formats.gguf import reader
from opscope.parsing.source import Source
from tests.formats import gguf_samples as samples


def seeds():
    keys, tensors = samples.llama(layers=1, width=8, vocabulary=20)
    odd = {"nested": [[1, 2], [3]], "flags": [True], "general.alignment": 8}
    blocks = {"q": ("q4_0", (1, 32), bytes(18)), "new": (99, (2,), bytes(3))}
    return [
        samples.gguf(keys, tensors),
        samples.Writer(1).file(odd, blocks),
        samples.Writer(3, ">").file(odd, blocks),
    ]


def run(data):
    reader.read(Source("model.gguf", data))
