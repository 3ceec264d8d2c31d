"""Writes small Core ML models."""

import json
import struct

import numpy as np

from opscope.formats.coreml.constants import DTYPES
from opscope.formats.coreml.schema import message

CODES = {name: code for code, name in DTYPES.items()}
MODEL = "Data/com.apple.CoreML/model.mlmodel"
WEIGHTS = "Data/com.apple.CoreML/weights/weight.bin"


def feature(name, *shape, **more):
    return {"name": name, "type": {"multiArrayType": {"shape": shape, "dataType": 65568, **more}}}


def model(inputs, outputs, version=7, **kind):
    description = {
        "input": inputs,
        "output": [feature(each) if isinstance(each, str) else each for each in outputs],
    }
    return {"specificationVersion": version, "description": description, **kind}


def encoded(fields):
    return message("Model")(**fields).SerializeToString()


def layer(kind, inputs, outputs, name=None, **settings):
    return {"name": name or outputs, "input": inputs.split(), "output": outputs.split(), kind: settings}


def floats(numbers):
    return {"floatValue": np.ravel(numbers).tolist()}


def network(inputs, outputs, *layers):
    return model(inputs, outputs, neuralNetwork={"layers": layers, "arrayInputShapeMapping": 1})


def tensor_type(dtype, shape):
    sizes = [{"unknown": {}} if size is None else {"constant": {"size": size}} for size in shape]
    fields = {"dataType": CODES[dtype], "rank": len(shape), "dimensions": sizes}
    return message("Type")(tensorType=fields).SerializeToString()


def immediate(given, dtype=None):
    if isinstance(given, str):
        return {
            "type": tensor_type("string", ()),
            "immediateValue": {"tensor": {"strings": {"values": [given]}}},
        }
    array = np.asarray(
        given, dtype or {"i": "int32", "b": "bool", "f": "float32"}[np.asarray(given).dtype.kind]
    )
    field = {"int32": "ints", "bool": "bools", "float32": "floats"}.get(array.dtype.name, "bytes")
    listed = array.tobytes() if field == "bytes" else array.ravel().tolist()
    return {
        "type": tensor_type(array.dtype.name, array.shape),
        "immediateValue": {"tensor": {field: {"values": listed}}},
    }


class Program:
    """Its methods add operators and return the names of their results."""

    def __init__(self, **inputs):
        self.inputs = inputs
        self.operations = []
        self.weights = bytearray(64)

    def blob(self, dtype, shape, raw):
        offset = len(self.weights)
        self.weights += (
            struct.pack("<IIQQ40x", 0xDEADBEEF, 1, len(raw), offset + 64) + raw + bytes(-len(raw) % 64)
        )
        place = {"fileName": "@model_path/weights/weight.bin", "offset": offset}
        return {"type": tensor_type(dtype, shape), "blobFileValue": place}

    def op(self, type, name, shape, attributes=(), /, **operands):
        """An operand is a name, a list of names, or a value."""
        inputs = [
            {
                "key": key,
                "value": {
                    "arguments": [
                        {"name" if isinstance(each, str) else "value": each}
                        for each in (given if isinstance(given, list) else [given])
                    ]
                },
            }
            for key, given in operands.items()
        ]
        stated = [
            {"key": key, "value": value} for key, value in dict(attributes, name=immediate(name)).items()
        ]
        result = {"name": name, "type": shape if isinstance(shape, bytes) else tensor_type("float32", shape)}
        self.operations.append({"type": type, "inputs": inputs, "outputs": [result], "attributes": stated})
        return name

    def const(self, name, value):
        value = value if isinstance(value, dict) else immediate(value)
        return self.op("const", name, value["type"], {"val": value})

    def weight(self, name, array):
        return self.const(name, self.blob("float32", array.shape, array.astype("<f4").tobytes()))

    def model(self, *outputs):
        inputs = [
            {"name": name, "type": tensor_type("float32", shape)} for name, shape in self.inputs.items()
        ]
        block = {"key": "CoreML8", "value": {"outputs": outputs, "operations": self.operations}}
        function = {"inputs": inputs, "opset": "CoreML8", "block_specializations": [block]}
        features = [feature(name, *(size or 1 for size in shape)) for name, shape in self.inputs.items()]
        return model(features, outputs, 9, mlProgram={"functions": [{"key": "main", "value": function}]})

    def package(self, *outputs):
        manifest = {
            "itemInfoEntries": {"a": {"path": MODEL.removeprefix("Data/")}},
            "rootModelIdentifier": "a",
        }
        return {
            "Manifest.json": json.dumps(manifest),
            MODEL: encoded(self.model(*outputs)),
            WEIGHTS: bytes(self.weights),
        }


def transformer(layers, tokens=16, width=32, heads=4):
    """As the converter writes one, with a constant for every setting."""
    program, stream = Program(x=(1, tokens, width)), (1, tokens, width)
    split, turned = (1, tokens, heads, width // heads), (1, heads, tokens, width // heads)

    def op(type, name, shape, operands, **settings):
        constants = {key: program.const(f"{name}_{key}", value) for key, value in settings.items()}
        return program.op(type, name, shape, **operands, **constants)

    def linear(name, x, taken=width, made=width):
        weight, bias = (
            program.weight(f"{name}_weight", np.zeros((made, taken))),
            program.weight(f"{name}_bias", np.zeros(made)),
        )
        return op("linear", name, (1, tokens, made), {"x": x, "weight": weight, "bias": bias})

    def norm(name, x):
        learned = {key: program.weight(f"{name}_{key}", np.ones(width)) for key in ("gamma", "beta")}
        return op("layer_norm", name, stream, {"x": x, **learned}, axes=[-1], epsilon=1e-5)

    def in_heads(name, x):
        x = linear(name, x)
        return op(
            "transpose", f"{name}_heads", turned, {"x": reshape(f"{name}_split", x, split)}, perm=[0, 2, 1, 3]
        )

    def reshape(name, x, shape):
        return program.op(
            "reshape", name, shape, x=x, shape=program.const(f"{name}_shape", [1, -1, *shape[2:]])
        )

    x = "x"
    for at in (f"layers_{number}" for number in range(layers)):
        normed = norm(f"{at}_norm1", x)
        given = {key: in_heads(f"{at}_attn_{key}", normed) for key in ("query", "key", "value")}
        y = op("scaled_dot_product_attention", f"{at}_attn_sum", turned, given)
        y = reshape(
            f"{at}_attn_joined",
            op("transpose", f"{at}_attn_tokens", split, {"x": y}, perm=[0, 2, 1, 3]),
            stream,
        )
        x = op("add", f"{at}_add1", stream, {"x": x, "y": linear(f"{at}_attn_out", y)})
        y = linear(f"{at}_mlp_up", norm(f"{at}_norm2", x), made=2 * width)
        y = op("gelu", f"{at}_mlp_gelu", (1, tokens, 2 * width), {"x": y}, mode="EXACT")
        x = op("add", f"{at}_add2", stream, {"x": x, "y": linear(f"{at}_mlp_down", y, taken=2 * width)})
    return program, x
