"""Small ONNX models, each with something that the page must show."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, shape_inference

WIDTH = 8
HOSTILE = ['<img src=x onerror="window.hacked=1">', "__proto__", "]]></text><script>window.hacked=1</script>"]


def _tensor(name, shape=("batch", WIDTH), dtype=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


class Net:
    def __init__(self):
        self.nodes, self.weights = [], []

    def op(self, name, op, *inputs, **attributes):
        self.nodes.append(helper.make_node(op, inputs, [f"{name}:out"], name, **attributes))
        return f"{name}:out"

    def weight(self, name, *shape):
        values = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
        self.weights.append(numpy_helper.from_array(values, name))
        return name

    def graph(self, name, inputs, *outputs):
        return helper.make_graph(self.nodes, name, inputs, list(map(_tensor, outputs)), self.weights)

    def model(self, inputs, *outputs):
        graph = self.graph("main", inputs, *outputs)
        model = helper.make_model(graph, producer_name="loom", opset_imports=[helper.make_opsetid("", 17)])
        return shape_inference.infer_shapes(model)


def encoder(layers=4):
    """A stem, identical layers and two heads."""
    net = Net()
    x = net.op("/stem/MatMul", "MatMul", "tokens", net.weight("stem.weight", 16, WIDTH))
    x = net.op("/stem/Tanh", "Tanh", net.op("/stem/Identity", "Identity", x))
    for layer in range(layers):
        scope = f"/layers.{layer}"
        y = net.op(f"{scope}/mlp/MatMul", "MatMul", x, net.weight(f"layers.{layer}.weight", WIDTH, WIDTH))
        y = net.op(f"{scope}/mlp/LeakyRelu", "LeakyRelu", y, alpha=0.25)
        x = net.op(f"{scope}/Add", "Add", x, y)
    scores = net.op("/head/MatMul", "MatMul", x, net.weight("head.weight", WIDTH, WIDTH))
    scores = net.op("/head/Softmax", "Softmax", scores, axis=1)
    gate = net.op("/gate/Sigmoid", "Sigmoid", net.op("/gate/Neg", "Neg", x))
    return net.model([_tensor("tokens", ("batch", 16))], scores, gate)


def bare_encoder():
    model = encoder()
    del model.graph.value_info[:]
    return model


def misshapen():
    net = Net()
    net.weights.append(numpy_helper.from_array(np.array([3, 5]), "sizes"))
    x = net.op("/squeeze/Reshape", "Reshape", net.op("/squeeze/Relu", "Relu", "x"), "sizes")
    x = net.op("/after/Neg", "Neg", net.op("/after/Exp", "Exp", x))
    output = helper.make_tensor_value_info(x, TensorProto.FLOAT, None)
    return helper.make_model(
        helper.make_graph(net.nodes, "main", [_tensor("x", (2, WIDTH))], [output], net.weights)
    )


def deep_encoder():
    return encoder(layers=400)


def branching():
    """Branches that read a value of the outer graph."""
    net, branches = Net(), {}
    outer = net.op("Relu", "Relu", "x")
    for role, op in {"then_branch": "Sin", "else_branch": "Cos"}.items():
        inner = Net()
        branches[role] = inner.graph(role, [], inner.op(f"inner{op}", op, outer))
    result = net.op("choice", "If", "flag", **branches)
    return net.model([_tensor("x"), _tensor("flag", (), TensorProto.BOOL)], result)


def masked():
    """One tensor that very many different scopes read."""
    net, x = Net(), "x"
    mask = net.op("mask", "Not", "padding")
    for step in range(24):
        x = net.op(f"/step{step}/Where", "Where", mask, x, x)
        x = net.op(f"/step{step}/Elu", "Elu", x, alpha=float(step))
    return net.model([_tensor("x"), _tensor("padding", dtype=TensorProto.BOOL)], x)


def hostile():
    net, x = Net(), HOSTILE[0]
    for name in HOSTILE:
        x = net.op(name, "Custom", x, domain="example", **{name: name})
    model = helper.make_model(net.graph(HOSTILE[0], [_tensor(HOSTILE[0])], x), producer_name=HOSTILE[0])
    helper.set_model_props(model, {name: name for name in HOSTILE})
    return model


def many_inputs():
    net = Net()
    names = [f"feature_{letter}" for letter in "abcdefghijkl"]
    return net.model(list(map(_tensor, names)), net.op("total", "Sum", *names))


DEEP_PATH = "/speech_encoder/language_model/encoder_stack/shared_layer_groups.0/shared_layers.0"


def deeply_nested():
    """Long names at every level, which differ only at the end."""
    net, x = Net(), "x"
    levels = DEEP_PATH.split("/")
    for depth in range(2, len(levels) + 1):
        scope = "/".join(levels[:depth])
        x = net.op(f"{scope}/Neg", "Neg", net.op(f"{scope}/Exp", "Exp", x))
    for number in range(3):
        scope = f"{DEEP_PATH}/attention_{number}"
        x = net.op(f"{scope}/Softmax", "Softmax", net.op(f"{scope}/Elu", "Elu", x, alpha=float(number)))
    return net.model([_tensor("x")], x)


def long_chain():
    """Unlike scopes in a row, each with shape arithmetic."""
    net, x = Net(), "x"
    kinds = "Abs Acos Asin Atan Ceil Cos Cosh Erf Exp Floor Log Neg Elu Relu Round Sign Sin Sinh Sqrt Tan"
    for step, op in enumerate(kinds.split()):
        x = net.op(f"/step{step}/{op}", op, x)
        x = net.op(f"/step{step}/Reshape", "Reshape", x, net.op(f"/step{step}/Shape", "Shape", x))
    return net.model([_tensor("x")], x)


def masked_layers():
    """Identical feed-forward layers that all read one mask, which enters their stack beside its stepper."""
    net, x = Net(), "x"
    mask = net.op("mask", "Not", "padding")
    for layer in range(4):
        scope = f"/layers.{layer}"
        y = net.op(f"{scope}/up", "MatMul", x, net.weight(f"up{layer}", WIDTH, WIDTH))
        y = net.op(f"{scope}/act", "Relu", net.op(f"{scope}/hide", "Where", mask, y, y))
        y = net.op(f"{scope}/down", "MatMul", y, net.weight(f"down{layer}", WIDTH, WIDTH))
        x = net.op(f"{scope}/Add", "Add", x, y)
    return net.model([_tensor("x"), _tensor("padding", dtype=TensorProto.BOOL)], x)
