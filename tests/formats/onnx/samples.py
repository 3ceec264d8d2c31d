"""ONNX models for tests, written by the onnx package."""

import numpy as np
import onnx
from google.protobuf import json_format, text_format
from onnx import helper, numpy_helper

_RICH = """
<ir_version: 10, opset_import: ["" : 21, "local" : 1], producer_name: "tests">
net (float[batch, 4] x, bool flag, int64 trips) => (float[batch, 4] y, float[batch, 4] z)
<float[4] bias = {0.5, 1.5, 2.5, 3.5}>
{
    ["/stem/MatMul"] product = MatMul(x, weight)
    ["/stem/Add"] sum = Add(product, bias)
    ["/stem/活性/LeakyRelu"] active = LeakyRelu <alpha = 0.1> (sum)
    ["axes"] axes = Constant <value = int64[2] {0, -1}> ()
    ["clip"] clipped = Clip(active, "", bias)
    ["choose"] y = If (flag) <
        then_branch = positive () => (float[batch, 4] a) {
            ["call"] a = local.Twice <slope = 0.25> (clipped)
        },
        else_branch = negative () => (float[batch, 4] b) { ["negate"] b = Neg(x) }
    >
    ["repeat"] z = Loop (trips, flag, y) <
        body = step (int64 i, bool more, float[batch, 4] state) => (bool again, float[batch, 4] next) {
            ["keep"] again = Identity(more)
            ["grow"] next = Add(state, bias)
        }
    >
}
<domain: "local", opset_import: ["" : 21, "local" : 1]>
Twice <slope> (given) => (result) {
    ["first"] half = local.Once <slope: float = @slope> (given)
    ["second"] result = local.Once <slope: float = @slope> (half)
}
<domain: "local", opset_import: ["" : 21]>
Once <slope> (given) => (result) { ["leak"] result = LeakyRelu <alpha: float = @slope> (given) }
"""


def rich():
    """Scopes, weights, a constant, an omitted operand, branches, a loop and nested functions."""
    proto = onnx.parser.parse_model(_RICH)
    proto.graph.initializer.append(numpy_helper.from_array(np.eye(4, dtype=np.float32), "weight"))
    proto.graph.initializer.append(numpy_helper.from_array(np.arange(80, dtype=np.float32), "spare"))
    return proto


TEXT_FORMS = {
    "text proto": lambda proto: text_format.MessageToString(proto, as_utf8=True),
    "text proto on one line": lambda proto: text_format.MessageToString(proto, as_one_line=True),
    "JSON": json_format.MessageToJson,
    "JSON with field names": lambda proto: json_format.MessageToJson(proto, preserving_proto_field_name=True),
    "text syntax": onnx.printer.to_text,
}


def info(name, shape=(1,), dtype=onnx.TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def op(op_type, inputs, outputs, name="", **attributes):
    return helper.make_node(op_type, inputs.split(), outputs.split(), name, **attributes)


def model(nodes=(), inputs=None, outputs=(), weights=(), **more):
    inputs = [info("x")] if inputs is None else inputs
    graph = helper.make_graph(nodes, "net", inputs, [info(name) for name in outputs], weights, **more)
    return helper.make_model(graph)


def external(name, count, **entries):
    tensor = onnx.TensorProto(name=name, dims=[count], data_type=onnx.TensorProto.FLOAT)
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor
