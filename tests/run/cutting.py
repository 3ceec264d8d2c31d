"""Checks a cut against the model that it came from, on onnxruntime alone."""

import numpy as np
import onnx
import onnxruntime


def every_tensor(path, feeds):
    model = onnx.load(path)
    listed = {each.name for each in model.graph.output}
    names = [name for node in model.graph.node for name in node.output if name and name not in listed]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(model.SerializeToString(), _as_written())
    return feeds | dict(
        zip((each.name for each in session.get_outputs()), session.run(None, feeds), strict=True)
    )


def gives_the_same(part, whole):
    onnx.checker.check_model(part)
    session = onnxruntime.InferenceSession(part, _as_written())
    results = session.run(None, {each.name: whole[each.name] for each in session.get_inputs()})
    named = zip(session.get_outputs(), results, strict=True)
    return bool(results) and all(np.array_equal(result, whole[each.name]) for each, result in named)


def _as_written():
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options
