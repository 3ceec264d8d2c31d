import gzip
import io
import tarfile

import onnx
from onnx import helper

from tests.formats import json_samples as js
from tests.formats.nets import VALUES, WIDTH
from tests.formats.onnx import samples as onnx_samples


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
}
