import json

import pytest

from opscope import loading
from opscope.ir import TensorType
from tests.formats.json_samples import archive, call, functional, given, keras, layer, result, siamese
from tests.support.mutation import assert_survives_mutation
from tests.support.reading import AS_SAVED, codes, document, names, node, read, refusal, saved, sources


def sequential(tmp_path, shape, *layers):
    return read(tmp_path, keras(layer("Sequential", "net", layers=[given("x", *shape), *layers])))


def operands(model, name):
    return [found[0] for found in sources(model, node(model, name)) if found]


def weight_shapes(model):
    return [item.outputs[0].type.shape for item in model.nodes if item.kind == "weight"]


def test_nested_models_are_scopes_and_edges_pass_through_them(tmp_path):
    model = read(tmp_path, keras(siamese()))
    assert [(name, node(model, name).path) for name in names(model, "op")] == [
        ("project", ("tower",)),
        ("cross", ()),
        ("score", ("head",)),
    ]
    assert operands(model, "score")[0] == "cross"
    ends = {item.name: sources(model, item) for item in model.nodes if item.kind == "output"}
    assert ends == {"match": [("score", 0)], "scores": [("cross", 1)]}
    assert (model.metadata["Keras version"], codes(model)) == ("3.16.0", [])


def test_a_shared_layer_is_one_operator_that_reads_every_call(tmp_path):
    assert operands(read(tmp_path, keras(siamese())), "project") == [
        "left",
        "project/kernel",
        "project/bias",
        "right",
    ]
    assert document(tmp_path, keras(siamese()))["totals"]["params"] == 40 + 3 * 54 + 56 + 9


def test_keywords_fill_their_slots_and_masks_come_last(tmp_path):
    arguments = call(
        attention_mask=result("m", 5), value=result("v", 5, 4), query=result("q", 5, 8), causal=True
    )
    attention = layer("MultiHeadAttention", "a", arguments, num_heads=2, key_dim=3)
    layers = [given("q", 5, 8), given("v", 5, 4), given("m", 5), attention]
    model = read(tmp_path, keras(functional("net", layers, ["a", 0, 0])))
    found = sources(model, node(model, "a"))
    assert (found[:3], found[-1]) == ([("q", 0), ("v", 0), None], ("m", 0))
    assert node(model, "a").attributes == {"causal": True, "dtype": "float32", "num_heads": 2, "key_dim": 3}
    assert weight_shapes(model)[::2] == [(8, 2, 3), (4, 2, 3), (4, 2, 3), (2, 3, 8)]


WINDOW = {"kernel_size": [3, 2], "strides": [2, 2], "padding": "valid"}
LSTM = {"class_name": "LSTM", "config": {"units": 2}}


@pytest.mark.parametrize(
    ("kind", "config", "weights"),
    [
        ("Conv2D", WINDOW | {"filters": 6, "groups": 2}, [(3, 2, 2, 6), (6,)]),
        ("Conv2D", WINDOW | {"filters": 6, "data_format": "channels_first"}, [(3, 2, 9, 6), (6,)]),
        ("Conv2DTranspose", WINDOW | {"filters": 6, "use_bias": False}, [(3, 2, 6, 4)]),
        ("DepthwiseConv2D", WINDOW | {"depth_multiplier": 2}, [(3, 2, 4, 2), (8,)]),
        ("MaxPooling2D", {"pool_size": [2, 2], "strides": [2, 2], "padding": "same"}, []),
        ("BatchNormalization", {"axis": -1, "scale": False}, [(4,)] * 3),
        ("PReLU", {"shared_axes": [1]}, [(1, 8, 4)]),
        ("AdditiveAttention", {}, [(4,)]),
        ("LayerScale", {"projection_dim": 4}, [(4,)]),
        ("ReversibleEmbedding", {"input_dim": 7, "output_dim": 3, "tie_weights": False}, [(7, 3), (3, 7)]),
        ("Flatten", {}, []),
        ("GRU", {"units": 5, "reset_after": True}, [(4, 15), (5, 15), (2, 15)]),
        ("Bidirectional", {"layer": LSTM}, [(4, 8), (2, 8), (8,)] * 2),
        (
            "EinsumDense",
            {"equation": "...x,xy->...y", "output_shape": 5, "bias_axes": "y"},
            [(4, 5), (5,)],
        ),
        ("Embedding", {"input_dim": 10**6, "output_dim": 10**6}, [(10**6, 10**6)]),
    ],
)
def test_weights_follow_from_the_configuration(kind, config, weights, tmp_path):
    model = sequential(tmp_path, (9, 8, 4), layer(kind, "a", **config))
    assert weight_shapes(model) == weights


