"""Small ONNX models, made and edited for comparing."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

import opscope


def model_of(nodes, weights, inputs, outputs, opset=18):
    """`inputs` maps names to shapes."""
    graph = helper.make_graph(
        nodes,
        "main",
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(values), name) for name, values in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def convnet(blocks=3, normalized=False, batch=1):
    """Residual blocks of two convolutions, between a stem and a head."""
    nodes, weights = [], {}

    def op(kind, name, *inputs, **attributes):
        nodes.append(helper.make_node(kind, inputs, [f"{name}_out"], name, **attributes))
        return f"{name}_out"

    def weight(name, *shape):
        weights[name] = np.random.default_rng(list(name.encode())).standard_normal(shape, np.float32)
        return name

    def conv(scope, x, channels=8):
        kernel = weight(f"{scope}.weight", 8, channels, 3, 3)
        x = op("Conv", f"/{scope}/Conv", x, kernel, pads=[1] * 4, strides=[1, 1])
        if not normalized:
            return x
        statistics = [weight(f"{scope}.{part}", 8) for part in ("scale", "shift", "mean", "variance")]
        return op("BatchNormalization", f"/{scope}/BatchNormalization", x, *statistics)

    x = op("Relu", "/stem/Relu", conv("stem", "image", 3))
    for number in range(blocks):
        scope = f"block.{number}"
        y = conv(f"{scope}/second", op("Relu", f"/{scope}/Relu", conv(f"{scope}/first", x)))
        x = op("Add", f"/{scope}/Add", x, y)
    x = op("Flatten", "/head/Flatten", op("GlobalAveragePool", "/head/Pool", x))
    x = op("Softmax", "/head/Softmax", op("MatMul", "/head/MatMul", x, weight("head.weight", 8, 10)), axis=1)
    return model_of(nodes, weights, {"image": [batch, 3, 16, 16]}, [x])


def attention(quantized):
    """Five operators, or the same as a quantizer writes them, with a conversion around the one in between."""
    nodes, weights = [], {"scale": np.float32(0.1), "zero": np.int8(0)} if quantized else {}

    def op(kind, name, *inputs):
        if quantized and kind != "Transpose":
            inputs = [each for operand in inputs for each in (operand, "scale", "zero")]
            if "Linear" not in kind:
                kind, name, inputs = f"QLinear{kind}", f"{name}_quant", [*inputs, "scale", "zero"]
        nodes.append(helper.make_node(kind, inputs, [f"{name}_out"], name))
        return f"{name}_out"

    def convert(kind, x):
        return op(f"{kind}Linear", f"{x}_{kind}", x) if quantized else x

    def project(name, x):
        weights[f"{name}.weight"] = np.full((4, 4), len(nodes), np.int8 if quantized else np.float32)
        return op("MatMul", name, x, f"{name}.weight")

    x = convert("Quantize", "x")
    q, k = project("q", x), op("Add", "bias", project("k", x), x)
    k = convert("Quantize", op("Transpose", "flip", convert("Dequantize", k)))
    convert("Dequantize", op("Softmax", "softmax", op("MatMul", "scores", q, k)))
    nodes[-1].output[0] = "y"
    return model_of(nodes, weights, {"x": [4, 4]}, ["y"])


def node(model, name):
    return next(each for each in model.graph.node if each.name == name)


def set_attribute(model, name, key, value):
    next(each for each in node(model, name).attribute if each.name == key).CopyFrom(
        helper.make_attribute(key, value)
    )
    return model


def set_weight(model, name, change):
    tensor = next(each for each in model.graph.initializer if each.name == name)
    tensor.CopyFrom(numpy_helper.from_array(change(numpy_helper.to_array(tensor).copy()), name))
    return model


def insert(model, after, kind, name):
    """Every reader of the operator named `after` reads the new one instead."""
    source = node(model, after)
    position = list(model.graph.node).index(source)
    result, source.output[0] = source.output[0], f"{name}_in"
    model.graph.node.insert(position + 1, helper.make_node(kind, [f"{name}_in"], [result], name))
    return model


def remove(model, name):
    """Its readers read its first operand instead."""
    gone = node(model, name)
    for reader in model.graph.node:
        reader.input[:] = [gone.input[0] if tensor == gone.output[0] else tensor for tensor in reader.input]
    model.graph.node.remove(gone)
    return model


def unnamed(model):
    """With no operator's name, and new names for all tensors."""
    graph, names = model.graph, {}

    def new(name):
        return names.setdefault(name, f"t{len(names)}")

    for each in graph.node:
        each.name = ""
        each.input[:], each.output[:] = list(map(new, each.input)), list(map(new, each.output))
    for each in (*graph.input, *graph.output, *graph.initializer):
        each.name = new(each.name)
    return model


def edited():
    """`convnet` with an edit of each kind."""
    model = set_attribute(convnet(), "/head/Softmax", "axis", -1)
    model = insert(model, "/block.1/first/Conv", "Tanh", "/block.1/Tanh")
    return set_weight(remove(model, "/block.2/Relu"), "stem.weight", lambda values: values + 0.5)


def saved(folder, *models):
    paths = [folder / f"{name}.onnx" for name in "ab"]
    for model, path in zip(models, paths, strict=True):
        onnx.save(model, path)
    return paths


def diff_of(a, b, **options):
    return opscope.diff(opscope.load(a, **options), opscope.load(b, **options)).to_dict()


def lines(document):
    """The structural lines of the summary, and their counts."""
    summary = document["summary"]
    return {line["text"]: line["count"] for line in summary if line["change"] not in ("renamed", "values")}
