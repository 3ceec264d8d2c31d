import numpy as np

from tests.formats import coreml_samples as samples
from tests.formats.nets import WIDTH


def network(net):
    zeros = samples.floats(np.zeros(WIDTH))
    layers = [samples.layer("loadConstantND", "", name, shape=[WIDTH], data=zeros) for name in net.weights]
    layers += [samples.layer("add", " ".join(op.inputs), op.output, op.name) for op in net.ops]
    return samples.encoded(
        samples.network([samples.feature(name, WIDTH) for name in net.inputs], net.outputs, *layers)
    )


def package(net):
    program = samples.Program(**dict.fromkeys(net.inputs, (WIDTH,)))
    for name in net.weights:
        program.weight(name, np.zeros(WIDTH))
    for op in net.ops:
        program.op("add", op.output, (WIDTH,), x=op.inputs[0], y=op.inputs[1:])
    return program.package(*net.outputs)


FORMS = {"Core ML neural network": network, "Core ML package": package}
