"""MindIR."""

from opscope.formats.mindir.forms import READERS
from opscope.parsing.source import Source
from tests.formats.mindspore_samples import CONVOLUTION, LOOP, constant, graph, message, mindir, tensor


def seeds():
    constants = [
        constant("a", 10, [1, 2, 3], 15, "scalar:Tuple[Tuple[value1,value2,],value3,],", 16, 7),
        constant("b", 12, tensor(2, data=bytes(8)), 16, 19),
        constant("c", 16, 22, 17, message(1, "k", 17, message(8, 0.5, 16, 1))),
    ]
    split = tensor(4, name="w", more=(12, message(1, "data_0", 2, 64, 3, 16)))
    return [CONVOLUTION, LOOP, mindir(graph("net", constants, parameters=[split]))]


def run(data):
    READERS[0].read(Source("net.mindir", data))
