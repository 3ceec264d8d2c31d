"""Writes OpenVINO's XML and weights, as its own serializer lays them out."""

from typing import NamedTuple

import numpy as np

_TYPES = {"float32": "f32", "float16": "f16", "int64": "i64", "int8": "i8", "uint8": "u8", "bool": "boolean"}
_PRECISIONS = {"f32": "FP32", "f16": "FP16", "boolean": "BOOL"}


class Port(NamedTuple):
    layer: int
    id: int
    shape: tuple
    type: str


def tag(name, inner="", /, **attributes):
    written = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{written}>\n{inner}</{name}>\n" if inner else f"<{name}{written} />\n"


def _port(id, shape, type):
    dims = "".join(f"\t<dim>{size}</dim>\n" for size in shape)
    return tag("port", dims, id=id, precision=_PRECISIONS.get(type, type.upper()))


class Ir:
    """One graph. A body shares the weights of the graph around it."""

    def __init__(self, outer=None):
        self.layers, self.edges = [], []
        self.weights = outer.weights if outer else bytearray()

    def layer(self, op, name, inputs, shapes, type="f32", version="opset1", inner="", **data):
        id = len(self.layers)
        made = [Port(id, len(inputs) + at, tuple(shape), type) for at, shape in enumerate(shapes)]
        read = "".join(_port(at, port.shape, port.type) for at, port in enumerate(inputs))
        parts = [tag("data", **data) if data else "", read and tag("input", read)]
        parts += [tag("output", "".join(_port(*port[1:]) for port in made)) if made else "", inner]
        self.layers.append(tag("layer", "".join(parts), id=id, name=name, type=op, version=version))
        for at, port in enumerate(inputs):
            ends = {"from-layer": port.layer, "from-port": port.id, "to-layer": id, "to-port": at}
            self.edges.append(tag("edge", **ends))
        return made

    def op(self, op, inputs, shape=None, name=None, **more):
        shape = inputs[0].shape if shape is None else shape
        return self.layer(op, name or f"{op}_{len(self.layers)}", inputs, [shape], **more)[0]

    def parameter(self, name, shape, type="f32"):
        stated = ",".join("?" if size < 0 else str(size) for size in shape)
        return self.layer("Parameter", name, [], [shape], type, shape=stated, element_type=type)[0]

    def constant(self, array, name=None, shape=None, type=None):
        """With `shape` and `type`, the array is their packed bytes. Equal bytes are stored once."""
        array = np.asarray(array)
        raw, type = array.tobytes(), type or _TYPES[array.dtype.name]
        shape = array.shape if shape is None else shape
        if (offset := self.weights.find(raw, 0, 2**12)) < 0:
            offset = len(self.weights)
            self.weights += raw
        data = {"element_type": type, "shape": ", ".join(map(str, shape)), "offset": offset, "size": len(raw)}
        return self.layer("Const", name or f"Constant_{len(self.layers)}", [], [shape], type, **data)[0]

    def widened(self, port):
        return self.op("Convert", [port], destination_type="f32")

    def result(self, port, name="result"):
        self.layer("Result", name, [port], [])
        return len(self.layers) - 1

    def graph(self):
        return tag("layers", "".join(self.layers)) + tag("edges", "".join(self.edges))

    def xml(self):
        return '<?xml version="1.0"?>\n' + tag("net", self.graph(), name="net", version=11)

    def files(self, name="net"):
        return {f"{name}.xml": self.xml().encode(), f"{name}.bin": bytes(self.weights)}


