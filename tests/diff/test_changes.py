"""What is reported for each kind of edit."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import opscope
from opscope.static_folder import STATIC
from tests.bench.synthetic import transformer
from tests.diff import nets
from tests.diff.nets import convnet, diff_of, lines, saved, unnamed

both_ways = pytest.mark.parametrize("strip", [lambda model: model, unnamed], ids=["named", "unnamed"])


@pytest.fixture
def diff(tmp_path):
    return lambda a, b, **options: diff_of(*saved(tmp_path, a, b), **options)


def counts(document):
    return tuple(len(document[name]) for name in ("added", "removed", "changed"))


def told(entry):
    return [(each["what"], each["before"], each["after"]) for each in entry["differences"]]


def test_a_model_equals_itself(diff):
    document = diff(convnet(), convnet())
    assert (document["verdict"], document["different"]) == ("same", False)
    assert [key for key, value in document.items() if isinstance(value, list) and value] == []


def test_with_every_name_changed_the_structure_is_the_same(diff):
    scoped = transformer(30)
    document = diff(scoped, transformer(30, scoped=False))
    assert counts(document) == (0, 0, 0)
    assert sum(each["kind"] == "op" for each in document["renamed"]) == len(scoped.graph.node)
    assert all(each["id_a"] == each["id_b"] for each in document["renamed"])


@pytest.mark.parametrize("suffix", ["onnxtxt", "textproto", "json"])
def test_a_text_twin_has_no_difference(tmp_path, suffix):
    onnx.save(convnet(1), tmp_path / "net.onnx")
    onnx.save(convnet(1), tmp_path / f"net.{suffix}")
    document = diff_of(tmp_path / "net.onnx", tmp_path / f"net.{suffix}")
    assert (document["summary"], document["notes"]) == ([], [])


@both_ways
def test_an_edited_stride_is_one_change_with_its_consequences(diff, strip):
    document = diff(convnet(), strip(nets.set_attribute(convnet(), "/stem/Conv", "strides", [2, 2])))
    assert counts(document) == (0, 0, 1)
    (change,) = document["changed"]
    assert told(change) == [
        ("attribute strides", "[1, 1]", "[2, 2]"),
        ("output shape", "1×8×16×16", "1×8×8×8"),
    ]
    assert len(change["consequences"]) == 1 + 3 * 4  # up to the pooling
    before, after = (document[side]["totals"]["macs"] - 80 for side in "ab")
    assert before == 4 * after


@both_ways
def test_shapes_stay_under_their_cause_past_edits_that_keep_shapes(diff, strip):
    after = nets.set_attribute(convnet(), "/stem/Conv", "strides", [2, 2])
    nets.node(after, "/block.0/Relu").op_type = "Sigmoid"
    after = nets.remove(nets.insert(after, "/block.1/first/Conv", "Tanh", "new"), "/block.2/Relu")
    document = diff(convnet(), strip(after))
    assert counts(document) == (1, 1, 2)
    stride, retyped = document["changed"]
    assert len(stride["consequences"]) == 3 * 4  # up to the pooling, less the removed one
    assert (told(retyped), retyped["consequences"]) == ([("type", "Relu", "Sigmoid")], [])
    for change in (*document["added"], *document["removed"]):
        (reader,) = change["consequences"]
        assert [each["aspect"] for each in reader["differences"]] == ["wiring"]


def test_a_second_edit_of_shapes_has_consequences_of_its_own(diff):
    after = nets.set_attribute(convnet(), "/stem/Conv", "strides", [2, 2])
    after = nets.insert(after, "/block.1/Add", "GlobalMaxPool", "new")
    (added,) = diff(convnet(), after)["added"]
    assert "/block.2/Relu" in [each["name"] for each in added["consequences"]]


@pytest.mark.parametrize(
    ("kind", "attributes", "opsets", "differs"),
    [
        ("LeakyRelu", {"alpha": 0.01}, (18, 18), False),
        ("LeakyRelu", {"alpha": 0.02}, (18, 18), True),
        ("LpPool", {"auto_pad": "NOTSET", "strides": [1, 1], "pads": [0] * 4}, (18, 18), False),
        ("LpPool", {"pads": [0, 0, 0, 1]}, (18, 18), True),
        ("Shape", {"start": 0}, (13, 18), False),  # which had no such attribute
        ("Softmax", {"axis": 1}, (11, 13), True),  # which no longer flattens the later axes
        ("Softmax", {"axis": -1}, (11, 13), True),
        ("NoSuchOperator", {"axis": 0}, (18, 18), True),
    ],
)
def test_an_attribute_at_its_default_is_as_good_as_none(diff, kind, attributes, opsets, differs):
    pair = [
        nets.model_of([helper.make_node(kind, ["x"], ["y"], **given)], {}, {"x": [1, 2, 4, 4]}, ["y"], opset)
        for given, opset in zip(({}, attributes), opsets, strict=True)
    ]
    assert diff(*pair)["different"] == diff(*reversed(pair))["different"] == differs


def test_a_cast_names_its_types(diff):
    pair = [
        nets.model_of([helper.make_node("Cast", ["x"], ["y"], to=to)], {}, {"x": [1]}, ["y"])
        for to in (TensorProto.FLOAT, TensorProto.FLOAT16)
    ]
    assert lines(diff(*pair)) == {"Cast: to float32 → float16": 1}


@both_ways
def test_an_inserted_operator_is_one_addition(diff, strip):
    document = diff(convnet(), strip(nets.insert(convnet(), "/block.0/Add", "Tanh", "new")))
    assert (counts(document), lines(document)) == ((1, 0, 0), {"Tanh added": 1})
    (added,) = document["added"]
    assert (added["id_a"], added["id_b"]) == (None, "o6")
    assert sorted(each["op"] for each in added["consequences"]) == ["Add", "Conv"]


@both_ways
def test_an_operator_inserted_beside_its_like_is_one_addition(diff, strip):
    document = diff(convnet(), strip(nets.insert(convnet(), "/block.1/Relu", "Relu", "new")))
    assert counts(document) == (1, 0, 0)


@both_ways
def test_another_type_is_one_change(diff, strip):
    after = convnet()
    nets.node(after, "/block.1/Relu").op_type = "Sigmoid"
    assert lines(diff(convnet(), strip(after))) == {"Relu became Sigmoid": 1}


def test_a_setting_with_many_new_values_is_one_line(diff):
    def chain(alphas):
        nodes = [helper.make_node("Elu", [f"t{i}"], [f"t{i + 1}"], alpha=a) for i, a in enumerate(alphas)]
        return nets.model_of(nodes, {}, {"t0": [1]}, [f"t{len(nodes)}"])

    assert lines(diff(chain([1.0] * 8), chain([2.0 + i for i in range(8)]))) == {"Elu: alpha changed": 8}
    assert lines(diff(chain([1.0] * 8), chain([2.0] * 8))) == {"Elu: alpha 1.0 → 2.0": 8}


@both_ways
def test_swapped_operands(diff, strip):
    after = convnet()
    nets.node(after, "/block.1/Add").input.reverse()
    assert lines(diff(convnet(), strip(after))) == {"Add: inputs reordered": 1}


@both_ways
def test_folded_normalizations_are_one_line(diff, strip):
    document = diff(convnet(normalized=True), strip(convnet()))
    assert lines(document) == {"BatchNormalization removed": 7}
    assert document["values"] == []


def test_the_weights_say_which_of_equal_layers_was_removed(diff):
    after = convnet(5)
    for name in ("Add", "second/Conv", "Relu", "first/Conv"):
        nets.remove(after, f"/block.1/{name}")
    kept = [each for each in after.graph.initializer if not each.name.startswith("block.1")]
    after.graph.ClearField("initializer")
    after.graph.initializer.extend(kept)
    document = diff(convnet(5), unnamed(after))
    assert (counts(document), document["values"]) == ((0, 4, 0), [])
    assert {each["name"].split("/")[1] for each in document["removed"]} == {"block.1"}


def test_named_weights_tell_their_unnamed_readers_apart(diff):
    after = transformer(1, experts=8)
    nets.node(after, "/model/layers.0/moe/experts.2/Mul").input.reverse()
    nets.node(after, "/model/layers.0/moe/experts.4/act/Sigmoid").op_type = "Tanh"
    for number in (4, 5, 6):
        nets.node(after, f"/model/layers.0/moe/experts.{number}/Mul").input.reverse()
    for each in after.graph.node:
        each.name = ""
    document = diff(transformer(1, experts=8), after)
    assert lines(document) == {"Mul: inputs reordered": 4, "Sigmoid became Tanh": 1}


def test_a_wider_weight_changes_its_reader_and_its_scope(diff):
    document = diff(convnet(), nets.set_weight(convnet(), "head.weight", lambda old: np.tile(old, 2)))
    assert [each["name"] for each in document["changed"]] == ["/head/MatMul"]
    (scope,) = document["scopes"]
    assert scope == {
        "path": ["head"],
        "a": {"params": 80, "weight_bytes": 320, "macs": 80},
        "b": {"params": 160, "weight_bytes": 640, "macs": 160},
    }


def test_a_removed_scope_is_listed_with_what_it_cost(diff):
    document = diff(convnet(2), convnet(1))
    costs = {scope["path"][-1]: (scope["a"]["params"], scope["b"]["params"]) for scope in document["scopes"]}
    assert costs["block.1"] == (2 * 8 * 8 * 9, 0)


def test_a_scope_fused_into_one_operator_has_lost_nothing(diff):
    def normalizing(*steps):
        steps = [("/first/Abs", []), ("/first/Neg", []), *steps, ("/last/Exp", []), ("/last/Sin", [])]
        nodes = [
            helper.make_node(name.split("/")[2], [f"t{at}", *weights], [f"t{at + 1}"], name)
            for at, (name, weights) in enumerate(steps)
        ]
        weights = {"gain": np.ones(16, np.float32), "shift": np.zeros(16, np.float32)}
        return nets.model_of(nodes, weights, {"t0": [1, 16]}, [f"t{len(nodes)}"])

    spelt = normalizing(("/norm/Sqrt", []), ("/norm/Mul", ["gain"]), ("/norm/Add", ["shift"]))
    document = diff(spelt, normalizing(("/norm/LayerNormalization", ["gain", "shift"])))
    assert (counts(document), document["scopes"]) == ((1, 3, 0), [])


def test_a_changed_input_is_the_cause_of_all_shapes(diff):
    document = diff(convnet(), convnet(batch="batch"))
    assert lines(document) == {"input: shape 1×3×16×16 → batch×3×16×16": 1}


@pytest.mark.parametrize("external", [False, True])
def test_one_changed_element_of_a_large_weight_is_found(tmp_path, external):
    for name, last in (("a", 0), ("b", 0.25)):
        weight = np.zeros((1500, 1500), np.float32)
        weight[0, 0], weight[-1, -1] = np.nan, last
        nodes = [helper.make_node("MatMul", ["x", "w"], ["y"])]
        model = nets.model_of(nodes, {"w": weight}, {"x": [1, 1500]}, ["y"])
        onnx.save(model, tmp_path / f"{name}.onnx", save_as_external_data=external, location=f"{name}.data")
    assert diff_of(tmp_path / "a.onnx", tmp_path / "a.onnx")["verdict"] == "same"
    document = diff_of(tmp_path / "a.onnx", tmp_path / "b.onnx")
    assert (counts(document), document["different"]) == ((0, 0, 0), True)
    assert [(each["name"], each["largest_difference"]) for each in document["values"]] == [("w", 0.25)]


def test_a_file_written_again_after_loading_is_not_known_to_be_the_same(tmp_path):
    paths = saved(tmp_path, convnet(), convnet())
    a, b = map(opscope.load, paths)
    onnx.save(convnet(1), paths[1])
    compared = opscope.diff(a, b)
    (note,) = compared.to_dict()["notes"]
    assert compared.verdict == "unknown"
    assert "not compared: a file changed after it was read" in note


def test_a_constant_that_is_a_setting_is_a_change(diff):
    def reshaping(*shape):
        nodes = [helper.make_node("Reshape", ["x", "shape"], ["y"], "reshape")]
        return nets.model_of(nodes, {"shape": np.array(shape)}, {"x": [24]}, ["y"])

    document = diff(reshaping(4, 6), reshaping(6, 4))
    assert (counts(document), document["values"]) == ((0, 0, 1), [])
    assert told(document["changed"][0])[0] == ("input shape value", "[4, 6]", "[6, 4]")


def test_reading_an_equal_constant_instead_is_no_change(diff):
    def summing(*axes):
        nodes = [helper.make_node("CumSum", [f"t{i}", a], [f"t{i + 1}"], f"n{i}") for i, a in enumerate(axes)]
        values = {"zero": 0, "nought": 0, "one": 1}
        return nets.model_of(nodes, {name: values[name] for name in axes}, {"t0": [2, 2]}, ["t3"])

    assert lines(diff(summing("zero", "nought", "one"), summing("zero", "zero", "one"))) == {}
    assert counts(diff(summing("zero", "nought", "one"), summing("zero", "one", "one"))) == (0, 0, 1)


@both_ways
def test_an_edit_inside_a_branch(diff, strip):
    def branching(kind):
        def branch(name, kind):
            result = helper.make_tensor_value_info(name, TensorProto.FLOAT, [1])
            return helper.make_graph([helper.make_node(kind, ["t0"], [name])], name, [], [result])

        branches = {"then_branch": branch("yes", "Neg"), "else_branch": branch("no", kind)}
        nodes = [
            helper.make_node("Cast", ["t0"], ["c"], "cast", to=TensorProto.BOOL),
            helper.make_node("If", ["c"], ["y"], "if", **branches),
        ]
        return nets.model_of(nodes, {}, {"t0": [1]}, ["y"])

    document = diff(branching("Abs"), strip(branching("Exp")))
    assert lines(document) == {"Abs became Exp": 1}
    assert document["changed"][0]["id_b"].startswith("g")


def test_a_quantized_copy_is_a_short_summary(tmp_path):
    quantization = pytest.importorskip("onnxruntime.quantization")
    onnx.save(transformer(4), tmp_path / "a.onnx")
    quantization.quantize_dynamic(tmp_path / "a.onnx", tmp_path / "b.onnx")
    document = diff_of(tmp_path / "a.onnx", tmp_path / "b.onnx")
    assert lines(document)["MatMul became MatMulInteger, Cast, Mul"] == 4 * 7
    assert len(document["summary"]) <= 6


@both_ways
def test_each_quantized_operator_is_a_replacement_of_its_own(diff, strip):
    assert lines(diff(nets.attention(False), strip(nets.attention(True)))) == {
        "MatMul became QLinearMatMul": 3,
        "Add became QLinearAdd": 1,
        "Softmax became QLinearSoftmax": 1,
        "QuantizeLinear added": 2,
        "DequantizeLinear added": 2,
    }


def test_diff_takes_loaded_models():
    with pytest.raises(TypeError, match=r"two models from opscope\.load, not str"):
        opscope.diff("a.onnx", "b.onnx")


def test_a_model_and_its_layer_table_differ_in_nothing_comparable(tmp_path, run):
    onnx.save(convnet(), tmp_path / "net.onnx")
    assert run("export", tmp_path / "net.onnx", "--to", "md", "-o", tmp_path / "net.md")[0] == 0
    document = diff_of(tmp_path / "net.onnx", tmp_path / "net.md")
    assert counts(document) == (0, 0, 0)
    assert document["verdict"] != "same"
    assert "The formats differ (onnx and table)" in document["notes"][-1]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("onnx/torchscript_bilstm.onnx", "onnx/torchscript_bilstm.onnxtxt"),
        ("tensorflow/tf2_while_cond.pb", "tensorflow/tf2_while_cond.pbtxt"),
        ("tosa/v1.0_lstm_stateful.tosa", "tosa/v1.0_lstm_stateful.json"),
    ],
)
def test_real_text_twins(corpus, a, b):
    assert diff_of(corpus / a, corpus / b)["verdict"] == "same"


def test_a_converted_model_keeps_its_convolutions(corpus):
    document = diff_of(corpus / "keras/resnet18.keras", corpus / "tflite/keras3_resnet18_float.tflite")
    assert not {"Conv2D", "Add", "Dense"} & {each["op"] for each in document["removed"]}
    assert sum(each["op"] == "BatchNormalization" for each in document["removed"]) == 17


def test_operators_are_known_by_the_names_that_other_formats_give_them(tmp_path, run):
    def chain(*kinds):
        nodes = [helper.make_node(kind, [f"t{at}"], [f"t{at + 1}"]) for at, kind in enumerate(kinds)]
        return nets.model_of(nodes, {}, {"t0": [2, 2]}, [f"t{len(nodes)}"])

    others = chain("torch.ops.aten.relu_.default", "torch.ops.aten.sum.dim_IntList", "LOGISTIC", "Permute")
    a, b = saved(tmp_path, others, chain("Relu", "ReduceSum", "Sigmoid", "Transpose"))
    assert run("export", a, "--to", "md", "-o", tmp_path / "a.md")[0] == 0
    assert lines(diff_of(tmp_path / "a.md", b)) == {}


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_layer_of_one_operator_keeps_its_parameters_when_it_becomes_several(diff, wrapped):
    models = [onnx.load(STATIC / "examples" / name) for name in ("llm.onnx", "llm-int8.onnx")]
    for node in (node for model in models for node in model.graph.node if wrapped):
        node.name = "/model" * (1 if node.name.startswith("/lm_head") else 2) + node.name
    scopes = diff(*models)["scopes"]
    assert [each["a"]["params"] for each in scopes if each["path"][-1] == "lm_head"] == [32 * 128]
    assert [each["path"] for each in scopes if each["a"]["params"] != each["b"]["params"]] == []
