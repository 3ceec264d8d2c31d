"""Seeded ONNX models of chosen sizes and shapes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

TOKENS = 16
HEADS = 2


class Builder:
    """Collects nodes and weights, with TorchScript-style or meaningless names."""

    def __init__(self, width: int, scoped: bool, hollow: bool = False) -> None:
        self.width = width
        self.scoped = scoped
        self.hollow = hollow  # weights get a shape and no values
        self.rng = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.uses: dict[str, int] = {}

    def name(self, meaningful: str) -> str:
        if not self.scoped:
            return f"x{self.rng.bytes(6).hex()}"
        count = self.uses.get(meaningful, 0)
        self.uses[meaningful] = count + 1
        return f"{meaningful}_{count}" if count else meaningful

    def input(self, name: str, dtype: int, *shape: int) -> str:
        self.inputs.append(helper.make_tensor_value_info(self.name(name), dtype, shape))
        return self.inputs[-1].name

    def constant(self, scope: str, role: str, value: np.ndarray) -> str:
        name = self.name(f"{scope}/{role}".strip("/").replace("/", "."))
        self.weights.append(numpy_helper.from_array(value, name))
        return name

    def weight(self, scope: str, role: str, *shape: int) -> str:
        if not self.hollow:
            return self.constant(scope, role, 0.02 * self.rng.standard_normal(shape, np.float32))
        name = self.constant(scope, role, np.zeros(0, np.float32))
        self.weights[-1].dims[:] = shape
        self.weights[-1].ClearField("raw_data")
        return name

    def op(self, scope: str, kind: str, *inputs: str, **attributes: Any) -> str:
        name = self.name(f"{scope}/{kind}")
        output = self.name(f"{name}_output_0")
        self.nodes.append(helper.make_node(kind, inputs, [output], name, **attributes))
        return output

    def linear(self, scope: str, x: str, rows: int, columns: int) -> str:
        x = self.op(scope, "MatMul", x, self.weight(scope, "weight", rows, columns))
        return self.op(scope, "Add", x, self.weight(scope, "bias", columns))

    def norm(self, scope: str, x: str) -> str:
        weights = [self.weight(scope, role, self.width) for role in ("weight", "bias")]
        return self.op(scope, "LayerNormalization", x, *weights)

    def reshape(self, scope: str, x: str, *shape: int) -> str:
        return self.op(scope, "Reshape", x, self.constant(scope, "shape", np.array(shape, np.int64)))

    def model(self, output: str) -> onnx.ModelProto:
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, TOKENS, self.width])
        graph = helper.make_graph(self.nodes, "main", self.inputs, [result], self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)


def attention(b: Builder, scope: str, x: str, mask: str | None) -> str:
    def heads(role: str, perm: list[int]) -> str:
        y = b.linear(f"{scope}/{role}_proj", x, b.width, b.width)
        return b.op(scope, "Transpose", b.reshape(scope, y, 1, TOKENS, HEADS, -1), perm=perm)

    q, k, v = heads("q", [0, 2, 1, 3]), heads("k", [0, 2, 3, 1]), heads("v", [0, 2, 1, 3])
    scale = b.constant(scope, "scale", np.array((b.width / HEADS) ** -0.5, np.float32))
    y = b.op(scope, "Mul", b.op(scope, "MatMul", q, k), scale)
    y = b.op(scope, "Softmax", b.op(scope, "Add", y, mask or scale), axis=-1)
    y = b.op(scope, "Transpose", b.op(scope, "MatMul", y, v), perm=[0, 2, 1, 3])
    return b.linear(f"{scope}/o_proj", b.reshape(scope, y, 1, TOKENS, -1), b.width, b.width)


def mlp(b: Builder, scope: str, x: str) -> str:
    gate = b.linear(f"{scope}/gate_proj", x, b.width, 4 * b.width)
    gate = b.op(f"{scope}/act", "Mul", gate, b.op(f"{scope}/act", "Sigmoid", gate))
    y = b.op(scope, "Mul", gate, b.linear(f"{scope}/up_proj", x, b.width, 4 * b.width))
    return b.linear(f"{scope}/down_proj", y, 4 * b.width, b.width)


def mixture(b: Builder, scope: str, x: str, experts: int) -> str:
    gates = b.op(scope, "Softmax", b.linear(f"{scope}/router", x, b.width, experts), axis=-1)
    outputs = []
    for index in range(experts):
        expert = f"{scope}/experts.{index}"
        which = b.constant(expert, "index", np.array([index], np.int64))
        gate = b.op(expert, "Gather", gates, which, axis=-1)
        outputs.append(b.op(expert, "Mul", mlp(b, expert, x), gate))
    return b.op(scope, "Sum", *outputs)


def transformer(
    layers: int,
    *,
    width: int = 8,
    experts: int = 0,
    scoped: bool = True,
    share_mask: bool = True,
    hollow: bool = False,
) -> onnx.ModelProto:
    """A pre-norm stack (34 nodes per dense layer) with one mask feeding every layer."""
    b = Builder(width, scoped, hollow)
    ids = b.input("input_ids", TensorProto.INT64, 1, TOKENS)
    mask = b.input("attention_mask", TensorProto.FLOAT, 1, TOKENS)
    mask = b.op("/model", "Log", b.reshape("/model", mask, 1, 1, 1, TOKENS))
    x = b.op("/model/embed", "Gather", b.weight("/model/embed", "weight", 256, width), ids)
    for index in range(layers):
        scope = f"/model/layers.{index}"
        y = b.norm(f"{scope}/norm1", x)
        y = attention(b, f"{scope}/attn", y, mask if share_mask or index == 0 else None)
        x = b.op(scope, "Add", x, y)
        y = b.norm(f"{scope}/norm2", x)
        y = mixture(b, f"{scope}/moe", y, experts) if experts else mlp(b, f"{scope}/mlp", y)
        x = b.op(scope, "Add", x, y)
    return b.model(b.norm("/model/norm", x))


def tangle(size: int) -> onnx.ModelProto:
    """A random DAG with no repeated blocks or dead nodes; about 1% of edges are long."""
    b = Builder(8, scoped=False)
    values = [b.input("input", TensorProto.FLOAT, 1, TOKENS, b.width)]
    unused = list(values)

    def pick() -> str:
        if unused and unused[0] not in values[-8:]:
            return unused.pop(0)
        reach = len(values) if b.rng.random() < 0.02 else min(12, len(values))
        return values[-1 - b.rng.integers(reach)]

    kinds = {1: ["Relu", "Tanh", "Sigmoid", "Neg", "Abs", "Erf"], 2: ["Add", "Sub", "Mul", "Max", "Min"]}
    for _ in range(size - 1):
        inputs = list(dict.fromkeys(pick() for _ in range(b.rng.integers(1, 3))))
        values.append(b.op("", str(b.rng.choice(kinds[len(inputs)])), *inputs))
        unused[:] = [value for value in unused if value not in inputs] + values[-1:]
    return b.model(b.op("", "Sum", *unused))


MODELS: dict[str, Callable[[], onnx.ModelProto]] = {
    "scoped-1k": lambda: transformer(30),
    "scoped-10k": lambda: transformer(294),
    "scoped-100k": lambda: transformer(70, experts=128),
    "nomask-10k": lambda: transformer(294, share_mask=False),  # control: no long edges
    "flat-1k": lambda: transformer(30, scoped=False),
    "flat-10k": lambda: transformer(294, scoped=False),
    "flat-100k": lambda: transformer(70, experts=128, scoped=False),
    "scoped-1m": lambda: transformer(700, experts=128),
    "tangle-5k": lambda: tangle(5000),
    "heavy-1g": lambda: transformer(15, width=1024),
}
