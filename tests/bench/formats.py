"""Writes graphs of any size in every form that Opscope reads."""

import gzip
import io
import json
import tarfile
from typing import NamedTuple

import onnx
from onnx import helper

from tests.formats import json_samples as js
from tests.formats import mindspore_samples as ms
from tests.formats import table_samples, tflite_samples, tosa_samples
from tests.formats.onnx import samples as onnx_samples
from tests.formats.tensorflow import samples as tf
from tests.support.protobuf import event_file, nested

WIDTH = 4
VALUES = bytes(4 * WIDTH)


class Op(NamedTuple):
    name: str
    inputs: list[str]
    output: str


class Net(NamedTuple):
    """Every operator adds up vectors. Each of `functions` is called once, where the form has calls."""

    inputs: list[str]
    weights: list[str]
    ops: list[Op]
    outputs: list[str]
    functions: tuple[str, ...] = ()


def onnx_model(net):
    op, info = onnx_samples.op, onnx_samples.info
    nodes = [helper.make_node("Sum", inputs, [output], name) for name, inputs, output in net.ops]
    nodes += [op(name, net.inputs[0], f"{name}_y", domain="local") for name in net.functions]
    weights = [
        helper.make_tensor(name, onnx.TensorProto.FLOAT, [WIDTH], VALUES, True) for name in net.weights
    ]
    model = onnx_samples.model(nodes, [info(name, [WIDTH]) for name in net.inputs], net.outputs, weights)
    body, imports = [op("Neg", "a", "b")], model.opset_import
    model.functions.extend(
        helper.make_function("local", name, "a", "b", body, imports) for name in net.functions
    )
    return model


def _by_name(net):
    """For formats where an operand is its producer's name."""
    names = {op.output: op.name for op in net.ops}
    return [(op.name, [names.get(tensor, tensor) for tensor in op.inputs]) for op in net.ops], names


def graph_def(net):
    nodes = [tf.op(name, "Placeholder", dtype=tf.FLOAT, shape=tf.shape(WIDTH)) for name in net.inputs]
    nodes += [tf.const(name, "DT_FLOAT", [WIDTH], tf.content(VALUES)) for name in net.weights]
    nodes += [tf.op(name, "AddN", " ".join(inputs), T=tf.FLOAT) for name, inputs in _by_name(net)[0]]
    nodes += [tf.call(f"call_{name}", name, net.inputs[0]) for name in net.functions]
    body = tf.inner("neg", "Neg", "a", T=tf.FLOAT)
    return "".join(nodes) + tf.library(*(tf.function(name, "a", body, b="neg:y:0") for name in net.functions))


def saved_model(net):
    names = _by_name(net)[1]
    inputs = {name: f"{name}:0" for name in net.inputs}
    outputs = {name: f"{names[name]}:0" for name in net.outputs}
    return tf.saved_model(tf.meta_graph(graph_def(net), tf.signature("serving_default", inputs, outputs)))


def tflite(net):
    fb = tflite_samples
    named = {name: name for name in [*net.inputs, *net.weights, *net.functions]} | _by_name(net)[1]
    index = {tensor: number for number, tensor in enumerate(named)}
    buffers = {name: number for number, name in enumerate(net.weights, 1)}
    tensors = [fb.tensor(name, WIDTH, buffer=buffers.get(tensor, 0)) for tensor, name in named.items()]
    ops = [
        fb.operator(0, [index.get(name, 10**9) for name in op.inputs], [index[op.output]]) for op in net.ops
    ]
    inner = []
    for number, name in enumerate(net.functions, 1):
        ops.append(fb.operator(1, [0], [index[name]], (93, {0: number, 1: number})))
        inner.append(
            fb.subgraph([fb.tensor("a"), fb.tensor("b")], [0], [1], [fb.operator(0, [0], [1])], name)
        )
    main = fb.subgraph(tensors, map(index.get, net.inputs), map(index.get, net.outputs), ops)
    return fb.model([fb.code(fb.ADD), fb.code(fb.WHILE)], [main, *inner], [{0: VALUES} for _ in buffers])


def tosa(net):
    fb = tosa_samples
    add, loop = fb.Enum("ADD", 15), fb.Enum("WHILE_LOOP", 71)
    ops = [fb.operator(fb.Enum("CONST", 67), [], [name], 67) for name in net.weights]
    ops += [fb.operator(add, inputs, [output], 15, f'loc("{name}")') for name, inputs, output in net.ops]
    ops += [fb.operator(loop, net.inputs[:1], [f], 71, cond_graph=f, body_graph=f) for f in net.functions]
    tensors = [fb.tensor(name, [WIDTH], fb.FP32, VALUES) for name in net.weights]
    tensors += [fb.tensor(name, [WIDTH], fb.FP32) for name in net.inputs + [op.output for op in net.ops]]
    body = [fb.block("bb0", [fb.operator(add, ["a", "a"], ["b"], 15)], [], ["a"], ["b"])]
    main = [fb.block("main", ops, tensors, net.inputs, net.outputs)]
    return fb.document((1, 0, 0, False), main=main, **dict.fromkeys(net.functions, body))