def test_mixed_precision_keeps_weights_in_float32(tmp_path):
    model = sequential(tmp_path, (4,), layer("Dense", "a", units=2, dtype="mixed_float16"))
    assert node(model, "a/kernel").outputs[0].type == TensorType("float32", (4, 2))


def test_a_custom_layer_is_not_guessed_at(tmp_path):
    model = sequential(tmp_path, (4,), layer("Dense", "a", units=2) | {"module": "my.layers"})
    assert (weight_shapes(model), codes(model)) == ([], ["unknown-weights"])


def test_serialized_objects_read_as_plain_values(tmp_path):
    config = {
        "function": {"class_name": "__lambda__", "config": {"code": "4wEAAAA="}},
        "shape": {"class_name": "__tuple__", "config": {"value": [1, 2]}},
        "initializer": {"class_name": "Zeros", "config": {"seed": None}},
        "limit": float("inf"),
    }
    attributes = node(sequential(tmp_path, (4,), layer("Lambda", "a", dtype=None, **config)), "a").attributes
    assert attributes == {
        "function": "a Python lambda",
        "shape": [1, 2],
        "initializer": "Zeros",
        "limit": "Infinity",
    }


def test_keras_2_writes_calls_as_lists(tmp_path):
    layers = [
        layer("InputLayer", "x", batch_input_shape=[None, 4]),
        layer("Dense", "a", [["x", 0, 0, {}]], units=4),
        layer("TFOpLambda", "sum", ["a", 0, 0, {"y": ["x", 0, 0]}]),
        layer("Add", "b", [["sum", 0, 0, {}], ["lost", 0, 0, {}]]),
    ]
    model = read(tmp_path, keras(functional("net", layers, [["b", 0, 0]])))
    assert (operands(model, "sum"), operands(model, "b")) == (["a", "x"], ["sum"])
    assert (weight_shapes(model), codes(model)) == ([(4, 4), (4,)], ["dangling-input"])


def test_an_early_sequential_has_a_list_for_its_configuration(tmp_path):
    configs = {"name": "a", "units": 8, "batch_input_shape": [1, 6]}, {"name": "b", "units": 2}
    layers = [{"class_name": "Dense", "config": config} for config in configs]
    text = json.dumps({"class_name": "Sequential", "config": layers, "keras_version": "2.1.6"})
    assert weight_shapes(read(tmp_path, text.encode())) == [(6, 8), (8,), (8, 2), (2,)]


def test_a_long_sequential_with_one_name_throughout_is_a_chain(tmp_path):
    model = sequential(tmp_path, (4,), *[layer("ReLU", "")] * 20_000)
    assert [item.inputs[0].producer for item in model.nodes[1:]] == list(range(20_001))


def test_a_subclassed_model_says_why_it_has_no_graph(tmp_path):
    assert "subclass" in refusal(tmp_path, keras(layer("MyModel", "net"))).cause


def test_an_unzipped_model_opens_as_a_folder(tmp_path):
    saved(tmp_path, json.dumps(siamese()), "config.json")
    saved(tmp_path, b"\x89HDF\r\n\x1a\n\0", "model.weights.h5")
    assert names(loading.read(tmp_path), "op") == ["project", "cross", "score"]


def test_a_zip_with_another_config_json_is_not_keras(tmp_path):
    assert "no model" in refusal(tmp_path, archive({"config.json": {"hidden_size": 8}})).cause


@pytest.mark.parametrize("change", AS_SAVED)
def test_its_json_opens_alone_however_it_was_saved(change, tmp_path):
    model = read(tmp_path, AS_SAVED[change](json.dumps(siamese(), indent=1)))
    assert (model.format, names(model, "op")) == ("keras", ["project", "cross", "score"])


@pytest.mark.parametrize("limit", ["max_operators", "max_nesting", "max_text_bytes"])
def test_limits_are_named(limit, tmp_path):
    assert limit in refusal(tmp_path, keras(siamese()), **{limit: 0}).cause


@pytest.mark.parametrize(
    "pack", [keras, lambda found: json.dumps(found, indent=0).encode()], ids=["zip", "json"]
)
def test_damage_gives_a_model_or_a_read_error(pack, tmp_path):
    assert_survives_mutation(pack(siamese()), "net.keras", tmp_path)
