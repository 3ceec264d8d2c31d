"""Binary ONNX, from its bytes to the graph JSON."""

from opscope import structure
from opscope.bundle.documents import graph_json
from opscope.formats.onnx import forms
from opscope.parsing.source import Source
from tests.formats.onnx.samples import external, model, rich


def seeds():
    outside = model(weights=[external("w", 4, location="w.bin", offset=0, length=16)])
    return [proto.SerializeToString() for proto in (rich(), rich().graph, outside)]


def run(data):
    result = forms.read_binary(Source("model", data))
    graph_json.to_dict(result, structure.build(result))
