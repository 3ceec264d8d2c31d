import struct

import pytest

import opscope
from opscope import formats
from opscope.ir import Call, Limits, TensorType, Weight
from tests.formats.graph_checks import codes, feeders, items, of_kind, only, read, refusal, saved
from tests.formats.mindspore_samples import (
    CONVOLUTION,
    LOOP,
    WEIGHT,
    constant,
    graph,
    message,
    mindir,
    node,
    result,
    tensor,
)
from tests.support.mutation import assert_survives_mutation


def one_node(tmp_path, *attributes):
    return read(tmp_path, mindir(graph("net", [node("y", "Op", attributes=attributes)]))).nodes[0]


def with_weights(*parameters, **options):
    return mindir(graph("net", [], parameters=parameters), **options)


def test_operators_take_type_and_attributes_from_their_primitive(tmp_path):
    model = read(tmp_path, CONVOLUTION)
    conv = only(model, "Conv2D")
    assert (model.format, model.metadata["Producer"], model.findings) == ("mindir", "MindSpore 2.10.0", [])
    assert conv.attributes == {"pad_mode": "valid", "group": 1}
    assert conv.path == ("Default", "conv-Conv2d") and model.scope_types[conv.path] == "Conv2d"
    assert conv.outputs[0].type == TensorType("float32", (None, 8))
    assert feeders(model, conv) == ["x", "Default/Load-op0"]
    assert [node.name for node in model.nodes if node.kind != "op"] == ["x", "conv.weight", "y"]


def test_weights_are_located_and_counted(tmp_path):
    (weight,) = of_kind(read(tmp_path, CONVOLUTION), "weight")
    assert weight.outputs[0].data == Weight(None, CONVOLUTION.index(WEIGHT), len(WEIGHT))
    document = opscope.load(saved(tmp_path, CONVOLUTION)).to_dict()
    assert document["totals"]["params"] == 256


def test_small_weights_are_located_too(tmp_path):
    raw = struct.pack("<2f", 0.5, 3)
    content = with_weights(tensor(2, name="bias", data=raw), tensor(256, name="w", data=WEIGHT))
    assert read(tmp_path, content).nodes[0].outputs[0].data == Weight("[0.5, 3.0]", content.index(raw), 8)


def test_bytes_that_are_not_plain_numbers_are_neither_shown_nor_located(tmp_path):
    small, large = tensor(1, name="a", data=struct.pack("<f", 0.1)), tensor(256, name="b", data=WEIGHT)
    assert read(tmp_path, with_weights(small)).nodes[0].outputs[0].data.preview == "[0.1]"
    big_endian = read(tmp_path, with_weights(small, large, little_endian=False))
    compressed = read(tmp_path, with_weights(small + message(16, 3), large + message(16, 3)))
    assert [node.outputs[0].data for node in big_endian.nodes + compressed.nodes] == [Weight()] * 4


def test_odd_weights_open(tmp_path):
    huge = tensor(10**6, 10**6, name="huge", data=b"1234")
    scheme = message(1, "linear", 2, message(1, "scale", 16, 21, 17, message(8, 0.5, 16, 1)))
    parameters = [tensor(1, dtype=14, name="c", data=bytes(8)), tensor(2, dtype=99, name="new"), huge]
    model = read(tmp_path, with_weights(*parameters, tensor(4, dtype=3, name="q", more=(17, scheme))))
    assert [node.outputs[0].type for node in model.nodes[:3]] == [
        TensorType("complex64", (1,)),
        TensorType(None, (2,)),
        TensorType("float32", (10**6, 10**6)),
    ]
    assert model.nodes[3].attributes == {"linear": {"scale": [0.5]}}


def external(location, offset=64):
    return tensor(4, name=f"net:{location}{offset}", more=(12, message(1, location, 2, offset, 3, 16)))


