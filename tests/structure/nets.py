"""Builds small ONNX-like models straight in the IR."""

import random

from opscope.ir import Model, Node, TensorType, Value, Weight


class Net:
    def __init__(self, format="onnx"):
        self.model = Model(format)
        self.model.add_graph("main")

    def input(self, name="x"):
        value = Value(name)
        self.model.add(0, Node("input", name, outputs=[value]))
        return value

    def weight(self, *shape, dtype="float32", name="", preview=None):
        value = Value(name, TensorType(dtype, shape), Weight(preview))
        self.model.add(0, Node("weight", name, outputs=[value]))
        return value

    def op(self, op, *inputs, at="", name="", after=(), **attributes):
        """`at` is the declared scope, and `after` holds the results of control dependencies."""
        value = Value(name)
        path = tuple(at.split("/")) if at else ()
        controls = tuple(other.producer for other in after)
        self.model.add(0, Node("op", name, op, list(inputs), [value], attributes, path, controls))
        return value

    def end(self, *results):
        for value in results:
            self.model.add(0, Node("output", "y", inputs=[value]))
        return self.model

    def conv(self, x, width=8, at="", **attributes):
        return self.op("Conv", x, self.weight(width, width, 3, 3), at=at, **attributes)

    def dense(self, x, width=8, at=""):
        return self.op("MatMul", x, self.weight(width, width), at=at)

    def stage(self, x, width=8, at="", **attributes):
        x = self.conv(x, width, at, **attributes)
        x = self.op("BatchNormalization", x, *(self.weight(width) for _ in range(4)), at=at)
        return self.op("Relu", x, at=at)

    def residual(self, x, width=8, at=""):
        y = self.conv(self.stage(x, width, at), width, at)
        return self.op("Relu", self.op("Add", x, y, at=at), at=at)

    def inception(self, x, width=8, at=""):
        pooled = self.op("AveragePool", x, at=at)
        deep = self.stage(self.stage(x, width, at), width + 1, at)
        branches = [self.stage(x, width + 2, at), deep, self.stage(pooled, width + 3, at)]
        return self.op("Concat", *branches, at=at)

    def transformer(self, x, mask, width=8, at=""):
        def op(*arguments):
            return self.op(*arguments, at=at)

        normal = op("LayerNormalization", x, self.weight(width))
        query, key, value = (op("Transpose", self.dense(normal, width, at)) for _ in range(3))
        weights = op("Softmax", op("Add", op("MatMul", query, key), mask))
        x = op("Add", x, self.dense(op("MatMul", weights, value), width, at))
        hidden = op("Gelu", self.dense(op("LayerNormalization", x, self.weight(width)), width, at))
        return op("Add", x, self.dense(hidden, width, at))


def scrambled(model, seed):
    """A one-graph model with other names and its nodes in another order, and each node's old index."""
    rng = random.Random(seed)
    order = list(range(len(model.nodes)))
    rng.shuffle(order)
    position = {old: new for new, old in enumerate(order)}
    values = {
        value: Value(f"{rng.getrandbits(48):x}", value.type, value.data)
        for node in model.nodes
        for value in node.outputs
    }
    copy = Model(model.format)
    copy.add_graph("main")
    for node in map(model.nodes.__getitem__, order):
        inputs = [values.get(value, value) for value in node.inputs]
        outputs = [values[value] for value in node.outputs]
        controls = tuple(position[other] for other in node.controls)
        name = f"{rng.getrandbits(48):x}"
        copy.add(0, Node(node.kind, name, node.op, inputs, outputs, node.attributes, node.path, controls))
    return copy, order
