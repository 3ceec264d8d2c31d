import numpy as np

from tests.formats import ort_samples as samples
from tests.formats.nets import WIDTH


def ort(net):
    nodes = [samples.node("Sum", op.inputs, [op.output], op.name) for op in net.ops]
    for name in net.functions:
        body = samples.graph([samples.node("Relu", net.inputs[:1], ["inner"])], [], ["inner"])
        nodes.append(samples.node("If", net.inputs[:1], [name], then_branch=body, else_branch=body))
    values = [samples.value(name, WIDTH) for name in net.inputs]
    weights = [samples.tensor(name, np.zeros(WIDTH, "float32")) for name in net.weights]
    return samples.model(samples.graph(nodes, net.inputs, net.outputs, values, weights))


FORMS = {"ONNX Runtime": ort}
