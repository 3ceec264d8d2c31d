"""Exports in this process, and models to export."""

from xml.etree import ElementTree

from onnx import TensorProto, helper

import opscope
from opscope.export import files
from opscope.export.request import Request

HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "]]><!-- &amp; &#59;",
    "=cmd|' /C calc'!A0",
    "+1;-2;@3",
    "a|b\\|`c`*d*[e](f)",
    " two\nlines\x00 ",
]


def export(path, to, **options):
    loaded = opscope.load(path)
    return files.render(path.name, loaded._model, loaded._structure, Request(to=to, **options))


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def saved(model, folder, name="net.onnx"):
    (folder / name).write_bytes(model.SerializeToString())
    return folder / name


def tensor(name, shape=("batch", 4)):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def chain(names, op="Relu"):
    """Each operator and its result have one of the names."""
    tensors = ["x", *names]
    nodes = [helper.make_node(op, [a], [b], name=b) for a, b in zip(tensors, names, strict=False)]
    return helper.make_model(helper.make_graph(nodes, "net", [tensor("x")], [tensor(tensors[-1])]))


def blocks(count=3):
    """encoder/layer.N/{dense,act}, then head."""
    nodes, weights, last = [], [], "x"
    for scope in [*(f"encoder/layer.{number}" for number in range(count)), "head"]:
        weights.append(helper.make_tensor(f"{scope}.weight", TensorProto.FLOAT, [4, 4], [0.5] * 16))
        steps = [("dense", "MatMul"), ("dense", "Neg"), ("act", "Abs"), ("act", "Tanh")]
        for part, op in steps if scope != "head" else [("out", "MatMul"), ("out", "Softmax")]:
            operands = [last, weights[-1].name] if op == "MatMul" else [last]
            last = f"/{scope}/{part}/{op}"
            nodes.append(helper.make_node(op, operands, [last], name=last))
    return helper.make_model(helper.make_graph(nodes, "net", [tensor("x")], [tensor(last)], weights))


def branches():
    """Both branches read a tensor of the main graph, and give their results one name."""
    then, otherwise = (
        helper.make_graph([helper.make_node(op, ["h"], ["r"], name=op.lower())], name, [], [tensor("r")])
        for name, op in (("yes", "Sin"), ("no", "Cos"))
    )
    nodes = [
        helper.make_node("Relu", ["x"], ["h"], name="first"),
        helper.make_node("If", ["c"], ["y"], name="choose", then_branch=then, else_branch=otherwise),
    ]
    inputs = [tensor("x"), helper.make_tensor_value_info("c", TensorProto.BOOL, [])]
    return helper.make_model(helper.make_graph(nodes, "net", inputs, [tensor("y")]))


def wiring(path):
    """All that a layer table keeps of a model, by position. Tensors' names are left out."""
    loaded = opscope.load(path)
    model, shapes = loaded._model, loaded._analysis.shapes
    graphs = sorted(range(len(model.graphs)), key=lambda graph: graph != model.main)
    order = {node: at for at, node in enumerate(n for graph in graphs for n in model.graphs[graph].nodes)}
    return [
        (
            (node.kind, node.name, node.op, node.path),
            [value and (order.get(value.producer), value.port) for value in node.inputs],
            [(type.dtype, type.shape) for type in (shapes.of(value)[0] for value in node.outputs)],
            [order[earlier] for earlier in node.controls],
            [(call.role, [order[inner] for inner in model.graphs[call.graph].nodes]) for call in node.calls],
        )
        for node in (model.nodes[index] for index in order)
    ]
