"""Two valid ONNX models. Each weight is a ConstantOfShape, so it has a real shape and takes no room."""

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
        self.constants[name] = numpy_helper.from_array(np.array(value, dtype), name)
        return name

    def weight(self, name: str, *shape: int) -> str:
        size = self.constant("x".join(map(str, shape)), list(shape))
        self.nodes.append(helper.make_node("ConstantOfShape", [size], [name]))
        return name

    def save(self, name: str, inputs: list[onnx.ValueInfoProto], output: str) -> bytes:
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, name, inputs, outputs, list(self.constants.values()))
        opsets = [helper.make_opsetid("", 20)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9, producer_name="opscope")
        model = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True, data_prop=True)
        onnx.checker.check_model(model)
        return bytes(model.SerializeToString())


def transformer(layers: int = 6, width: int = 512, heads: int = 8, vocabulary: int = 32_000) -> bytes:
    s = Sketch()

    def parameter(scope: str, role: str, *shape: int) -> str:
        return s.weight(f"{scope.replace('/', '.')}.{role}", *shape)

    def linear(scope: str, x: str, rows: int, columns: int, output: str = "") -> str:
        return s.op(scope, "MatMul", x, parameter(scope, "weight", rows, columns), output=output)

    def norm(scope: str, x: str) -> str:
        scale, bias = parameter(scope, "weight", width), parameter(scope, "bias", width)
        return s.op(scope, "LayerNormalization", x, scale, bias, axis=-1)

    def attention(scope: str, x: str, mask: str) -> str:
        def per_head(role: str, perm: list[int]) -> str:
            y = linear(f"{scope}/{role}", x, width, width)
            y = s.op(scope, "Reshape", y, s.constant("split_heads", [0, 0, heads, width // heads]))
            return s.op(scope, "Transpose", y, perm=perm)

        y = s.op(scope, "MatMul", per_head("query", [0, 2, 1, 3]), per_head("key", [0, 2, 3, 1]))
        y = s.op(scope, "Mul", y, s.constant("scale", (width / heads) ** -0.5))
        y = s.op(scope, "Softmax", s.op(scope, "Add", y, mask), axis=-1)
        y = s.op(scope, "MatMul", y, per_head("value", [0, 2, 1, 3]))
        y = s.op(scope, "Transpose", y, perm=[0, 2, 1, 3])
        y = s.op(scope, "Reshape", y, s.constant("merge_heads", [0, 0, width]))
        return linear(f"{scope}/out", y, width, width)

    def lookup(scope: str, rows: int, ids: str) -> str:
        return s.op(scope, "Gather", parameter(scope, "weight", rows, width), ids)

    words = lookup("embeddings/words", vocabulary, "input_ids")
    x = s.op("embeddings", "Add", words, lookup("embeddings/positions", 2048, "position_ids"))
    mask = s.op("mask", "Unsqueeze", "attention_mask", s.constant("axes", [1, 2]))
    mask = s.op("mask", "Log", s.op("mask", "Cast", mask, to=TensorProto.FLOAT))
    for index in range(layers):
        layer = f"layers.{index}"
        x = s.op(layer, "Add", x, attention(f"{layer}/attention", norm(f"{layer}/norm1", x), mask))
        y = linear(f"{layer}/mlp/up", norm(f"{layer}/norm2", x), width, 4 * width)
        y = linear(f"{layer}/mlp/down", s.op(f"{layer}/mlp", "Gelu", y), 4 * width, width)
        x = s.op(layer, "Add", x, y)
    linear("head/decoder", norm("head/norm", x), width, vocabulary, output="logits")
    names = ("input_ids", "position_ids", "attention_mask")
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"]) for name in names]
    return s.save("transformer", inputs, "logits")


def residual_cnn(stages: tuple[int, ...] = (3, 4, 6, 3), classes: int = 1000) -> bytes:
    s = Sketch()

    def conv_bn(x: str, before: int, after: int, kernel: int, stride: int = 1) -> str:
        layer = len(s.nodes)
        weight = s.weight(f"w{layer}", after, before, kernel, kernel)
        x = s.op(
            "", "Conv", x, weight, kernel_shape=[kernel] * 2, strides=[stride] * 2, pads=[kernel // 2] * 4
        )
        statistics = [s.weight(f"{role}{layer}", after) for role in ("scale", "bias", "mean", "var")]
        return s.op("", "BatchNormalization", x, *statistics)

    x, channels = s.op("", "Relu", conv_bn("image", 3, 64, 7, stride=2)), 64
    x = s.op("", "MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate(stages):
        for _ in range(blocks):
            before, channels = channels, 64 * 2**stage
            stride = channels // before
            y = conv_bn(s.op("", "Relu", conv_bn(x, before, channels, 3, stride)), channels, channels, 3)
            shortcut = x if stride == 1 else conv_bn(x, before, channels, 1, stride)
            x = s.op("", "Relu", s.op("", "Add", y, shortcut))
    x = s.op("", "Flatten", s.op("", "GlobalAveragePool", x))
    x = s.op("", "Gemm", x, s.weight("fc_w", classes, channels), s.weight("fc_b", classes), transB=1)
    s.op("", "Softmax", x, output="probabilities")
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, 224, 224])
    return s.save("residual_cnn", [image], "probabilities")
