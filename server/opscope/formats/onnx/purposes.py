"""What PyTorch's exporters say, in an ONNX file, about which stored tensors are parameters."""

import re
from typing import Any

from msgspec.structs import replace

from opscope.ir import Model, Value
from opscope.ir.tensors import Purpose
from opscope.operators.aten.buffers import buffer_purpose, is_statistic

_SIGNATURE = "pkg.torch.export.ExportedProgram.graph_signature"
_KIND = "pkg.torch.export.graph_signature.InputSpec.kind"
_FOLDED_FROM = "pkg.onnxscript.optimizer.folded_from"
_PARAMETER = re.compile(r"^(\w+): PARAMETER target='(.*)'$", re.MULTILINE)


def mark(proto: Any, model: Model) -> None:
    if proto.producer_name != "pytorch" or not proto.graph.initializer:
        return
    signature = next((entry.value for entry in proto.graph.metadata_props if entry.key == _SIGNATURE), None)
    if signature is None:
        # The tracing exporter writes parameters, and all that it folds them into, as initializers.
        for node in model.nodes:
            if node.op == "Constant" and node.outputs and node.outputs[0].type.dtype != "int64":
                _say(node.outputs[0], "fixed")
        return
    parameters = {name for names in _PARAMETER.findall(signature) for name in names}
    weights = {node.name: node.outputs[0] for node in model.nodes if node.kind == "weight" and not node.graph}
    for info in proto.graph.value_info:
        if (value := weights.get(info.name)) and parameters:
            _say(value, _purpose(info.name, {e.key: e.value for e in info.metadata_props}, parameters))


def _purpose(name: str, notes: dict[str, str], parameters: set[str]) -> Purpose | None:
    if _FOLDED_FROM in notes:
        ancestors = notes[_FOLDED_FROM][2:-2].split("', '")
        is_learned = not parameters.isdisjoint(ancestors) or any(map(is_statistic, ancestors))
        return None if is_learned else "fixed"
    if notes.get(_KIND) in ("BUFFER", "CONSTANT_TENSOR"):
        return buffer_purpose(name)
    return "variable" if notes.get(_KIND) == "PARAMETER" else None


def _say(value: Value, purpose: Purpose | None) -> None:
    if value.data and purpose:
        value.data = replace(value.data, purpose=purpose)
