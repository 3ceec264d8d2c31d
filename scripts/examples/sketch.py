"""Builds an ONNX graph one operator at a time."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


class Sketch:
    """Collects nodes. One with a scope is named as PyTorch's exporter would name it."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, TensorProto] = {}
        self.uses: dict[str, int] = {}

    def op(self, scope: str, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        name = f"/{scope}/{kind}" if scope else kind
        self.uses[name] = earlier = self.uses.get(name, -1) + 1
        output = output or f"t{len(self.nodes)}"
        name += f"_{earlier}" if earlier else ""
        self.nodes.append(helper.make_node(kind, inputs, [output], name, **attributes))
        return output

    def constant(self, name: str, value: float | list[int]) -> str:
        dtype = np.int64 if isinstance(value, list) else np.float32
        return self.stored(name, np.array(value, dtype))

    def stored(self, name: str, values: np.ndarray) -> str:
        self.constants[name] = numpy_helper.from_array(values, name)
        return name

    def weight(self, name: str, *shape: int) -> str:
        """A ConstantOfShape, which has a real shape and takes no room."""
        size = self.constant("x".join(map(str, shape)), list(shape))
        self.nodes.append(helper.make_node("ConstantOfShape", [size], [name]))
        return name

    def model(
        self, name: str, inputs: list[onnx.ValueInfoProto], outputs: list[onnx.ValueInfoProto]
    ) -> onnx.ModelProto:
        graph = helper.make_graph(self.nodes, name, inputs, outputs, list(self.constants.values()))
        opsets = [helper.make_opsetid("", 20)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9, producer_name="opscope")

    def save(self, name: str, inputs: list[onnx.ValueInfoProto], output: str) -> bytes:
        """With one output, and every shape declared."""
        model = self.model(name, inputs, [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)])
        model = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True, data_prop=True)
        onnx.checker.check_model(model)
        return bytes(model.SerializeToString())
