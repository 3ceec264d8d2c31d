"""A decoder in the style of Llama: small enough to commit with random weights, and at full size with none.

Trained models have outliers and random ones do not, so two are planted. Neither harms the model in float32.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from scripts.examples.sketch import Sketch

LAYERS, WIDTH, HEADS, KV_HEADS, HIDDEN, VOCABULARY = 4, 32, 4, 2, 96, 128
HEAD_SIZE = WIDTH // HEADS
_ABOUT = "An example of Opscope. Its weights are random, with two planted outliers."


def _weights() -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    weights = {"embed_tokens.weight": random.normal(0, 1, (VOCABULARY, WIDTH))}

    def linear(name: str, rows: int, columns: int, gain: float = 1) -> None:
        weights[f"{name}.weight"] = random.normal(0, gain * rows**-0.5, (rows, columns))

    def norm(name: str) -> None:
        weights[f"{name}.weight"] = random.normal(1, 0.1, WIDTH)

    for index in range(LAYERS):
        layer = f"layers.{index}"
        norm(f"{layer}.input_layernorm")
        for role, heads in (("q", HEADS), ("k", KV_HEADS), ("v", KV_HEADS)):
            linear(f"{layer}.self_attn.{role}_proj", WIDTH, heads * HEAD_SIZE)
            weights[f"{layer}.self_attn.{role}_proj.bias"] = random.normal(0, 0.1, heads * HEAD_SIZE)
        linear(f"{layer}.self_attn.o_proj", WIDTH, WIDTH, gain=0.5)
        norm(f"{layer}.post_attention_layernorm")
        linear(f"{layer}.mlp.gate_proj", WIDTH, HIDDEN)
        linear(f"{layer}.mlp.up_proj", WIDTH, HIDDEN)
        linear(f"{layer}.mlp.down_proj", HIDDEN, WIDTH, gain=0.7)
    norm("norm")
    linear("lm_head", WIDTH, VOCABULARY)

    # Large biases in the channel that RoPE turns least. They raise all of a head's scores alike, which
    # softmax ignores, but past the largest float16.
    for role, bias in (("q", 260), ("k", 310)):
        weights[f"layers.1.self_attn.{role}_proj.bias"][HEAD_SIZE - 1] = bias
        weights[f"layers.1.self_attn.{role}_proj.weight"][:, [HEAD_SIZE // 2 - 1, HEAD_SIZE - 1]] = 0
    # One huge weight on a quiet channel. With one scale for the matrix, int8 rounds most others to zero.
    weights["layers.2.mlp.down_proj.weight"][17, 5] = 48
    weights["layers.2.mlp.up_proj.weight"][:, 17] /= 256
    # Rounded as a published checkpoint is, so every copy starts from the same values, and files compress.
    return {name: values.astype(np.float16) for name, values in weights.items()}


class _Decoder(Sketch):
    def __init__(self, dtype: type[np.floating]) -> None:
        super().__init__()
        self.dtype = np.dtype(dtype)
        self.element = helper.np_dtype_to_tensor_dtype(self.dtype)
        self.weights = _weights()
        lengths = {"input_ids": "sequence", "attention_mask": "past + sequence", "position_ids": "sequence"}
        self.inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", length])
            for name, length in lengths.items()
        ]
        self.outputs = [
            helper.make_tensor_value_info("logits", self.element, ["batch", "sequence", VOCABULARY])
        ]

    def parameter(self, scope: str, role: str = "weight") -> str:
        name = f"{scope.replace('/', '.')}.{role}"
        return self.stored(name, self.weights[name].astype(self.dtype))

    def number(self, name: str, value: float) -> str:
        return self.stored(name, np.array(value, self.dtype))

    def linear(self, scope: str, x: str, output: str = "") -> str:
        return self.op(scope, "MatMul", x, self.parameter(scope), output=output)

    def norm(self, scope: str, x: str) -> str:
        squares = self.op(scope, "Pow", x, self.number("two", 2))
        mean = self.op(scope, "ReduceMean", squares, self.constant("last_axis", [-1]))
        root = self.op(scope, "Sqrt", self.op(scope, "Add", mean, self.number("epsilon", 1e-5)))
        return self.op(scope, "Mul", self.op(scope, "Div", x, root), self.parameter(scope))

    def mask(self) -> str:
        """Hides later tokens, and padding. A padding token at the start is thus left with nothing to see."""
        scope = "mask"

        def index(value: int) -> str:
            return self.stored(f"index_{value}", np.array(value, np.int64))

        def length(x: str) -> str:
            return self.op(scope, "Gather", self.op(scope, "Shape", x), index(1))

        total = length("attention_mask")
        new = self.op(scope, "Range", self.op(scope, "Sub", total, length("input_ids")), total, index(1))
        new = self.op(scope, "Unsqueeze", new, self.constant("last_axis", [-1]))
        earlier = self.op(scope, "LessOrEqual", self.op(scope, "Range", index(0), total, index(1)), new)
        real = self.op(scope, "Unsqueeze", "attention_mask", self.constant("middle_axes", [1, 2]))
        seen = self.op(scope, "And", earlier, self.op(scope, "Cast", real, to=TensorProto.BOOL))
        return self.op(scope, "Where", seen, self.number("zero", 0), self.number("minus_infinity", -np.inf))

    def rotary_tables(self) -> tuple[str, str]:
        scope = "rotary_emb"
        frequencies = 100_000 ** -(np.arange(0, HEAD_SIZE, 2) / HEAD_SIZE)
        positions = self.op(scope, "Unsqueeze", "position_ids", self.constant("head_and_last_axes", [1, 3]))
        angles = self.op(scope, "Cast", positions, to=self.element)
        angles = self.op(scope, "Mul", angles, self.stored("inv_freq", frequencies.astype(self.dtype)))
        angles = self.op(scope, "Concat", angles, angles, axis=-1)
        return self.op(scope, "Cos", angles), self.op(scope, "Sin", angles)

    def attention(self, index: int, x: str, mask: str, cos: str, sin: str) -> str:
        scope = f"layers.{index}/self_attn"

        def project(role: str, heads: int) -> str:
            inner = f"{scope}/{role}_proj"
            y = self.op(inner, "Add", self.linear(inner, x), self.parameter(inner, "bias"))
            y = self.op(scope, "Reshape", y, self.constant(f"{heads}_heads", [0, 0, heads, HEAD_SIZE]))
            return self.op(scope, "Transpose", y, perm=[0, 2, 1, 3])

        def rotate(y: str) -> str:
            ends = [self.constant(f"at_{end}", [end]) for end in (0, HEAD_SIZE // 2, HEAD_SIZE)]
            first, second = (self.op(scope, "Slice", y, *ends[at : at + 2], "last_axis") for at in (0, 1))
            turned = self.op(scope, "Concat", self.op(scope, "Neg", second), first, axis=-1)
            return self.op(scope, "Add", self.op(scope, "Mul", y, cos), self.op(scope, "Mul", turned, sin))

        def cached(role: str, y: str) -> str:
            past, present = f"past.{index}.{role}", f"present.{index}.{role}"
            for listed, name, length in (
                (self.inputs, past, "past"),
                (self.outputs, present, "past + sequence"),
            ):
                shape: list[str | int] = ["batch", KV_HEADS, length, HEAD_SIZE]
                listed.append(helper.make_tensor_value_info(name, self.element, shape))
            y = self.op(scope, "Concat", past, y, axis=2, output=present)
            y = self.op(scope, "Unsqueeze", y, self.constant("group_axis", [2]))
            y = self.op(scope, "Expand", y, self.constant("group", [1, 1, HEADS // KV_HEADS, 1, 1]))
            return self.op(scope, "Reshape", y, self.constant("all_heads", [0, HEADS, -1, HEAD_SIZE]))

        queries = rotate(project("q", HEADS))
        keys = cached("key", rotate(project("k", KV_HEADS)))
        values = cached("value", project("v", KV_HEADS))
        y = self.op(scope, "MatMul", queries, self.op(scope, "Transpose", keys, perm=[0, 1, 3, 2]))
        y = self.op(scope, "Mul", y, self.number("scale", HEAD_SIZE**-0.5))
        y = self.op(scope, "Softmax", self.op(scope, "Add", y, mask), axis=-1)
        y = self.op(scope, "Transpose", self.op(scope, "MatMul", y, values), perm=[0, 2, 1, 3])
        y = self.op(scope, "Reshape", y, self.constant("merge_heads", [0, 0, WIDTH]))
        return self.linear(f"{scope}/o_proj", y)

    def feed_forward(self, scope: str, x: str) -> str:
        gate = self.linear(f"{scope}/gate_proj", x)
        gate = self.op(f"{scope}/act_fn", "Mul", gate, self.op(f"{scope}/act_fn", "Sigmoid", gate))
        return self.linear(
            f"{scope}/down_proj", self.op(scope, "Mul", gate, self.linear(f"{scope}/up_proj", x))
        )

    def whole(self) -> onnx.ModelProto:
        x = self.op("embed_tokens", "Gather", self.parameter("embed_tokens"), "input_ids")
        cos, sin = self.rotary_tables()
        mask = self.mask()
        for index in range(LAYERS):
            layer = f"layers.{index}"
            y = self.attention(index, self.norm(f"{layer}/input_layernorm", x), mask, cos, sin)
            x = self.op(layer, "Add", x, y)
            y = self.feed_forward(f"{layer}/mlp", self.norm(f"{layer}/post_attention_layernorm", x))
            x = self.op(layer, "Add", x, y)
        self.linear("lm_head", self.norm("norm", x), output="logits")
        self.name_results()
        model = self.model("llm", self.inputs, self.outputs)
        model.doc_string = _ABOUT
        onnx.checker.check_model(model, full_check=True)
        return model

    def name_results(self) -> None:
        """After their operators, as PyTorch's exporter does, since reports quote these names."""
        kept = {output.name for output in self.outputs}
        names = {node.output[0]: f"{node.name}_output_0" for node in self.nodes if node.output[0] not in kept}
        for node in self.nodes:
            for tensors in (node.input, node.output):
                tensors[:] = [names.get(name, name) for name in tensors]


def float32() -> bytes:
    return bytes(_Decoder(np.float32).whole().SerializeToString())


def float16() -> bytes:
    return bytes(_Decoder(np.float16).whole().SerializeToString())


def int8() -> bytes:
    """By onnxruntime's own tool. Unsigned weights, since signed ones saturate on some processors."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float32.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(float32())
        quantize_dynamic(source, target, op_types_to_quantize=["MatMul"], weight_type=QuantType.QUInt8)
        model = onnx.load(target)
    del model.graph.value_info[:]  # the tool's shapes have made-up symbols, which the original lacks
    return bytes(model.SerializeToString())


def full_size() -> bytes:
    """A Hugging Face configuration with 8 billion parameters."""
    settings = {
        "model_type": "llama",
        "architectures": ["LlamaForCausalLM"],
        "dtype": "bfloat16",
        "vocab_size": 128_000,
        "hidden_size": 4096,
        "intermediate_size": 14_336,
        "num_hidden_layers": 32,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
        "max_position_embeddings": 131_072,
        "rope_theta": 500_000.0,
        "tie_word_embeddings": False,
    }
    return json.dumps(settings, indent=2).encode() + b"\n"
