import struct

import numpy as np
import pytest

import opscope
from opscope.cli import summary_text
from tests.formats import json_samples as js
from tests.formats.nets import save
from tests.formats.test_coreml import codes, totals, values
from tests.formats.tfjs_samples import const, entry, folder, node, placeholder, text

KERNEL = np.arange(18, dtype="<f4")


def graph():
    """Strings come first, the paddings are quantized, and the kernel lies in several shards."""
    ones = {"list": {"i": ["1"] * 4}}
    nodes = [
        placeholder("x", -1, 4, 4, 2),
        const("words", 2, dtype="DT_STRING"),
        const("pads", 4, 2, dtype="DT_INT32"),
        const("kernel", 3, 3, 2, 1),
        const("slope", 2),
        node("padded", "Pad", "x", "pads"),
        node("conv", "FusedDepthwiseConv2dNative", "padded", "kernel", strides=ones, padding=text("VALID")),
        node("y", "Prelu", "conv", "slope"),
    ]
    entries = [
        entry("words", 2, dtype="string"),
        entry("pads", 4, 2, dtype="int32", stored="uint8", scale=1 / 255),
        entry("kernel", 3, 3, 2, 1),
        entry("slope", 2, stored="uint16", scale=0.5, min=-1),
    ]
    raw = (
        b"\1\0\0\0a\2\0\0\0bc"
        + bytes([0, 0, 255, 255, 255, 255, 0, 0])
        + KERNEL.tobytes()
        + struct.pack("<2H", 1, 4)
    )
    return folder({"node": nodes}, entries, raw, shard_bytes=32)


def test_a_graph_model_takes_shapes_and_values_from_its_shards(tmp_path):
    path = save(graph(), tmp_path / "net")
    for given in (path, path / "model.json", path / "group1-shard2of3.bin"):
        assert totals(given, "params", "weight_bytes", "macs", dims={"batch": 1}) == [20, 76, 4 * 4 * 18]
    assert [values(path, f"{name}:0") for name in ("words", "kernel", "slope")] == [
        [b"a", b"bc"],
        KERNEL.tolist(),
        [-0.5, 1],
    ]


@pytest.mark.parametrize(
    ("content", "code"), [(None, "missing-external-data"), (bytes(8), "external-data-out-of-range")]
)
def test_values_after_a_bad_shard_are_unknown(content, code, tmp_path):
    files = graph() | {"group1-shard2of3.bin": content}
    path = save({name: each for name, each in files.items() if each}, tmp_path / "net")
    assert code in codes(path) and totals(path, "params") == [20]
    with pytest.raises(opscope.ReadError, match="absent or cut short"):
        values(path, "slope:0")


def test_paddings_without_their_shard_are_not_taken_for_zeros(tmp_path):
    path = save(graph()["model.json"], tmp_path / "model.json")
    assert totals(path, "macs", "uncounted", dims={"batch": 1}) == [None, 1]


def test_a_damaged_node_is_named(tmp_path):
    path = save(folder({"node": [node("odd", "Relu", alpha={"f": "much"})]}), tmp_path / "net")
    with pytest.raises(opscope.ReadError, match='damaged at the node "odd"'):
        opscope.load(path)


def test_a_layers_model_finds_its_weights_by_name_in_any_order(tmp_path):
    norm = js.layer("BatchNormalization", "conv/bn", js.call(js.result("x", 2)), axis=-1)
    config = js.functional("net", [js.given("x", 2), norm], ["conv/bn", 0, 0])
    names = ["beta", "gamma", "moving_mean", "moving_variance"]
    entries = [entry(f"conv/bn/{name}", 2, stored="float16") for name in names]
    path = save(
        folder({"model_config": config}, entries, np.arange(8, dtype="<f2").tobytes()), tmp_path / "net"
    )
    assert totals(path, "params", "weight_bytes") == [8, 16]
    assert [values(path, f"conv/bn/{name}") for name in names] == [[0, 1], [2, 3], [4, 5], [6, 7]]


def test_the_summary_calls_it_by_its_name(tmp_path):
    model = opscope.load(save(graph(), tmp_path / "net"))
    assert next(summary_text.lines("net", model.summary(), {})) == "net (TensorFlow.js)"


def test_an_input_that_became_sparse_is_a_difference(tmp_path):
    def model(name, **settings):
        given = js.layer("InputLayer", "x", batch_shape=[None, 2], dtype="float32", **settings)
        config = js.functional("net", [given, js.layer("ReLU", "y", js.call(js.result("x", 2)))], ["y", 0, 0])
        return opscope.load(save(folder({"model_config": config}, [], b""), tmp_path / name))

    assert opscope.diff(model("a"), model("b", sparse=False)).verdict == "same"
    assert opscope.diff(model("c"), model("d", sparse=True)).verdict == "different"
