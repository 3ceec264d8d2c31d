"""Compares inferred types with what onnxruntime really computes."""

from dataclasses import dataclass, field

import numpy as np
import onnx
import onnxruntime

from opscope import loading
from opscope.analysis import shapes
from opscope.operators.shapes import formulas


def read(proto, folder):
    path = folder / "model.onnx"
    onnx.save(proto, path)
    return loading.read(path)


def session(proto):
    """Every tensor of the main graph is an output, and nothing is optimised away."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(proto)
    graph = exposed.graph
    del graph.value_info[:], graph.output[:]
    graph.output.extend(onnx.ValueInfoProto(name=name) for node in graph.node for name in node.output if name)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(exposed.SerializeToString(), options)


def run(session, feeds):
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, feeds), strict=True))


def ones(model, sizes):
    inputs = [node.outputs[0] for node in model.nodes if node.kind == "input" and node.graph == model.main]
    return {
        value.name: np.ones([formulas.parse(dim, sizes) for dim in value.type.shape], value.type.dtype)
        for value in inputs
    }


@dataclass
class Tally:
    complete: int = 0
    incomplete: list = field(default_factory=list)
    wrong: list = field(default_factory=list)


def compare(model, found: shapes.Shapes, real, sizes):
    """Formulas are read back from their text, so this checks how they are written too."""
    tally = Tally()
    for node in model.nodes:
        for value in node.outputs if node.kind == "op" and node.graph == model.main else ():
            array = real.get(value.name)
            if not isinstance(array, np.ndarray | np.generic):
                continue
            known = found.of(value)
            dtype, shape = known.type.dtype, known.type.shape
            pairs = [(dtype, "string" if array.dtype.kind in "OU" else array.dtype.name)]
            pairs.append((None if shape is None else len(shape), array.ndim))
            pairs += zip((_number(dim, sizes) for dim in shape or ()), array.shape, strict=False)
            entry = node.op, value.name, dtype, shape, array.dtype.name, array.shape
            if any(have is not None and have != want for have, want in pairs):
                tally.wrong.append(entry)
            elif not _values_agree(known.tensor.values, array, sizes):
                tally.wrong.append((*entry, known.tensor.values, array))
            elif any(have is None for have, _ in pairs):
                tally.incomplete.append(entry)
            else:
                tally.complete += 1
    return tally


def _number(dim, sizes):
    size = formulas.parse(dim, sizes)
    return size if isinstance(size, int) else None


def _values_agree(values, array, sizes):
    numbers = [v if isinstance(v, int | float) else _number(shapes.written(v), sizes) for v in values or ()]
    return all(
        have is None or np.isclose(have, want, rtol=1e-6)
        for have, want in zip(numbers, np.ravel(array)[: len(numbers)].tolist(), strict=False)
    )