def transformer(layers, width=16, heads=2):
    """As the converter writes PyTorch's, with float16 weights. A layer is 72 operators."""
    ir, random = Ir(), np.random.default_rng(0)
    stream, split = (-1, -1, width), (-1, -1, heads, width // heads)
    swapped = (-1, heads, -1, width // heads)

    def weight(*shape):
        return ir.widened(ir.constant(random.normal(size=shape).astype("float16")))

    def linear(x, scope, size):
        shape, name = (-1, -1, size), f"{scope}/aten::linear"
        x = ir.op("MatMul", [x, weight(size, x.shape[-1])], shape, f"{name}/MatMul", transpose_b="true")
        return ir.op("Add", [x, weight(1, 1, size)], name=f"{name}/Add")

    def norm(x, scope):
        name = f"{scope}/aten::layer_norm"
        x = ir.op("MVN", [x, ir.constant([-1])], name=f"{name}/MVN", eps="1e-05", normalize_variance="true")
        x = ir.op("Multiply", [x, weight(1, 1, width)], name=f"{name}/Multiply")
        return ir.op("Add", [x, weight(1, 1, width)], name=f"{name}/Add")

    def reshaped(x, shape, scope):
        target = ir.constant([max(size, 0) for size in shape])
        return ir.op("Reshape", [x, target], shape, f"{scope}/aten::view/Reshape", special_zero="true")

    def turned(x, shape, scope):
        return ir.op("Transpose", [x, ir.constant([0, 2, 1, 3])], shape, f"{scope}/aten::transpose/Transpose")

    x = ir.parameter("x", stream)
    for number in range(layers):
        scope = f"__module.layers.{number}"
        attention, y = f"{scope}.attn", norm(x, f"{scope}.ln1")
        lanes = [reshaped(linear(y, f"{attention}.{lane}", width), split, attention) for lane in "qkv"]
        lanes = [turned(lane, swapped, attention) for lane in lanes]
        y = ir.op("ScaledDotProductAttention", lanes, name=f"{attention}/aten::sdpa/Attention", causal="true")
        y = linear(reshaped(turned(y, split, attention), stream, attention), f"{attention}.out", width)
        x = ir.op("Add", [x, y], name=f"{scope}/aten::add/Add")
        y = linear(norm(x, f"{scope}.ln2"), f"{scope}.mlp.0", 2 * width)
        y = linear(ir.op("Gelu", [y], name=f"{scope}.mlp.1/aten::gelu/Gelu"), f"{scope}.mlp.2", width)
        x = ir.op("Add", [x, y], name=f"{scope}/aten::add/Add_1")
    ir.result(x)
    return ir


def control_flow():
    """A loop over five steps with a weight from outside, and then a branch. Ids are out of order."""
    ir, row = Ir(), (-1, 1, 4)
    x, flag = ir.parameter("x", (-1, 5, 4)), ir.parameter("flag", (), "boolean")
    first, kernel = ir.parameter("first", row), ir.constant(np.eye(4, dtype="float32"))
    body = Ir(ir)
    inner, step, state = (body.parameter(*each) for each in (("w", (4, 4)), ("step", row), ("state", row)))
    end = body.result(body.op("Add", [step, body.op("MatMul", [state, inner])]))
    ports = [
        tag("input", external_port_id=2, internal_layer_id=inner.layer),
        tag("input", axis=1, external_port_id=0, internal_layer_id=step.layer),
        tag("input", external_port_id=1, internal_layer_id=state.layer),
        tag("output", axis=1, external_port_id=4, internal_layer_id=end),
        tag("output", external_port_id=3, internal_layer_id=end),
    ]
    back = tag("back_edges", tag("edge", **{"from-layer": end, "to-layer": state.layer}))
    inside = tag("port_map", "".join(ports)) + back + tag("body", body.graph())
    last, every = ir.layer("TensorIterator", "steps", [x, first, kernel], [row, x.shape], inner=inside)
    inside = ""
    for side, op in (("then", "ReLU"), ("else", "Tanh")):
        body = Ir(ir)
        end = body.result(body.op(op, [body.parameter("given", row)]))
        ports = tag("input", external_port_id=1, internal_layer_id=0)
        ports += tag("output", external_port_id=0, internal_layer_id=end)
        inside += tag(f"{side}_port_map", ports) + tag(f"{side}_body", body.graph())
    ir.result(ir.op("If", [flag, last], row, "choice", version="opset8", inner=inside))
    ir.result(every, "every")
    return ir


LEGACY = """<net name="old" version="7"><layers>
<layer id="0" name="data" type="Input" precision="FP32"><output><port id="0">
<dim>1</dim><dim>3</dim><dim>8</dim><dim>8</dim></port></output></layer>
<layer id="1" name="conv" type="Convolution" precision="FP32"><data kernel="3,3" output="2" group="1"/>
<input><port id="0"/></input>
<output><port id="3"><dim>1</dim><dim>2</dim><dim>6</dim><dim>6</dim></port></output>
<blobs><biases offset="216" size="8"/><weights offset="0" size="216"/></blobs></layer>
</layers><edges><edge from-layer="0" from-port="0" to-layer="1" to-port="0"/></edges></net>
"""
