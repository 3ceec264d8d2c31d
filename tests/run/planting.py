"""Plants single faults in a model whose inner names are gone, and asks where the numerical diff points."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from opscope.ir import Limits
from opscope.pipeline.runs import jobs, messages

KINDS = ("weight", "axis", "epsilon", "operands", "scale")
_NORMS = ("LayerNormalization", "InstanceNormalization", "GroupNormalization", "RMSNormalization")


class Outcome(NamedTuple):
    kind: str
    op: str
    moves_output: bool
    ranks_first: bool
    culprits: int


def perform(job, work):
    """In this process, since starting one for each of many runs would take most of the time."""
    jobs.perform(job, Limits(), work, lambda _: None)
    return json.loads((work / messages.DOCUMENT).read_bytes())


def file(path):
    return messages.ModelFile(Path(path).name, bytes(Path(path)))


def compare(a, b, work, inputs=None, **tolerances):
    return perform(messages.RunDiff((file(a), file(b)), inputs or messages.Inputs(), **tolerances), work)


def optimised(source, target, level="ORT_ENABLE_ALL"):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.optimized_model_filepath, options.log_severity_level = str(target), 3
    onnxruntime.InferenceSession(onnx.load(source).SerializeToString(), options, ["CPUExecutionProvider"])
    return target


def strip(model):
    """Only the names of inputs and outputs stay."""
    graph = model.graph
    names = {each.name: each.name for each in (*graph.input, *graph.output)} | {"": ""}
    for tensor in graph.initializer:
        tensor.name = names.setdefault(tensor.name, f"t{len(names)}")
    for node in graph.node:
        node.name = node.doc_string = ""
        node.ClearField("metadata_props")
        for listed in (node.input, node.output):
            listed[:] = [names.setdefault(name, f"t{len(names)}") for name in listed]
    graph.ClearField("value_info")
    return model


def _constants(graph):
    found = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            found[node.output[0]] = node.attribute[0].t
    return found


def places(model, kind):
    """Each as an operator's position, and the slot of the constant to change, if it is one."""
    constants = _constants(model.graph)
    found = []
    for at, node in enumerate(model.graph.node):
        held = {slot: constants[name] for slot, name in enumerate(node.input) if name in constants}
        floats = {slot: tensor for slot, tensor in held.items() if tensor.data_type == onnx.TensorProto.FLOAT}
        op = node.op_type
        if kind == "weight":
            found += [
                (at, slot)
                for slot, tensor in floats.items()
                if np.prod(tensor.dims) > 8 and "Linear" not in op
            ]
        elif (kind == "axis" and op in ("Softmax", "ReduceMean")) or (kind == "epsilon" and op in _NORMS):
            found.append((at, None))
        elif kind == "epsilon" and op == "Add":
            small = [slot for slot, tensor in floats.items() if np.prod(tensor.dims) == 1]
            found += [(at, slot) for slot in small if 0 < numpy_helper.to_array(floats[slot]).item() < 1e-4]
        elif kind == "operands" and op in ("Sub", "Div", "Concat", "Where") and len(set(node.input)) > 1:
            found.append((at, None))
        elif kind == "scale" and op in ("QuantizeLinear", "DequantizeLinear") and 1 in floats:
            found.append((at, 1))
    return found


def plant(model, kind, at, slot):
    """The operator gets a constant of its own, so that no other reader of it is changed."""
    graph = model.graph
    node = graph.node[at]

    def replace(slot, change):
        values = numpy_helper.to_array(_constants(graph)[node.input[slot]])
        graph.initializer.append(numpy_helper.from_array(np.asarray(change(values), values.dtype), "planted"))
        node.input[slot] = "planted"

    def put(name, value):
        kept = [each for each in node.attribute if each.name != name]
        node.ClearField("attribute")
        node.attribute.extend([*kept, helper.make_attribute(name, value)])

    if kind == "operands":
        node.input[-2], node.input[-1] = node.input[-1], node.input[-2]
    elif slot is not None:
        replace(
            slot,
            lambda values: (
                values * 0 + 1e-2 if kind == "epsilon" else values * {"weight": 1.1, "scale": 3}[kind]
            ),
        )
    elif kind == "epsilon":
        put("epsilon", 1e-2)
    elif node.op_type == "Softmax":
        put("axis", -2)
    elif len(node.input) > 1 and node.input[1] in _constants(graph):
        replace(1, lambda axes: axes * 0 + 1)
    else:
        put("axes", [1])


def trials(path, work, each, seed=0, kinds=KINDS):
    """`each` faults of every kind that the model has a place for. One that does not run is no trial."""
    original, random = onnx.load(path), np.random.default_rng(seed)
    for kind in kinds:
        found = places(original, kind)
        for chosen in random.permutation(len(found))[:each]:
            at, slot = found[chosen]
            faulty = onnx.ModelProto()
            faulty.CopyFrom(original)
            plant(faulty, kind, at, slot)
            onnx.save(strip(faulty), work / "faulty.onnx")
            run = compare(path, work / "faulty.onnx", work)
            moves = not run["refused"] and any(each["agrees"] is False for each in run["outputs"])
            first = [each["id_b"] for each in run["culprits"][:1]]
            yield Outcome(
                kind,
                f"{faulty.graph.node[at].op_type} o{at}",
                moves,
                first == [f"o{at}"],
                len(run["culprits"]),
            )