def test_a_split_model_finds_its_data_files_and_lists_the_absent_once(tmp_path):
    (tmp_path / "net_variables").mkdir()
    (tmp_path / "net_variables/data_0").write_bytes(bytes(80))
    model = read(tmp_path, with_weights(*(external(f"net_variables/data_{n}") for n in range(600))))
    assert model.nodes[0].outputs[0].data == Weight(None, 64, 16, "net_variables/data_0")
    assert codes(model) == ["missing-external-data"] and "data_599" in model.findings[0].message


@pytest.mark.parametrize("way", ["dots", "absolute", "link"])
def test_data_outside_the_folder_is_never_used(tmp_path, way):
    outside = saved(tmp_path, bytes(80), "outside")
    (folder := tmp_path / "net").mkdir()
    (folder / "link").symlink_to(outside)
    model = read(
        folder, with_weights(external({"dots": "../outside", "absolute": str(outside), "link": "link"}[way]))
    )
    assert codes(model) == ["external-data-outside-folder"] and model.nodes[0].outputs[0].data == Weight()


@pytest.mark.parametrize(
    ("fields", "value"),
    [
        ((2, 0.1, 16, 1), 0.1),
        ((3, 0, 16, 9), False),
        ((3, -3, 16, 7), -3),
        ((3, -1, 16, 13), str(2**64 - 1)),
        ((5, "NCHW", 16, 8), "NCHW"),
        ((16, 25), None),
        ((16, 20), []),
        ((16, 21, 17, [message(11, name, 16, 8) for name in "xy"]), ["x", "y"]),
        ((16, 20, 17, [message(10, 1, 16, 7), message(16, 20, 17, message(10, 1, 16, 9))]), [1, [True]]),
        ((16, 22, 17, message(1, "k", 17, message(10, 2, 16, 7))), {"k": 2}),
        ((12, tensor(dtype=10), 16, 19), "float16"),
        ((12, tensor(2, dtype=16, data=b"\x80\x3f\x00\xc0"), 16, 19), [1.0, -2.0]),
        ((12, tensor(256, data=WEIGHT), 16, 19), "float32[256]"),
        ((3, 5, 15, "scalar:value0", 16, 7), 5),
        ((10, 5, 15, "scalar:Tuple[value1,],", 16, 7), [5]),
        ((15, "scalar:Tuple[],"), []),
        ((10, [1, 2, 3], 15, "scalar:Tuple[Tuple[value1,value2,],value3,],", 16, 7), [[1, 2], 3]),
        ((12, tensor(dtype=6), 15, "type:value0", 16, 19), "int32"),
        ((15, "Monad:UMonad"), "U"),
    ],
)
def test_attribute_values_of_new_and_early_releases(tmp_path, fields, value):
    found = one_node(tmp_path, message(1, "a", *fields)).attributes["a"]
    assert found == value and type(found) is type(value)


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [
        (result(dtype=9), TensorType("bool", ())),
        (result(-2), TensorType("float32", None)),
        (message(1, "shape", 16, 23), TensorType(container="state")),
        (
            message(1, "shape", 16, 20, 17, [result(2), result(dtype=6)]),
            TensorType(container="tuple<float32[2], int32[]>"),
        ),
        (message(12, tensor(3), 15, "shape:shape0"), TensorType("float32", (3,))),
        (message(12, tensor(3), 15, "shape:Tuple[shape1,],"), TensorType(container="tuple<float32[3]>")),
    ],
)
def test_result_types(tmp_path, attribute, expected):
    found = one_node(tmp_path, attribute)
    assert (found.outputs[0].type, found.attributes) == (expected, {})


def test_an_operator_can_have_an_attribute_called_shape(tmp_path):
    found = one_node(tmp_path, result(2), message(1, "shape", 16, 20, 17, message(10, 2, 16, 7)))
    assert (found.outputs[0].type.shape, found.attributes) == ((2,), {"shape": [2]})


@pytest.mark.parametrize(("other_reader", "shown"), [("Cast", "float16"), ("Tile", "42")])
def test_a_cast_shows_its_type_by_name_unless_the_number_has_another_use(tmp_path, other_reader, shown):
    readers = [
        node(f"y{n}", op, ["x", "t"], [result(dtype=10)]) for n, op in enumerate(["Cast", other_reader])
    ]
    model = read(tmp_path, mindir(graph("net", [constant("t", 3, 42, 16, 7), *readers], ["x"])))
    assert only(model, "Constant").outputs[0].data.preview == shown


