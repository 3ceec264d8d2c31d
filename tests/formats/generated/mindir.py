from tests.formats import mindspore_samples as ms
from tests.formats.nets import VALUES, WIDTH


def mindir(net):
    nodes = [ms.node(output, "AddN", inputs, [ms.result(WIDTH)], name) for name, inputs, output in net.ops]
    nodes += [ms.node(f"{name}_y", f"REF::{name}", net.inputs[:1]) for name in net.functions]
    weights = [ms.tensor(WIDTH, name=name, data=VALUES) for name in net.weights]
    functions = [
        ms.graph(name, [ms.node(f"{name}:b", "Neg", [f"{name}:a"])], [f"{name}:a"], [f"{name}:b"])
        for name in net.functions
    ]
    return ms.mindir(ms.graph("net", nodes, net.inputs, net.outputs, weights), functions)


FORMS = {
    "MindIR": mindir,
}
