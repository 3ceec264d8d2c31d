"""What each format says about its stored tensors."""

import json

import pytest

from tests.analysis.nets import analysed
from tests.analysis.operators import constant, single
from tests.formats import json_samples as samples
from tests.formats import tflite_samples as tflite


def totals_of(tmp_path, content):
    path = tmp_path / "model"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return analysed(path, batch=1).totals


def program(nodes, **stored):
    """Each of `stored` is a 4 × 4 tensor of that kind and name."""
    names = ["x", *stored, *(node["outputs"][0]["as_tensor"]["name"] for node in nodes)]
    graph = samples.graph([*stored, "x"], nodes, names[-1:], **dict.fromkeys(names, samples.meta(4, 4)))
    specs = [{kind: {f"{kind}_name": target}} for kind, target in stored.values()]
    return {"graph_module": {"graph": graph, "signature": {"input_specs": specs}}}


def linear(result, data, weight):
    return samples.node("torch.ops.aten.linear.default", result, input=data, weight=weight)


@pytest.mark.parametrize(
    ("kind", "name", "counts"),
    [("parameter", "k", (32, 0)), ("buffer", "filters", (16, 64)), ("buffer", "bn.running_var", (32, 0))],
)
def test_an_exported_program_is_believed(tmp_path, kind, name, counts):
    nodes = [linear("h", "x", "a"), linear("y", "h", "b")]
    totals = totals_of(tmp_path, program(nodes, a=("parameter", "a"), b=(kind, name)))
    assert (totals.params, totals.constant_bytes) == counts


@pytest.mark.parametrize(("first", "params"), [("a", 32), ("b", 16)])
def test_without_values_only_the_reads_tell_which_parameters_are_tied(tmp_path, first, params):
    nodes = [linear("h", "x", first), linear("y", "h", "b")]
    document = program(nodes, a=("parameter", "embed.weight"), b=("parameter", "head.weight"))
    listing = {"config": {name: {"path_name": "weight_0"} for name in ("embed.weight", "head.weight")}}
    members = {"n/archive_format": b"pt2", "n/models/model.json": document, "n/data/weights/weight_0": b""}
    content = samples.archive(members | {"n/data/weights/model_weights_config.json": listing})
    assert totals_of(tmp_path, content).params == params


def test_tensors_that_share_a_buffer_count_once(tmp_path):
    tensors = [tflite.tensor("x", 1, 4), tflite.tensor("w", 2, 4, buffer=1), tflite.tensor("y", 1, 2)]
    signature = tflite.subgraph(tensors, [0], [2], [tflite.operator(0, [0, 1], [2])])
    totals = totals_of(tmp_path, tflite.model([tflite.code(9)], [signature, signature], [{0: bytes(32)}]))
    assert (totals.params, totals.weight_bytes, totals.constant_bytes, totals.macs) == (8, 32, 0, 8)


def sequential(*layers):
    first = {"class_name": "Dense", "config": {"name": "a", "units": 8, "batch_input_shape": [None, 6]}}
    listed = [{"class_name": kind, "config": {"name": kind, **config}} for kind, config in layers]
    return {"class_name": "Sequential", "config": [first, *listed]}


@pytest.mark.parametrize(
    ("layers", "counts"),
    [
        ([("Dropout", {"rate": 0.5}), ("Dense", {"units": 2})], (74, 296, 0, 0)),
        ([("Lambda", {"output_shape": [8]}), ("Dense", {"units": 2})], (74, 296, 0, 1)),
        ([("WideDense", {"units": 2})], (56, 224, 1, 1)),
        ([("Dense", {"units": 2, "lora_rank": 1})], (74, 296, 1, 0)),
    ],
)
def test_a_keras_layer_has_its_weights_or_says_that_they_are_unknown(tmp_path, layers, counts):
    totals = totals_of(tmp_path, sequential(*layers))
    assert (totals.params, totals.weight_bytes, totals.unknown_weights, totals.uncounted) == counts


@pytest.mark.parametrize(
    ("format", "op"),
    [("tensorflow", "XlaCallModule"), ("tflite", "edgetpu-custom-op"), ("pt2", "executorch_call_delegate")],
)
def test_an_opaque_call_marks_both_totals(format, op):
    domain = "custom" if format == "tflite" else ""
    totals = analysed(single(format, op, [(4,)], (4,), {}, domain=domain)[0]).totals
    assert (totals.unknown_weights, totals.uncounted) == (1, 1)


def test_an_undescribed_operator_with_a_stored_matrix_is_uncounted():
    model, _ = single("pt2", "torch.ops.aten.linalg_multi_dot.default", [(2, 4), constant(4, 4)], (2, 4), {})
    totals = analysed(model).totals
    assert (totals.params, totals.unknown_weights, totals.uncounted) == (16, 0, 1)
