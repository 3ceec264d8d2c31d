import pytest

from tests.analysis.frameworks.graphs import Inferred, keras, keras_input, reads
from tests.formats import json_samples
from tests.formats.json_samples import call, functional, layer, result
from tests.support.reading import codes, read, refusal


def costs(found):
    totals = found.analysis.costs.totals
    return totals.params, totals.macs, totals.uncounted


def test_bound_sizes_reach_every_layer(tmp_path):
    layers = [
        keras_input("x", "?x?x?x3"),
        layer("Conv2D", "conv", filters=4, kernel_size=[3, 3], strides=[2, 2], padding="same"),
        layer("GlobalMaxPooling2D", "pool"),
        layer("Dense", "dense", units=5),
    ]
    model = read(tmp_path, json_samples.keras(layer("Sequential", "net", layers=layers)))
    assert Inferred(model).shape("conv") == ["batch", "(x_1 + 1)//2", "(x_2 + 1)//2", 4]
    assert costs(Inferred(model, batch=2, x_1=9, x_2=8)) == (112 + 25, 2 * 20 * 108 + 2 * 20, 0)


def test_each_call_of_a_shared_layer_has_its_own_result(tmp_path):
    join = layer("Concatenate", "join", reads("a", "b"), reads("a", "b", "b"))
    found = Inferred(
        keras(tmp_path, [keras_input("a", "?x3"), keras_input("b", "?x4"), join], [["join", 1, 0]])
    )
    assert (found.shape("join"), found.shape("join@1")) == (["batch", 7], ["batch", 11])


def test_a_layer_may_be_applied_to_its_own_result(tmp_path):
    layers = [
        keras_input("x", "?x8x3"),
        layer("MaxPooling1D", "pool", reads("x"), reads("wide"), pool_size=[2]),
        layer("Dense", "wide", reads("pool"), units=6),
        layer("Dense", "last", reads("pool@1"), units=2),
    ]
    found = Inferred(keras(tmp_path, layers, ["last", 0, 0]), batch=5)
    assert (found.shape("last"), found.errors) == ([5, 2, 2], [])
    assert costs(found) == (24 + 14, 5 * 4 * 18 + 5 * 2 * 12, 0)


def towers(tmp_path, left, right):
    inner = [
        keras_input("in", "?x?x3"),
        layer("Dense", "first", reads("in"), units=4),
        layer("Concatenate", "join", reads("first", "in")),
        layer("Dense", "second", reads("join"), units=2),
    ]
    tower = functional("tower", inner, ["second", 0, 0], reads("a"), reads("b"))
    return keras(
        tmp_path, [keras_input("a", left), keras_input("b", right), tower], [["tower", 1, 0], ["tower", 2, 0]]
    )


def test_every_layer_of_a_shared_model_runs_in_each_call(tmp_path):
    found = Inferred(towers(tmp_path, "?x5x3", "?x5x3"), batch=1)
    assert (found.shape("join"), costs(found)) == ([1, 5, 7], (16 + 16, 2 * 5 * (12 + 14), 0))


def test_a_shared_model_shows_what_its_calls_have_in_common(tmp_path):
    found = Inferred(towers(tmp_path, "?x5x3", "?x6x3"))
    assert (found.shape("second"), found.errors) == (["batch", None, 2], [])


def test_runs_that_multiply_are_refused_before_they_are_listed(tmp_path):
    model = functional("m", [keras_input("in", "?x3"), layer("ReLU", "m", reads("in"))], ["m", 0, 0])
    for _ in range(12):
        model["inbound_nodes"] = [reads("in")] * 20
        model = functional("m", [keras_input("in", "?x3"), model], ["m", 1, 0])
    assert "max_operators" in refusal(tmp_path, json_samples.keras(model)).cause


def test_a_result_keeps_its_place_when_earlier_ones_are_unread(tmp_path):
    split = layer("Split", "split", reads("x"), indices_or_sections=[1, 3], axis=1)
    model = keras(
        tmp_path, [keras_input("x", "?x9"), split | {"module": "keras.src.ops.numpy"}], ["split", 0, 2]
    )
    assert Inferred(model).shape("split:2") == ["batch", 6]


def test_a_custom_layer_has_only_the_shape_that_the_file_states(tmp_path):
    custom = layer("Flatten", "mine", reads("x")) | {"module": "my.layers"}
    layers = [keras_input("x", "?x3x4"), custom, layer("Dense", "dense", call(result("mine", 7)), units=2)]
    found = Inferred(keras(tmp_path, layers, ["dense", 0, 0]))
    assert (found.shape("dense"), found.errors) == ([None, 2], [])


