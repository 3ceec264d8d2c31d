"""Small ONNX models, and their analysis."""

from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

from opscope import analysis, ir, loading, structure

HEADER = '<ir_version: 10, opset_import: ["" : 21, "local" : 1, "com.microsoft" : 1, "other" : 1]>\n'
FUNCTION = '<domain: "local", opset_import: ["" : 21, "local" : 1]>\n'


def parsed(text):
    """An input whose name begins with `w` becomes a weight, and `def` begins a function."""
    proto = parser.parse_model(HEADER + text.replace("def ", FUNCTION))
    for value in [value for value in proto.graph.input if value.name.startswith("w")]:
        type = value.type.tensor_type
        shape = [dim.dim_value for dim in type.shape.dim]
        data = np.ones(shape, helper.tensor_dtype_to_np_dtype(type.elem_type))
        proto.graph.initializer.append(numpy_helper.from_array(data, value.name))
        proto.graph.input.remove(value)
    return proto


def saved(proto, folder):
    onnx.save(proto, folder / "model.onnx")
    return folder / "model.onnx"


class Analysed(NamedTuple):
    model: ir.Model
    answers: analysis.Analysis

    @property
    def totals(self):
        return self.answers.costs.totals

    def type(self, tensor):
        [value] = [value for node in self.model.nodes for value in node.outputs if value.name == tensor]
        return self.answers.shapes.of(value).type

    def shape(self, tensor):
        return self.type(tensor).shape

    @property
    def found(self):
        """Each finding as `severity code place`, where a node goes by its first result or its name."""
        return [f"{f.severity} {f.code} {self._place(f.node)}".strip() for f in self.answers.findings]

    def _place(self, index):
        node = None if index is None else self.model.nodes[index]
        return "" if node is None else node.outputs[0].name if node.outputs else node.name


def analysed(source, **dims):
    model = source if isinstance(source, ir.Model) else loading.read(source)
    return Analysed(model, analysis.run(model, structure.build(model), dims))
