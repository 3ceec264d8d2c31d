import json

from tests.formats import json_samples as js
from tests.formats.nets import WIDTH


def pt2(net):
    def listed(names):
        return {"as_tensors": [{"name": name} for name in names]}

    nodes = [
        js.node("aten.stack.default", output, f"k,{name.replace('/', '.')},my.Block", tensors=listed(inputs))
        for name, inputs, output in net.ops
    ]
    body = js.graph("a", [js.node("aten.neg.default", "b", self="a")], "b")
    for name in net.functions:
        branch = {"as_graph": {"name": name, "graph": body}}
        nodes.append(js.node("higher_order.cond", name, yes=branch, operands=listed(net.inputs[:1])))
    types = dict.fromkeys(net.inputs + net.weights + [op.output for op in net.ops], js.meta(WIDTH))
    main = js.graph(net.weights + net.inputs, nodes, net.outputs, **types)
    return js.program(main, **{name: name for name in net.weights})


FORMS = {
    "PyTorch": lambda net: js.pt2(pt2(net)),
    "PyTorch JSON": lambda net: json.dumps(pt2(net)),
}