def pt2(net):
    def listed(names):
        return {"as_tensors": [{"name": name} for name in names]}

    nodes = [
        js.node("aten.stack.default", output, f"k,{name.replace('/', '.')},my.Block", tensors=listed(inputs))
        for name, inputs, output in net.ops
    ]
    body = js.graph("a", [js.node("aten.neg.default", "b", self="a")], "b")
    for name in net.functions:
        branch = {"as_graph": {"name": name, "graph": body}}
        nodes.append(js.node("higher_order.cond", name, yes=branch, operands=listed(net.inputs[:1])))
    types = dict.fromkeys(net.inputs + net.weights + [op.output for op in net.ops], js.meta(WIDTH))
    main = js.graph(net.weights + net.inputs, nodes, net.outputs, **types)
    return js.program(main, **{name: name for name in net.weights})


def keras(net):
    """A layer owns its weights, so they are no operands here."""
    ops, names = _by_name(net)
    weights = set(net.weights)
    layers = [js.given(name, WIDTH) for name in net.inputs]
    for name, inputs in ops:
        operands = [js.result(source, WIDTH) for source in inputs if source not in weights]
        kind, given = ("Add", operands) if len(operands) > 1 else ("Dense", operands[0])
        layers.append(js.layer(kind, name, js.call(given), units=WIDTH))
    body = [js.given("a", WIDTH), js.layer("ReLU", "b", js.call(js.result("a", WIDTH)))]
    called = js.call(js.result(net.inputs[0], WIDTH))
    layers += [js.functional(name, body, ["b", 0, 0], called) for name in net.functions]
    return js.functional("net", layers, [[names[name], 0, 0] for name in net.outputs])


def anf(net):
    vector = ms.anf_type(WIDTH)
    nodes = [ms.anf_node(output, "AddN", inputs, name, vector) for name, inputs, output in net.ops]
    return ms.anf_graph(nodes, dict.fromkeys(net.inputs + net.weights, vector), net.outputs)


def anf_json(net):
    nodes = [
        {"input": [{"name": source} for source in inputs], "name": output, "opType": "AddN", "scope": name}
        for name, inputs, output in net.ops
    ]
    parameters = [{"name": name} for name in net.inputs + net.weights]
    outputs = [{"name": name} for name in net.outputs]
    return json.dumps({"node": nodes, "name": "net", "parameters": parameters, "outputs": outputs}, indent=1)


def mindir(net):
    nodes = [ms.node(output, "AddN", inputs, [ms.result(WIDTH)], name) for name, inputs, output in net.ops]
    nodes += [ms.node(f"{name}_y", f"REF::{name}", net.inputs[:1]) for name in net.functions]
    weights = [ms.tensor(WIDTH, name=name, data=VALUES) for name in net.weights]
    functions = [
        ms.graph(name, [ms.node(f"{name}:b", "Neg", [f"{name}:a"])], [f"{name}:a"], [f"{name}:b"])
        for name in net.functions
    ]
    return ms.mindir(ms.graph("net", nodes, net.inputs, net.outputs, weights), functions)


def rows(net):
    def shapes(count):
        return json.dumps([[WIDTH]] * count)

    given = [[name, "ConstantInput", "", "", shapes(1), shapes(1)] for name in net.inputs + net.weights]
    ops = [
        [op.name, "Sum", ";".join(op.inputs), op.output, shapes(len(op.inputs)), shapes(1)] for op in net.ops
    ]
    return [table_samples.HEADER, *given, *ops]


def scalars(net):
    """A training log's other events, as many as there are operators."""
    return [ms.message(2, step, 5, nested(b"loss", 1, 1)) for step in range(len(net.ops))]


def pasted(text):
    return "Our model\n\n" + "".join(f"{n}  {line}\n" for n, line in enumerate(text.splitlines(), 1))


def with_weight_files(net):
    model = onnx_model(net._replace(weights=[]))
    model.graph.initializer.extend(onnx_samples.external(name, WIDTH, location=name) for name in net.weights)
    return {"net.onnx": model.SerializeToString(), **dict.fromkeys(net.weights, VALUES)}


def tar(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


FORMS = {
    "ONNX": lambda net: onnx_model(net).SerializeToString(),
    "ONNX text proto": lambda net: onnx_samples.TEXT_FORMS["text proto"](onnx_model(net)),
    "ONNX textual syntax": lambda net: onnx.printer.to_text(onnx_model(net)),
    "ONNX JSON": lambda net: onnx_samples.TEXT_FORMS["JSON"](onnx_model(net)),
    "Zip, a file for each weight": lambda net: js.archive(with_weight_files(net)),
    "Tar.gz, a file for each weight": lambda net: gzip.compress(tar(with_weight_files(net))),
    "GraphDef": lambda net: tf.binary(graph_def(net)),
    "GraphDef text": graph_def,
    "GraphDef text, pasted": lambda net: pasted(graph_def(net)),
    "SavedModel": lambda net: tf.binary(saved_model(net), "SavedModel"),
    "TensorFlow events": lambda net: event_file(*scalars(net), nested(tf.binary(graph_def(net)), 4)),
    "TFLite": tflite,
    "TOSA": lambda net: tosa_samples.binary(tosa(net)),
    "TOSA JSON": lambda net: tosa_samples.text(tosa(net)),
    "PyTorch": lambda net: js.pt2(pt2(net)),
    "PyTorch JSON": lambda net: json.dumps(pt2(net)),
    "Keras": lambda net: js.keras(keras(net)),
    "Keras JSON": lambda net: json.dumps(keras(net)),
    "MindSpore": anf,
    "MindSpore JSON": anf_json,
    "MindSpore summary": lambda net: ms.summary(*scalars(net), ms.message(4, anf(net))),
    "MindIR": mindir,
    "Markdown table": lambda net: table_samples.markdown(rows(net)),
    "CSV table": lambda net: table_samples.sheet(rows(net)),
}