@pytest.mark.parametrize(
    ("op", "slot", "name"),
    [("Split", 1, "axis"), ("SplitTensor", 2, "axis"), ("Slice", 2, "size"), ("BatchNormExt", 7, "epsilon")],
)
def test_alike_operators_order_their_settings_differently(op, slot, name):
    assert formats.named("mindir").operators().meaning(op).slots[slot] == name


def test_a_loop_is_a_function_that_reenters_through_a_branch(tmp_path):
    model = read(tmp_path, LOOP)
    assert not model.findings
    assert [(node.graph, node.op, node.calls) for node in model.nodes if node.calls] == [
        (0, "Call", (Call("function", 1),)),
        (1, "Partial", (Call("then", 2, 1),)),
        (1, "Partial", (Call("else", 3, 1),)),
        (2, "Call", (Call("function", 1),)),
    ]
    (indirect,) = [node for node in model.nodes if node.op == "Call" and not node.calls]
    assert indirect.inputs == only(model, "Switch").outputs and indirect.path == ("cell-Loop",)
    assert feeders(model, only(model, "Add")) == ["x", "one"]
    assert sum(item["kind"] == "op" for item in items(opscope.load(saved(tmp_path, LOOP)).to_dict())) == 10


@pytest.mark.parametrize(
    ("choosing", "roles"),
    [
        ([node("pick", "Switch", ["i", "f", "g"])], ["then", "else"]),
        (
            [node("all", "MakeTuple", ["f", "g"]), node("pick", "SwitchLayer", ["i", "all"])],
            ["case 0", "case 1"],
        ),
    ],
)
def test_functions_without_a_partial_open_in_their_call(tmp_path, choosing, roles):
    functions = [graph(name, [node(f"{name}:y", "Neg", [f"{name}:x"])], [f"{name}:x"]) for name in "fg"]
    model = read(
        tmp_path, mindir(graph("net", [*choosing, node("y", "REF::pick", ["x"])], ["i", "x"]), functions)
    )
    assert [node.op for node in model.nodes if node.calls] == ["Call"] and not model.findings
    assert only(model, "Call").calls == (Call(roles[0], 1, 1), Call(roles[1], 2, 1))


@pytest.mark.parametrize(
    ("faulty", "op", "code"),
    [
        (node("y", "REF::gone"), "Call", "missing-function"),
        (node("y", "Partial", ["gone"]), "Partial", "missing-function"),
        (node("y", "REF::Conv2D:4"), "Conv2D", "unreadable-attribute"),
    ],
)
def test_a_missing_function_or_primitive_is_a_finding(tmp_path, faulty, op, code):
    model = read(tmp_path, mindir(graph("net", [faulty])))
    assert (model.nodes[0].op, codes(model), model.findings[0].node) == (op, [code], 0)


def test_onnx_that_mindspore_wrote_is_onnx(tmp_path):
    assert read(tmp_path, message(1, 7, 2, "MindSpore", 7, message(1, node("y", "Relu")))).format == "onnx"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CONVOLUTION[:400], "truncated"),
        (message(1, "1.1", 2, "MindSpore"), "holds no graph"),
        (b"\xd8\x5e\x3a\x7f" + bytes(range(64)), "encrypted"),
    ],
    ids=["truncated", "no graph", "encrypted"],
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    assert cause in refusal(tmp_path, content).cause


def test_functions_count_against_the_operator_limit(tmp_path):
    assert "max_operators" in refusal(tmp_path, LOOP, limits=Limits(max_operators=9)).cause


@pytest.mark.parametrize("sample", [CONVOLUTION, LOOP], ids=["convolution", "loop"])
def test_damaged_files_give_a_model_or_a_message(tmp_path, sample):
    assert_survives_mutation(sample, "net.mindir", tmp_path)
