"""Small ONNX Runtime files. A table is written as {slot: value}, with the slots of `ort.fbs`."""

import flatbuffers
import numpy as np

from tests.formats.tflite_samples import Scalar, _write, byte

FLOAT, INT8, INT64, STRING, BOOL = 1, 3, 7, 8, 9
_CODES = {"float32": FLOAT, "int8": INT8, "int64": INT64, "bool": BOOL}


def long(number):
    return Scalar("Int64", number)


def value(name, *shape, dtype=FLOAT):
    sizes = [
        {0: byte(2), 2: size} if isinstance(size, str) else {0: byte(1), 1: long(size)} for size in shape
    ]
    return {0: name, 2: {1: byte(1), 2: {0: dtype, 1: {0: [{0: size} for size in sizes]}}}}


def tensor(name, array):
    return {0: name, 2: np.array(array.shape, np.int64), 3: _CODES[array.dtype.name], 4: array.tobytes()}


def _attribute(name, held):
    """A table stands for a graph."""
    kind = {float: 1, int: 2, str: 3, np.ndarray: 4, dict: 5, list: 7}[type(held)]
    write = {1: lambda: Scalar("Float32", held), 2: lambda: long(held), 4: lambda: tensor("", held)}
    write[7] = lambda: np.array(held, np.int64)
    return {0: name, 2: kind, 2 + kind: write[kind]() if kind in write else held}


def node(op, inputs, outputs, name="", domain="", **attributes):
    listed = [_attribute(*item) for item in attributes.items()]
    return {0: name, 2: domain, 5: op, 8: list(inputs), 9: list(outputs), 10: listed}


def graph(nodes, inputs, outputs, values=(), weights=(), sparse=()):
    return {0: list(weights), 1: list(values), 2: nodes, 5: list(inputs), 6: list(outputs), 7: list(sparse)}


def model(main):
    builder = flatbuffers.Builder(1024)
    opsets = [{0: "", 1: long(18)}, {0: "com.microsoft", 1: long(1)}]
    builder.Finish(_write(builder, {0: "6", 1: {0: long(8), 1: opsets, 7: main}}), b"ORTM")
    return bytes(builder.Output())


def network():
    """A fused convolution with a quantized kernel, listed after the branch that reads it."""
    sides = {
        f"{side}_branch": graph([node(op, ["made"], [side])], [], [side])
        for side, op in (("then", "Tanh"), ("else", "Neg"))
    }
    nodes = [
        node("If", ["flag"], ["y"], **sides),
        node(
            "FusedConv",
            ["x", "w"],
            ["made"],
            "/stem/conv/Conv",
            "com.microsoft",
            activation="Relu",
            strides=[2, 2],
        ),
        node("DequantizeLinear", ["q", "scale"], ["w"]),
    ]
    weights = [tensor("q", np.full((2, 3, 1, 1), 4, "int8")), tensor("scale", np.array(0.5, "float32"))]
    values = [value("x", "batch", 3, 8, 8), value("flag", dtype=BOOL), value("unused", 7)]
    return model(graph(nodes, ["x", "flag"], ["y"], values, weights))
