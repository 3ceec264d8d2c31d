"""Any single change to a model that changes its outputs in onnxruntime is reported.

The changes are made to the protobuf itself, to any field, so they do not depend on what the diff looks at.
"""

from random import Random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper, parser

import opscope
from tests.diff.nets import convnet

ort = pytest.importorskip("onnxruntime")

TRIALS = 400  # for each model
HEADER = '<ir_version: 10, opset_import: ["": {}, "ai.onnx.ml": 4, "local": 1]>'
FUNCTION = '<domain: "local", opset_import: ["": 18, "local": 1]>'


def parsed(text, opset=18):
    return parser.parse_model(HEADER.format(opset) + text)


def ramp(name, count, dtype=np.float32):
    return numpy_helper.from_array(np.arange(count, dtype=dtype), name)


def functions():
    model = parsed(f"""main (float[2, 3, 4] x) => (float[2, 3, 4] y, float[20] z) {{
        a = local.f(x)
        b = local.outer(a)
        y = local.f<name = 0.25, _mode = "tanh">(b)
        z = local.table()
    }}
    {FUNCTION} f <name: float = 0.125, _mode: string = "none"> (p) => (r) {{
        q = Neg(p)
        r = LeakyRelu<alpha: float = @name>(q)
    }}
    {FUNCTION} outer <slope> (p) => (r) {{ r = local.inner<alpha: float = @slope>(p) }}
    {FUNCTION} inner <alpha: float = 0.5> (p) => (r) {{ r = Elu<alpha: float = @alpha>(p) }}
    {FUNCTION} table () => (r) {{ r = Constant<value: tensor = @held>() }}""")
    model.functions[-1].attribute_proto.append(helper.make_attribute("held", ramp("", 20)))
    return model


def branches():
    return parsed("""main (float[4] x, float[4] w) => (float[4] y, float[4] z)
    <int64 rounds = {3}, bool go = {1}, float zero = {0.0}, float[4] gain = {1, 2, 3, 4}> {
        y = If (go) <
            then_branch = yes () => (float[4] p) { p = Sub(x, w) },
            else_branch = no () => (float[4] q) { q = Sub(w, x) }
        >
        u, v = Loop (rounds, go, x, w) <
            body = step (int64 i, bool c, float[4] s, float[4] t) => (bool d, float[4] m, float[4] n) {
                d = Identity(c)
                m = Mul(t, gain)
                n = Sub(s, t)
            }
        >
        far = Div(v, zero)
        near = Tanh(far)
        z = Add(u, near)
    }""")


def tensor_attributes():
    model = parsed("""main (float[200] x) => (float[200] y, float[20] z, int64[2] n)
    <int64[1] two = {2}> {
        keys = Constant()
        found = ai.onnx.ml.LabelEncoder(keys)
        y = Add(x, found)
        few = Constant()
        z = Neg(few)
        filled = ConstantOfShape<value = int32[1] {7}>(two)
        n = Cast<to = 7>(filled)
    }""")
    keys, encoder, _, sparse = model.graph.node[:4]
    keys.attribute.append(helper.make_attribute("value", ramp("", 200, np.int64)))
    tensors = {
        "keys_tensor": ramp("", 200, np.int64),
        "values_tensor": ramp("", 200),
        "default_tensor": ramp("", 1),
    }
    encoder.attribute.extend(helper.make_attribute(*each) for each in tensors.items())
    listed = helper.make_sparse_tensor(ramp("", 3), numpy_helper.from_array(np.array([1, 5, 9])), [20])
    sparse.attribute.append(helper.make_attribute("sparse_value", listed))
    return model


def older():
    text = """main (float[2, 3, 4] x) => (float[a, b, c] y, float[d, e, f] z) {
        p = Softmax(x)
        q = LogSoftmax<axis = 1>(x)
        r, s = Split<axis = 2>(q)
        t = Concat<axis = 2>(s, r)
        y = Sub(p, t)
        z = Transpose<perm = [2, 0, 1]>(y)
    }"""
    return parsed(text, opset=12)


def small_convnet():
    model = convnet(1)
    model.ir_version = 10
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info(model.graph.output[0].name, 1, ["a", "b"]))
    return model


def fields(message):
    """Every field that is set, at any depth, with the message that has it."""
    for field, content in message.ListFields():
        yield message, field
        if field.message_type:
            for inner in content if field.is_repeated else [content]:
                yield from fields(inner)


def other(value, random, words):
    match value:
        case str():
            return random.choice(words)
        case bytes():
            at = random.randrange(len(value) or 1)
            return (
                value[:at]
                + bytes([sum(value[at : at + 1]) ^ random.choice([1, 0x40, 0x80])])
                + value[at + 1 :]
            )
        case float():
            return random.choice([-value, value + 0.5])
    return value + random.choice([-1, 1])


