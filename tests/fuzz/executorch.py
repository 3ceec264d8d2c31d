"""ExecuTorch programs, with their jumps and XNNPACK's graphs."""

import numpy as np

from opscope.formats.executorch import reader
from opscope.parsing.source import Source
from tests.formats import executorch_samples as samples


def seeds():
    layer = samples.xnnpack_layer(np.ones((3, 4), np.int8), [1, 2, 3])
    return [
        samples.branching(),
        samples.mapping(),
        samples.delegated(layer),
        samples.delegated(b"?", "Other"),
    ]


def run(data):
    reader.read(Source("net.pte", data))
