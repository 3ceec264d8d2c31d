import numpy as np

from tests.formats.nets import WIDTH
from tests.formats.openvino_samples import Ir, Port, tag


def _written(net):
    ir, shape = Ir(), (WIDTH,)
    ports = {name: ir.parameter(name, shape) for name in net.inputs}
    ports |= {name: ir.constant(np.zeros(WIDTH, "float32"), name) for name in net.weights}
    ports |= {op.output: Port(id, len(op.inputs), shape, "f32") for id, op in enumerate(net.ops, len(ports))}
    for op in net.ops:
        ir.op("Add", [ports.get(name, Port(-1, 0, shape, "f32")) for name in op.inputs], name=op.name)
    for name in net.functions:
        body = Ir(ir)
        end = body.result(body.op("ReLU", [body.parameter("a", shape)]))
        joins = tag("input", axis=0, external_port_id=0, internal_layer_id=0)
        joins += tag("output", external_port_id=1, internal_layer_id=end)
        inner = tag("port_map", joins) + tag("body", body.graph())
        ir.op("TensorIterator", [ports[net.inputs[0]]], name=name, inner=inner)
    for name in net.outputs:
        ir.result(ports[name], name)
    return ir


FORMS = {
    "OpenVINO XML": lambda net: _written(net).xml(),
    "OpenVINO with weights": lambda net: _written(net).files(),
}