def mutate(model, random):
    places = list(fields(model))
    texts = [getattr(owner, field.name) for owner, field in places if field.type == field.TYPE_STRING]
    words = sorted({word for text in texts for word in ([text] if isinstance(text, str) else text)})
    # By kind of field first, or the many names would crowd out the one operator set.
    kind = random.choice(sorted({field.full_name for _, field in places}))
    owner, field = random.choice([place for place in places if place[1].full_name == kind])
    content = getattr(owner, field.name)
    if not field.is_repeated:
        if field.message_type or field.enum_type:
            owner.ClearField(field.name)
        else:
            setattr(owner, field.name, other(content, random, words))
        return kind
    at, how = random.randrange(len(content)), random.choice(["drop", "reverse", "set", "set"])
    if how == "drop":
        del content[at]
    elif how == "reverse":
        content.reverse()
    elif not field.message_type:
        content[at] = other(content[at], random, words)
    elif hasattr(content[at], "name"):
        content[0].name, content[at].name = content[at].name, content[0].name
    return kind


def outputs(model):
    """With inputs given by position. None if it does not run."""
    options = ort.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        onnx.checker.check_model(model)
        session = ort.InferenceSession(model.SerializeToString(), options)
        numbers = np.random.default_rng(0)
        given = {each.name: numbers.standard_normal(each.shape, np.float32) for each in session.get_inputs()}
        return [(each.dtype, each.shape, each.tobytes()) for each in session.run(None, given)]
    except Exception:  # the runtime's failures have many types
        return None


def verdict(folder, original, model):
    onnx.save(model, folder / "changed.onnx")
    return opscope.diff(original, opscope.load(folder / "changed.onnx")).verdict


@pytest.mark.parametrize("make", [functions, branches, tensor_attributes, older, small_convnet])
def test_a_change_that_changes_the_outputs_is_reported(tmp_path, make):
    model = make()
    onnx.save(model, tmp_path / "original.onnx")
    original, expected = opscope.load(tmp_path / "original.onnx"), outputs(model)
    assert expected
    assert verdict(tmp_path, original, model) == "same"
    told = []
    for seed in range(TRIALS):
        changed = onnx.ModelProto.FromString(model.SerializeToString())
        field = mutate(changed, Random(seed))
        if changed != model and outputs(changed) not in (None, expected):
            told.append((seed, field, verdict(tmp_path, original, changed)))
    assert [each for each in told if each[2] != "different"] == []
    assert len(told) >= 5


@pytest.mark.parametrize(
    ("body", "shape", "opsets", "expected"),
    [
        ("y = Softmax(x)", [2, 3, 4], (11, 13), "different"),
        ("y = Softmax<axis = 1>(x)", [2, 3, 4], (12, 21), "different"),
        ("y = Hardmax<axis = 0>(x)", [3, 4], (11, 13), "different"),
        ("y = Softmax(x)", [3, 4], (11, 13), "same"),
        ("y = Softmax<axis = 1>(x)", [2, 3, 1, 1], (11, 13), "same"),
        ("y = LogSoftmax<axis = -1>(x)", [2, 3, 4], (11, 18), "same"),
        ("y = Softmax(x)", [2, 3, 4], (13, 21), "same"),
        ("y = Relu(x)", [3], (7, 21), "same"),
        ("y = DFT(x)", [1, 4, 4, 1], (17, 20), "different"),
        ("y = DFT(x)", [1, 4, 1], (17, 20), "same"),
        (
            """boxes = Constant<value = float[1, 4] {0, 0, 3, 3}>()
            of = Constant<value = int64[1] {0}>()
            y = RoiAlign(x, boxes, of)""",
            [1, 1, 4, 4],
            (13, 16),
            "different",
        ),
    ],
)
def test_another_operator_set_is_a_change_where_results_change(tmp_path, body, shape, opsets, expected):
    models = [parsed(f"main (float{shape} x) => (float[] y) {{ {body} }}", opset) for opset in opsets]
    for model in models:
        model.graph.output[0].CopyFrom(
            helper.make_tensor_value_info("y", TensorProto.FLOAT, [None] * len(shape))
        )
        del model.opset_import[1:]
    before, after = map(outputs, models)
    assert before and after
    assert (before == after) == (expected == "same")
    for first, second in (models, reversed(models)):
        onnx.save(first, tmp_path / "original.onnx")
        assert verdict(tmp_path, opscope.load(tmp_path / "original.onnx"), second) == expected
