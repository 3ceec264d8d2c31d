"""Checkpoints. `tests/frameworks` has the same questions for files that PyTorch itself writes."""

import numpy as np
import pytest

import opscope
from opscope.loading.opened import open_model
from tests.formats import pytorch_samples as pt
from tests.support.reading import names, node, read, refusal, saved

FORMS = [pt.zipped, pt.compressed, pt.legacy, pt.tarred]
NUMBERS = np.arange(24, dtype="float32")


def totals(tmp_path, item):
    found = opscope.load(saved(tmp_path, pt.zipped(item))).summary()["totals"]
    return found["params"], found["weight_bytes"], found["constant_bytes"]


def state():
    return {
        "fc.weight": pt.ones(4, 5),
        "fc.bias": pt.ones(4),
        "bn.num_batches_tracked": pt.tensor(7, "int64"),
    }


@pytest.mark.parametrize("write", FORMS)
def test_values_follow_offsets_and_strides(write, tmp_path):
    storage = pt.Storage(NUMBERS)
    views = {
        "rows": (pt.view(storage, 6, (2, 6), (6, 1)), NUMBERS[6:18]),
        "columns": (pt.view(storage, 1, (4, 2), (6, 1)), NUMBERS.reshape(4, 6)[:, 1:3]),
        "last": (pt.view(storage, 0, (2, 3, 4), (12, 1, 3)), NUMBERS.reshape(2, 4, 3).transpose(0, 2, 1)),
        "repeated": (pt.view(storage, 2, (3, 2), (0, 1)), np.tile(NUMBERS[2:4], 3)),
    }
    with open_model(saved(tmp_path, write({name: view for name, (view, _) in views.items()}))) as opened:
        assert opened.model.provenance == "names"
        for name, (_, expected) in views.items():
            [found] = opened.tensor(node(opened.model, name).outputs[0]).chunks()
            assert found.tolist() == expected.ravel().tolist(), name


def test_what_is_stored_once_counts_once(tmp_path):
    storage = pt.Storage(NUMBERS)
    halves = {"q": pt.view(storage, 0, (12,), (1,)), "k": pt.view(storage, 12, (12,), (1,))}
    whole = {name: pt.view(storage, 0, (4, 6), (6, 1)) for name in ("embed", "head")}
    turned = {"turned": pt.view(storage, 0, (6, 4), (1, 6))}
    columns = {str(first): pt.view(storage, first, (4, 3), (6, 1)) for first in (0, 3)}
    for views in (halves, whole, halves | whole, turned | whole, columns):
        assert totals(tmp_path, views) == (24, 96, 0)


def test_a_training_checkpoint_counts_the_model_alone(tmp_path):
    checkpoint = {
        "epoch": 3,
        "loss": pt.tensor(0.5),
        "model": {f"module.{name}": tensor for name, tensor in state().items()},
        "model_ema": state(),
        "adam": {"state": {0: {"exp_avg": pt.ones(4, 5)}}, "param_groups": [{"lr": 0.1}]},
        "rng_state": pt.tensor([1, 2], "uint8"),
        "args": pt.instance("argparse Namespace", {"lr": 0.1, "hub_token": "private"}),
    }
    assert totals(tmp_path, checkpoint) == (24, 96, 4 + 8 + 104 + 80 + 2)
    model = read(tmp_path, pt.zipped(checkpoint))
    assert {"fc.weight", "adam.state.0.exp_avg"} <= set(names(model, "weight"))
    assert (model.metadata["epoch"], model.metadata["args"]) == ("3", "lr=0.1")


def test_names_alone_do_not_take_weights_away(tmp_path):
    layers = {"ema.weight": pt.ones(4), "opt_head.weight": pt.ones(2), "logit_scale": pt.tensor(1.0)}
    assert totals(tmp_path, state() | layers)[0] == 24 + 7
    assert totals(tmp_path, {"generator": state(), "discriminator": state()})[0] == 48
    assert totals(tmp_path, {"model": None, "ema": state()})[0] == 24


@pytest.mark.parametrize("write", [pt.zipped, pt.legacy])
def test_a_whole_module_has_its_classes_and_knows_its_buffers(write, tmp_path):
    buffers = {"running_mean": pt.ones(3), "table": pt.ones(5)}
    norm = pt.module("torch.nn.modules.batchnorm BatchNorm2d", {"weight": pt.ones(3), "bias": None}, buffers)
    content = write(pt.module("nets Net", stem=pt.module("nets Stem", {"gain": pt.ones(2)}, norm=norm)))
    model = read(tmp_path, content)
    assert names(model, "weight")[:2] == ["stem.gain", "stem.norm.weight"]
    assert (model.metadata["Model class"], model.scope_types["stem",]) == ("Net", "Stem")
    layer = node(model, "stem.norm")
    assert (layer.op, layer.path, len(layer.inputs)) == ("BatchNorm2d", ("stem", "norm"), 3)
    loaded = opscope.load(saved(tmp_path, content))
    assert loaded.summary()["totals"]["params"] == 8
    assert [each["code"] for each in loaded.check()["findings"]] == ["pickled-names"]


def test_a_quantized_weight_has_its_own_scales(tmp_path):
    by_row = pt.tensor([0.5, 2], "float64"), pt.tensor([0, 1], "int64"), 0
    weights = {"whole": pt.quantized([[2, 6]], 0.25, 2), "rows": pt.quantized([[2], [6]], *by_row)}
    with open_model(saved(tmp_path, pt.zipped(weights))) as opened:
        for name, expected in {"whole": [0, 1], "rows": [1, 10]}.items():
            tensor = opened.tensor(value := node(opened.model, name).outputs[0])
            scaling, codes = opened.scaling(value, tensor), next(tensor.chunks()).reshape(tensor.shape)
            assert (scaling.scales * (codes - scaling.zero_points)).ravel().tolist() == expected


def test_nan_is_found_and_a_changed_value_is_a_difference(tmp_path):
    def load(name, write, last):
        return opscope.load(saved(tmp_path, write({"fc.weight": pt.tensor([*range(29), last])}), name))

    assert [each["code"] for each in load("a", pt.zipped, np.nan).check()["findings"]] == ["nan-weight"]
    assert opscope.diff(load("a", pt.zipped, 1), load("b", pt.legacy, 1)).verdict == "same"
    assert opscope.diff(load("a", pt.zipped, 1), load("b", pt.legacy, 2)).verdict == "different"


def test_a_tensor_past_its_storage_is_an_error_and_is_never_read(tmp_path):
    content = pt.zipped({"long": pt.view(pt.Storage(NUMBERS), 20, (40,), (1,)), "next": pt.ones(99)})
    assert [each.code for each in read(tmp_path, content).findings] == ["weight-size"]
    with pytest.raises(opscope.ReadError, match="lacks some or all of its bytes"):
        opscope.load(saved(tmp_path, content)).weight("long")


def test_a_file_without_tensors_says_so(tmp_path):
    assert "holds no tensors" in refusal(tmp_path, pt.zipped({"epoch": 1})).cause
