"""onnx's own test of every operator, against what onnxruntime computes, or else the test's own results."""

import warnings

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from opscope.analysis import shapes
from tests.analysis.nets import analysed, saved
from tests.analysis.shapes import runs


def _array(given):
    if isinstance(given, onnx.TensorProto):
        return numpy_helper.to_array(given)
    return np.asarray(given) if isinstance(given, np.generic) else given


def _cases():
    from onnx.backend.test.case import node

    with warnings.catch_warnings(action="ignore"):
        cases = node.collect_testcases(None)
    for case in cases:
        graph, (inputs, outputs) = case.model.graph, case.data_sets[0]
        feeds = {value.name: _array(given) for value, given in zip(graph.input, inputs, strict=False)}
        real = {value.name: _array(given) for value, given in zip(graph.output, outputs, strict=False)}
        try:
            computed = runs.run(runs.session(case.model), feeds)
        except Exception:  # onnxruntime lacks the operator, its version or a dtype
            computed = {}
        # It returns float8 as bytes.
        computed = {name: array for name, array in computed.items() if "float8" not in _dtype(real.get(name))}
        yield case, feeds, real | computed, bool(computed)


def _dtype(array):
    return array.dtype.name if isinstance(array, np.ndarray) else ""


def _undeclared(proto, feeds, symbolic):
    """Short inputs become constants, as axes and shapes are in real models. The others may get symbols."""
    bare = onnx.ModelProto()
    bare.CopyFrom(proto)
    graph, sizes = bare.graph, {}
    del graph.value_info[:]
    for output in graph.output:
        output.ClearField("type")
    for value in list(graph.input):
        array = feeds.get(value.name)
        if (
            isinstance(array, np.ndarray)
            and array.ndim < 2
            and array.size <= 16
            and array.dtype.kind in "iufb"
        ):
            graph.initializer.append(numpy_helper.from_array(array, value.name))
            graph.input.remove(value)
        elif symbolic and value.type.HasField("tensor_type"):
            for dim in filter(lambda dim: dim.dim_value > 0, value.type.tensor_type.shape.dim):
                sizes[name := f"s{len(sizes)}"] = dim.dim_value
                dim.dim_param = name
    return bare, sizes


@pytest.mark.timeout(600)
def test_no_size_dtype_or_value_is_wrong_and_no_case_has_an_error(tmp_path):
    wrong, errors, complete, incomplete, ran = {}, {}, 0, 0, 0
    for case, feeds, real, has_run in _cases():
        ran += has_run
        if found := [f for f in analysed(saved(case.model, tmp_path)).found if f.startswith("error")]:
            errors[case.name] = found
        for symbolic in (False, True):
            proto, sizes = _undeclared(case.model, feeds, symbolic)
            model = runs.read(proto, tmp_path)
            tally = runs.compare(model, shapes.infer(model), real, sizes)
            complete, incomplete = complete + tally.complete, incomplete + len(tally.incomplete)
            if tally.wrong:
                wrong[case.name] = tally.wrong[0]
    assert (wrong, errors) == ({}, {})
    assert ran > 1500
    assert complete > 0.98 * (complete + incomplete)
