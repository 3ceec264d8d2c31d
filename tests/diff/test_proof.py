"""Models are called the same only if all that decides their behaviour was compared, in every format."""

import copy
import io
import shutil

import h5py
import numpy as np
import onnx
import pytest
from onnx import TensorProto, defs, helper, numpy_helper

from opscope.operators.onnx.revisions import REVIEWED, REVISED
from tests.diff import nets
from tests.diff.nets import diff_of, lines
from tests.formats import json_samples as js
from tests.formats import tflite_samples as lite


@pytest.fixture
def diff(tmp_path):
    def compare(*contents):
        for name, content in zip("ab", contents, strict=True):
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else content.SerializeToString()
            )
        return diff_of(tmp_path / "a", tmp_path / "b")

    return compare


@pytest.fixture
def verdicts(diff):
    """Of a model against itself, and against its variant."""
    return lambda make, first, second: [diff(make(first), make(each))["verdict"] for each in (first, second)]


def one(kind, opset=18, domain="", **attributes):
    node = helper.make_node(kind, ["x"], ["y"], domain=domain, **attributes)
    return nets.model_of([node], {}, {"x": [2]}, ["y"], opset)


@pytest.mark.parametrize("count", [17, 5000])
@pytest.mark.parametrize("suffix", ["onnx", "textproto", "json"])
def test_a_tensor_attribute_is_compared_however_it_is_stored(tmp_path, count, suffix):
    values = np.arange(count, dtype=np.float32)
    onnx.save(
        one("Mine", table=helper.make_tensor("", TensorProto.FLOAT, [count], values)), tmp_path / "a.onnx"
    )
    for last, expected in ((count - 1, {}), (0, {"Mine: table changed": 1})):
        values[-1] = last
        onnx.save(one("Mine", table=numpy_helper.from_array(values)), tmp_path / f"b.{suffix}")
        document = diff_of(tmp_path / "a.onnx", tmp_path / f"b.{suffix}")
        assert (lines(document), document["uncompared"]) == (expected, [])


def sparse(index):
    parts = (numpy_helper.from_array(np.array(each)) for each in ([1.0], [index]))
    return helper.make_sparse_tensor(*parts, [3])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (sparse(0), sparse(1)),
        ([sparse(0), sparse(0)], [sparse(0), sparse(1)]),
        (numpy_helper.from_array(np.int32([1])), numpy_helper.from_array(np.int64([1]))),
        (0.0, -0.0),
        (list(range(300)), [*range(299), 0]),
    ],
)
def test_attributes_that_look_alike(verdicts, first, second):
    assert verdicts(lambda value: one("Mine", setting=value), first, second) == ["same", "different"]


def test_a_functions_default_changes_its_call(diff):
    def calling(alpha):
        model = one("f", domain="local")
        body = helper.make_node("LeakyRelu", ["p"], ["q"])
        body.attribute.append(helper.make_attribute_ref("alpha", onnx.AttributeProto.FLOAT))
        default = [helper.make_attribute("alpha", alpha)]
        function = helper.make_function("local", "f", ["p"], ["q"], [body], [], attribute_protos=default)
        model.functions.append(function)
        return model

    assert lines(diff(calling(0.1), calling(0.9))) == {"f: alpha 0.1 → 0.9": 1}


def test_an_initializer_that_can_no_longer_be_fed(diff):
    before = nets.convnet(1)
    before.graph.input.append(helper.make_tensor_value_info("head.weight", TensorProto.FLOAT, [8, 10]))
    assert lines(diff(before, nets.convnet(1))) == {"weight: can be fed yes → no": 1}


def test_an_input_whose_size_is_left_open(diff):
    assert lines(diff(nets.convnet(1), nets.convnet(1, batch=None))) == {
        "input: shape 1×3×16×16 → ?×3×16×16": 1
    }


def test_branches_go_by_their_roles_and_not_their_order(diff):
    def choosing(*roles):
        model = one("If")
        for role, kind in roles:
            result = helper.make_tensor_value_info(kind, TensorProto.FLOAT, [2])
            branch = helper.make_graph([helper.make_node(kind, ["x"], [kind])], kind, [], [result])
            model.graph.node[0].attribute.append(helper.make_attribute(f"{role}_branch", branch))
        return model

    usual = choosing(("then", "Abs"), ("else", "Neg"))
    assert diff(usual, choosing(("else", "Neg"), ("then", "Abs")))["verdict"] == "same"
    assert diff(usual, choosing(("else", "Abs"), ("then", "Neg")))["verdict"] == "different"


@pytest.mark.parametrize(
    ("kind", "domain", "versions"),
    [
        ("Mine", "my.ops", (1, 2)),
        ("Relu", "", (18, 999)),
        ("Dropout", "", (6, 7)),
        ("Attention", "", (24, 25)),
    ],
)
def test_versions_that_are_not_known_leave_the_verdict_open(diff, kind, domain, versions):
    models = [one(kind, domain=domain) for _ in versions]
    for model, version in zip(models, versions, strict=True):
        model.opset_import[0].CopyFrom(helper.make_opsetid(domain, version))
    document = diff(*models)
    assert (document["verdict"], [each["aspect"] for each in document["uncompared"]]) == (
        "unknown",
        ["versions"],
    )


