"""Opscope against Keras itself, on any backend. `make test-frameworks` runs this."""

import json

import keras
import numpy as np
import pytest
from keras import layers

import opscope

pytestmark = pytest.mark.filterwarnings("ignore")


class Gain(layers.Layer):
    def build(self, shape):
        self.gain = self.add_weight(shape=shape[-1:], name="gain")

    def call(self, x):
        return x * self.gain


class Subclass(keras.Model):
    def __init__(self):
        super().__init__()
        self.first, self.second = layers.Dense(6, activation="relu"), layers.Dense(2)

    def call(self, x):
        return self.second(self.first(x))


def nested():
    def block(name):
        parts = layers.Conv1D(4, 3, padding="same", name="conv"), layers.BatchNormalization(name="norm")
        return keras.Sequential([keras.Input((8, 4)), *parts], name=name)

    x = keras.Input((8, 4))
    tower = keras.Model(x, block("right")(block("left")(x)), name="tower")
    a, b = keras.Input((8, 4), name="a"), keras.Input((8, 4), name="b")
    joined = layers.MultiHeadAttention(2, 3)(tower(a), tower(b))
    cells = layers.RNN([layers.LSTMCell(5), layers.GRUCell(3)])
    return keras.Model([a, b], layers.Dense(2, name="out")(cells(Gain()(joined))))


def test_an_h5_file_has_the_count_and_the_values_of_the_model(tmp_path):
    model = nested()
    for name, save in (("net.h5", model.save), ("net.weights.h5", model.save_weights)):
        save(tmp_path / name)
        loaded = opscope.load(tmp_path / name)
        totals = loaded.summary()["totals"]
        assert (totals["params"], totals["unknown_weights"]) == (model.count_params(), 0)
        assert not [each for each in loaded.check()["findings"] if each["severity"] != "info"]
    loaded = opscope.load(tmp_path / "net.h5")
    kernels = [node for node in loaded._model.nodes if node.name == "conv/kernel"]
    for node in kernels:
        kernel = model.get_layer("tower").get_layer(node.path[-1]).get_layer("conv").get_weights()[0]
        assert loaded.weight(f"w{node.ordinal}")["maximum"] == pytest.approx(kernel.max())
    assert len(kernels) == 2


@pytest.mark.parametrize("make", [Subclass, lambda: keras.Sequential([layers.Dense(6), layers.Dense(2)])])
def test_a_live_model_is_followed_with_an_example(make):
    summary = opscope.load(make(), example=np.ones((3, 4))).summary()
    assert (summary["totals"]["params"], summary["totals"]["macs"]) == (44, 3 * 36)
    assert summary["outputs"][0]["shape"] == [3, 2]


def test_a_subclass_without_an_example_has_its_weights_and_the_reason():
    model = Subclass()
    with pytest.raises(opscope.ReadError, match="example="):
        opscope.load(model)
    model(np.ones((1, 4)))
    loaded = opscope.load(model)
    assert loaded.summary()["totals"]["params"] == 44 and "example=" in json.dumps(loaded.to_dict())
