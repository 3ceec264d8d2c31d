import json

from tests.formats import mindspore_samples as ms
from tests.formats.nets import WIDTH
from tests.support.protobuf import nested


def anf(net):
    vector = ms.anf_type(WIDTH)
    nodes = [ms.anf_node(output, "AddN", inputs, name, vector) for name, inputs, output in net.ops]
    return ms.anf_graph(nodes, dict.fromkeys(net.inputs + net.weights, vector), net.outputs)


def anf_json(net):
    nodes = [
        {"input": [{"name": source} for source in inputs], "name": output, "opType": "AddN", "scope": name}
        for name, inputs, output in net.ops
    ]
    parameters = [{"name": name} for name in net.inputs + net.weights]
    outputs = [{"name": name} for name in net.outputs]
    return json.dumps({"node": nodes, "name": "net", "parameters": parameters, "outputs": outputs}, indent=1)


def scalars(net):
    """A training log's other events, as many as there are operators."""
    return [ms.message(2, step, 5, nested(b"loss", 1, 1)) for step in range(len(net.ops))]


FORMS = {
    "MindSpore": anf,
    "MindSpore JSON": anf_json,
    "MindSpore summary": lambda net: ms.summary(*scalars(net), ms.message(4, anf(net))),
}