def test_every_default_that_onnx_changed_is_a_known_revision():
    changed = set()
    for schema in defs.get_all_schemas_with_history():
        first, last = REVIEWED.get(schema.domain, (0, 0))
        if first < schema.since_version <= last and defs.has(
            schema.name, schema.since_version - 1, schema.domain
        ):
            earlier = defs.get_schema(schema.name, schema.since_version - 1, schema.domain).attributes
            for name in earlier.keys() & schema.attributes.keys():
                if earlier[name].default_value != schema.attributes[name].default_value:
                    changed.add((schema.name, schema.since_version))
    assert ("Softmax", 13) in changed
    assert changed <= REVISED.keys()


def test_a_checkpoint_proves_a_saved_model_only_if_it_is_the_same(tmp_path, corpus):
    original, changed = corpus / "tensorflow/keras3_savedmodel", tmp_path / "copy"
    shutil.copytree(original, changed, copy_function=shutil.copyfile)
    assert diff_of(original, changed)["verdict"] == "same"
    (shard,) = changed.glob("variables/*.data-*")
    shard.write_bytes(bytes(shard.stat().st_size))
    document = diff_of(original, changed)
    assert (document["verdict"], document["different"]) == ("unknown", None)
    assert document["uncompared"][0]["aspect"] == "values"
    shard.parent.chmod(0o700)
    shard.unlink()
    assert diff_of(changed, changed)["verdict"] == "unknown"


def test_a_tensorflow_attribute_that_is_not_decoded(verdicts):
    def graph(last):
        tensor = f"dtype: DT_INT32 tensor_shape {{ dim {{ size: 20 }} }} int_val: 1 int_val: {last}"
        return (
            f'node {{ name: "n" op: "Mine" attr {{ key: "t" value {{ tensor {{ {tensor} }} }} }} }}'.encode()
        )

    assert verdicts(graph, 1, 2) == ["same", "unknown"]


def test_tflite_scales_of_activations(diff):
    def model(scale):
        tensors = [lite.tensor(name, 2, type=lite.INT8, more=lite.quantized([0.5], [0])) for name in "xy"]
        tensors.append(lite.tensor("between", 2, type=lite.INT8, more=lite.quantized([scale], [0])))
        operators = [lite.operator(0, [0], [2]), lite.operator(0, [2], [1])]
        return lite.model([lite.code(lite.RELU)], [lite.subgraph(tensors, [0], [1], operators)])

    assert lines(diff(model(0.5), model(0.25))) == {"RELU: output quantization 0.5 × q → 0.25 × q": 1}


def test_tflite_options_that_are_not_decoded(verdicts):
    def custom(content):
        return lite.single(lite.code(lite.CUSTOM, "Mine"), more={5: content})

    assert verdicts(custom, b"\x01\x02\x03", b"\x01\x02\x04") == ["same", "different"]
    assert verdicts(lambda n: lite.single(lite.code(lite.RELU), (250, {0: n})), 1, 2) == ["same", "unknown"]


def keras(layer, variables=()):
    weights = io.BytesIO()
    with h5py.File(weights, "w") as root:
        for name, value in dict(variables).items():
            root[name] = np.float32([value])
    config = js.functional("net", [js.given("x", 4), layer], [layer["config"]["name"], 0, 0])
    return js.archive({"metadata.json": {}, "config.json": config, "model.weights.h5": weights.getvalue()})


def test_keras_code_later_calls_and_custom_weights(verdicts):
    x = js.result("x", 4)

    def with_lambda(code):
        function = {"class_name": "__lambda__", "config": {"code": code}}
        return keras(js.layer("Lambda", "f", js.call(x), function=function))

    def called_twice(training):
        return keras(js.layer("Dropout", "f", js.call(x), js.call(x, training=training), rate=0.5))

    def nested(training):
        inner = [js.given("in", 4), js.layer("Dropout", "drop", rate=0.5)]
        return keras(js.layer("Sequential", "f", js.call(x, training=training), layers=inner))

    def custom(value):
        return keras(js.layer("Mine", "f", js.call(x)) | {"module": "my"}, {"layers/mine/vars/0": value})

    assert verdicts(with_lambda, "4wEA", "4wIA") == ["same", "different"]
    assert verdicts(called_twice, False, True) == ["same", "different"]
    assert verdicts(nested, False, True) == ["same", "different"]
    assert verdicts(custom, 1, 2) == ["same", "unknown"]


def test_pytorch_constant_results_and_pickled_weights(verdicts):
    main = js.graph(
        "wx", [js.node("aten.mul.Tensor", "y", self="x", other="w")], "y", w=js.meta(4), x=js.meta(4)
    )

    def archive(variant):
        result, pickle = variant
        graph = copy.deepcopy(main)
        graph["outputs"].append({"as_int": result})
        program = js.program(graph, w="gain")
        return js.archive({"serialized_exported_program.json": program, "serialized_state_dict.pt": pickle})

    assert verdicts(archive, (1, b"one"), (2, b"one")) == ["same", "different"]
    assert verdicts(archive, (1, b"one"), (1, b"two")) == ["same", "unknown"]
