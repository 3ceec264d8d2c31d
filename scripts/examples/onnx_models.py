"""Valid ONNX models that hold no weights, only their shapes."""

from typing import Any

from onnx import TensorProto, helper

from scripts.examples.sketch import Sketch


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


def u_net(depth: int = 4, base: int = 64, side: int = 256, classes: int = 2) -> bytes:
    s = Sketch()

    def parameters(scope: str, roles: str, *shape: int) -> list[str]:
        return [s.weight(f"{scope.replace('/', '.')}.{role}", *shape) for role in roles.split()]

    def double_conv(stage: str, x: str, before: int, after: int) -> str:
        for index, channels in ((1, before), (2, after)):
            conv, norm = f"{stage}/conv{index}", f"{stage}/norm{index}"
            kernel = parameters(conv, "weight", after, channels, 3, 3)
            x = s.op(conv, "Conv", x, *kernel, kernel_shape=[3, 3], pads=[1] * 4)
            statistics = parameters(norm, "weight bias running_mean running_var", after)
            x = s.op(stage, "Relu", s.op(norm, "BatchNormalization", x, *statistics))
        return x

    halved: dict[str, Any] = {"kernel_shape": [2, 2], "strides": [2, 2]}
    skips = [double_conv("stem", "image", 3, base)]
    for level in range(1, depth + 1):
        stage = f"down{level}" if level < depth else "bottleneck"
        pooled = s.op(stage, "MaxPool", skips[-1], **halved)
        skips.append(double_conv(stage, pooled, base << (level - 1), base << level))
    x = skips.pop()
    for level in range(1, depth + 1):
        stage, channels = f"up{level}", base << (depth - level)
        kernel = parameters(f"{stage}/upsample", "weight", 2 * channels, channels, 2, 2)
        x = s.op(f"{stage}/upsample", "ConvTranspose", x, *kernel, **halved)
        x = double_conv(stage, s.op(stage, "Concat", skips.pop(), x, axis=1), 2 * channels, channels)
    kernel = parameters("head", "weight", classes, base, 1, 1) + parameters("head", "bias", classes)
    s.op("head", "Softmax", s.op("head", "Conv", x, *kernel, kernel_shape=[1, 1]), axis=1, output="mask")
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, side, side])
    return s.save("u_net", [image], "mask")
