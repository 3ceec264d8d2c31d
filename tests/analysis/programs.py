"""Exported PyTorch programs, without a file."""

from opscope.ir import Model, Node, TensorType, Value, Weight
from tests.analysis.nets import analysed


class Program:
    def __init__(self):
        self.model = Model("pt2")
        self.model.add_graph("main")

    def _add(self, kind, name, shape, op="", inputs=(), data=None, dtype="float32"):
        value = Value(name, TensorType(dtype, tuple(shape)), data)
        self.model.add(0, Node(kind, name, op, list(inputs), [value]))
        return value

    def input(self, name, *shape, dtype="float32"):
        return self._add("input", name, shape, dtype=dtype)

    def buffer(self, name, *shape):
        return self._add("weight", name, shape, data=Weight())

    def op(self, op, *inputs, shape):
        return self._add("op", f"t{len(self.model.nodes)}", shape, f"torch.ops.aten.{op}", inputs)

    def memory(self, *outputs):
        for value in outputs:
            self.model.add(0, Node("output", value.name, inputs=[value]))
        return analysed(self.model).answers.memory
