import io

import h5py
import numpy as np
import pytest

import opscope
from tests.formats.json_samples import call, functional, given, layer, result
from tests.formats.keras_samples import h5
from tests.support.reading import names, node, read, refusal, saved


def filled(value, *shape):
    return np.full(shape, value, "float32")


def dense(name, source, reads=4, units=4):
    return layer("Dense", name, call(result(source, reads)), units=units, use_bias=False)


def net(*layers):
    return functional("net", [given("x", 4), *layers], [layers[-1]["config"]["name"], 0, 0])


def load(tmp_path, content):
    return opscope.load(saved(tmp_path, content), {"batch": 1})


def tower(*layers):
    inner = [given("in", 4), *layers]
    return net(functional("tower", inner, [layers[-1]["config"]["name"], 0, 0], call(result("x", 4))))


def test_layers_of_a_nested_model_are_matched_by_their_whole_names(tmp_path):
    config = tower(dense("a/conv", "in"), dense("b/conv", "a/conv"), dense("conv", "b/conv"))
    weights = {f"{name}/kernel:0": filled(at, 4, 4) for at, name in enumerate(["conv", "b/conv", "a/conv"])}
    model = load(tmp_path, h5(config, {"tower": weights}))
    assert [model.weight(f"{name}/kernel")["maximum"] for name in ("conv", "b/conv", "a/conv")] == [0, 1, 2]
    assert not model.check()["findings"]


def test_a_renamed_layer_gets_its_weights_by_their_order(tmp_path):
    weights = {"old/kernel:0": filled(1, 4, 4), "old_1/kernel:0": filled(2, 4, 4)}
    model = load(tmp_path, h5(tower(dense("a", "in"), dense("b", "a")), {"tower": weights}))
    assert (model.weight("b/kernel")["maximum"], model.summary()["totals"]["params"]) == (2, 32)


def test_the_file_tells_the_weights_that_the_configuration_cannot(tmp_path):
    custom = layer("Mixer", "mix", call(result("x", 4)))
    del custom["module"]
    after = layer("Dense", "out", call({"config": {"keras_history": ["mix", 0, 0]}}), units=2, use_bias=False)
    groups = {"mix": {"mix/inner/w:0": (4, 7)}, "out": {"out/kernel:0": (7, 2), "out/lora_a:0": (7, 1)}}
    model = load(tmp_path, h5(net(custom, after), groups))
    totals = model.summary()["totals"]
    assert (totals["params"], totals["unknown_weights"], totals["uncounted"] > 0) == (28 + 14 + 7, 0, True)
    assert node(model._model, "out").inputs[1].name == "out/kernel"
    assert not model.check()["findings"]


def test_weights_alone_are_a_tree_of_names(tmp_path):
    model = read(tmp_path, h5(None, {"a": {"a/kernel:0": (4, 2)}, "tower": {"b/kernel:0": (2, 2)}}))
    assert (model.provenance, names(model, "weight")) == ("names", ["a/kernel", "tower/b/kernel"])


def test_keras_3_weights_have_their_layers_names_and_no_optimizer(tmp_path):
    with h5py.File(content := io.BytesIO(), "w") as root:
        root["layers/dense/vars/0"] = root["optimizer/vars/0"] = filled(1, 4, 2)
        root["layers/dense/vars"].attrs["name"] = "stem"
    model = load(tmp_path, content.getvalue())
    assert "stem/0" in names(model._model, "weight") and model.summary()["totals"]["params"] == 8


def test_compressed_values_are_read(tmp_path):
    groups = {"a": {"a/kernel:0": np.arange(16, dtype="float32").reshape(4, 4)}}
    plain, packed = (
        opscope.load(saved(tmp_path, h5(net(dense("a", "x")), groups, **storage), name))
        for name, storage in (("plain", {}), ("packed", {"compression": "gzip"}))
    )
    assert packed.weight("a/kernel")["maximum"] == 15 and opscope.diff(plain, packed).verdict == "same"


@pytest.mark.parametrize("way", ["link", "external", "virtual"])
def test_no_other_file_is_read(way, tmp_path):
    other = saved(tmp_path, h5(None, {"a": {"secret": filled(7, 4)}}), "other.h5")
    with h5py.File(content := io.BytesIO(), "w") as root:
        root["layers/a/vars/0"] = filled(1, 4)
        if way == "link":
            root["layers/a/vars/1"] = h5py.ExternalLink(other, "a/secret")
        elif way == "external":
            root.create_dataset("layers/a/vars/1", (4,), "float32", external=[(other, 0, 16)])
        else:
            layout = h5py.VirtualLayout((4,), "float32")
            layout[:] = h5py.VirtualSource(str(other), "a/secret", (4,))
            root.create_virtual_dataset("layers/a/vars/1", layout)
    with pytest.raises(opscope.ReadError, match=r"no weight|another file|unknown type|definite shape"):
        load(tmp_path, content.getvalue()).weight("a/1")


def test_other_hdf5_files_are_told_apart(tmp_path):
    with h5py.File(content := io.BytesIO(), "w") as root:
        root["images"] = filled(0, 4)
    assert "neither a Keras model" in refusal(tmp_path, content.getvalue()).cause
