"""ONNX Runtime's format."""

import numpy as np

import opscope
from opscope import loading
from opscope.loading.opened import open_model
from tests.formats import ort_samples as samples
from tests.formats.nets import save


def stored(path, name):
    with open_model(path) as opened:
        value = next(node.outputs[0] for node in opened.model.nodes if node.name == name)
        tensor = opened.tensor(value)
        return next(tensor.chunks()).tolist(), opened.scaling(value, tensor)


def test_operators_in_any_order_get_onnx_shapes_and_costs(tmp_path):
    path = save(samples.network(), tmp_path / "net.ort")
    model = opscope.load(path, dims={"batch": 2})
    summary = model.summary()
    assert (summary["totals"]["params"], summary["totals"]["macs"]) == (6, 2 * 2 * 4 * 4 * 3)
    assert summary["outputs"][0]["shape"] == [2, 2, 4, 4]
    assert model.to_dict()["findings"] == []
    fused = next(node for node in loading.read(path).nodes if node.op == "FusedConv")
    assert (fused.path, fused.attributes) == (("stem", "conv"), {"activation": "Relu", "strides": [2, 2]})


def test_a_quantized_weight_has_its_scale(tmp_path):
    numbers, scaling = stored(save(samples.network(), tmp_path / "net.ort"), "q")
    assert (numbers, scaling.scales.item()) == ([4] * 6, 0.5)


def test_sparse_and_string_weights_have_their_values(tmp_path):
    parts = samples.tensor("few", np.array([5], "float32")), samples.tensor("", np.array([2]))
    sparse = {0: parts[0], 1: parts[1], 2: np.array([2, 2])}
    words = {0: "words", 2: np.array([2]), 3: samples.STRING, 5: ["a", "bc"]}
    main = samples.graph([], [], ["few", "words"], weights=[words], sparse=[sparse])
    path = save(samples.model(main), tmp_path / "net.ort")
    assert (stored(path, "few")[0], stored(path, "words")[0]) == ([0, 0, 5, 0], [b"a", b"bc"])


def test_a_weight_of_the_wrong_size_is_a_finding(tmp_path):
    short = samples.tensor("w", np.zeros(3, "float32")) | {2: np.array([4])}
    path = save(samples.model(samples.graph([], [], ["w"], weights=[short])), tmp_path / "net.ort")
    assert [(finding.code, finding.node) for finding in loading.read(path).findings] == [("weight-size", 0)]