def test_a_constant_among_the_tensors_of_a_join_leaves_its_shape_open(tmp_path):
    token = {"class_name": "__numpy__", "config": {"value": [[0.0, 0.0]], "dtype": "float32"}}
    join = layer("Concatenate", "join", call([token, *reads("x")["args"]]))
    assert Inferred(keras(tmp_path, [keras_input("x", "1x3"), join], ["join", 0, 0])).shape("join") is None


def test_a_reversible_embedding_runs_both_ways(tmp_path):
    tied = layer("ReversibleEmbedding", "e", reads("x"), reads("e", reverse=True), input_dim=9, output_dim=4)
    found = Inferred(keras(tmp_path, [keras_input("x", "int32:?x5"), tied], ["e", 1, 0]))
    assert (found.shape("e"), found.shape("e@1")) == (["batch", 5, 4], ["batch", 5, 9])


def test_settings_that_make_no_sense_cost_only_their_own_shapes(tmp_path):
    odd = layer("ExpandDims", "odd", reads("x"), axis=[0, 0]) | {"module": "keras.src.ops.numpy"}
    layers = [keras_input("x", "?x3"), odd, layer("Dense", "dense", reads("x"), units=2)]
    found = Inferred(keras(tmp_path, layers, [["odd", 0, 0], ["dense", 0, 0]]))
    assert (found.shape("odd"), found.shape("dense")) == (None, ["batch", 2])


def test_a_layer_that_was_built_for_another_size_is_no_error(tmp_path):
    reused = layer("Dense", "dense", units=2) | {"build_config": {"input_shape": [32, 9, 3]}}
    layers = [keras_input("x", "?x5x3"), layer("ReLU", "relu"), reused]
    found = Inferred(read(tmp_path, json_samples.keras(layer("Sequential", "net", layers=layers))))
    assert (found.shape("relu"), found.shape("dense"), found.errors) == (["batch", 5, 3], ["batch", 5, 2], [])


def test_a_stated_shape_that_the_layer_cannot_give_is_stale(tmp_path):
    layers = [
        keras_input("x", "?x3"),
        layer("Dense", "dense", reads("x"), units=2),
        layer("ReLU", "relu", call(result("dense", 9))),
    ]
    found = Inferred(keras(tmp_path, layers, ["relu", 0, 0]))
    assert [(each.severity, each.code) for each in found.analysis.findings] == [("warning", "shape-mismatch")]
    assert found.shape("relu") == ["batch", 2]


@pytest.mark.parametrize(
    ("function", "inbound", "shape"),
    [
        ("__operators__.add", ["x", 0, 0, {"y": ["x", 0, 0], "name": None}], ["batch", 5, 4]),
        ("math.subtract", ["_CONSTANT_VALUE", -1, 1.0, {"y": ["x", 0, 0]}], ["batch", 5, 4]),
        ("math.reduce_mean", ["x", 0, 0, {"axis": 1}], ["batch", 4]),
        ("math.reduce_mean", ["x", 0, 0, {"axis": ["x", 0, 0]}], None),
        ("concat", [["x", 0, 0, {"axis": -1}], ["x", 0, 0, {"axis": -1}]], ["batch", 5, 8]),
        ("linalg.matmul", ["x", 0, 0, {"b": ["x", 0, 0], "transpose_b": True}], ["batch", 5, 5]),
        ("split", ["x", 0, 0, {"num_or_size_splits": [-1, 1], "axis": 2}], ["batch", 5, 3]),
        ("reshape", ["x", 0, 0, {"shape": [-1, 20]}], ["batch", 20]),
        (
            "__operators__.getitem",
            ["x", 0, 0, {"slice_spec": [{"start": None, "stop": None, "step": None}, 0]}],
            ["batch", 4],
        ),
    ],
)
def test_keras_2_lists_tensorflow_functions(function, inbound, shape, tmp_path):
    layers = [keras_input("x", "?x5x4"), layer("TFOpLambda", "y", inbound, function=function)]
    assert Inferred(keras(tmp_path, layers, [["y", 0, 0]])).shape("y") == shape


def test_keras_2_gives_attention_its_operands_by_keyword(tmp_path):
    keywords = {"attention_mask": ["m", 0, 0], "key": ["k", 0, 0], "value": ["v", 0, 0]}
    inputs = {"q": "?x5x8", "v": "?x7x6", "k": "?x7x3", "m": "bool:?x5x7"}
    attention = layer("MultiHeadAttention", "y", [["q", 0, 0, keywords]], num_heads=3, key_dim=4, value_dim=2)
    model = keras(tmp_path, [*map(keras_input, inputs, inputs.values()), attention], [["y", 0, 0]])
    assert (Inferred(model).analysis.costs.totals.params, codes(model)) == (108 + 48 + 42 + 56, [])
