import numpy as np
import pytest
from onnx import AttributeProto, TensorProto, helper, numpy_helper

from opscope.ir import TensorType
from opscope.operators.onnx.documentation import documentation
from opscope.operators.onnx.meanings import meaning
from tests.formats.onnx.samples import info, model, op, rich
from tests.support.reading import codes, document, names, node, operators, read, sources, walk


def calls(result, name):
    return [
        (call.role, result.graphs[call.graph].name, call.first_operand, call.first_result)
        for call in node(result, name).calls
    ]


def test_subgraphs_read_outer_values(tmp_path):
    result = read(tmp_path, rich())
    assert calls(result, "choose") == [
        ("then_branch", "positive", None, 0),
        ("else_branch", "negative", None, 0),
    ]
    assert calls(result, "repeat") == [("body", "step", 0, 1)]
    assert sources(result, node(result, "call")) == [("clip", 0)]
    assert sources(result, node(result, "grow")) == [("state", 0), ("bias", 0)]
    assert not result.findings


def test_an_inner_name_hides_an_outer_one(tmp_path):
    body = helper.make_graph([op("Neg", "x", "y", "inner")], "body", [info("x")], [info("y")])
    result = read(tmp_path, model([op("Scan", "x", "y", body=body)]))
    assert node(result, "inner").inputs == node(result, "x", "body").outputs


def test_functions_nest_and_are_read_once(tmp_path):
    result = read(tmp_path, rich())
    assert calls(result, "call") == [("function", "Twice", 0, 0)]
    assert calls(result, "first") == calls(result, "second") == [("function", "Once", 0, 0)]
    assert node(result, "leak").attributes == {"alpha": "@slope"}


def with_functions(nodes, *functions):
    proto = model(nodes)
    for name, body, overload in functions:
        proto.functions.append(helper.make_function("local", name, ["x"], ["y"], body, [], overload=overload))
    return proto


def test_an_overload_chooses_its_function(tmp_path):
    call = op("F", "x", "y", "call", domain="local", overload="b")
    proto = with_functions([call], ("F", [op("Neg", "x", "y")], "a"), ("F", [op("Abs", "x", "y")], "b"))
    assert calls(read(tmp_path, proto), "call") == [("function", "F:b", 0, 0)]


def test_a_function_that_calls_itself_opens(tmp_path):
    call = op("F", "x", "y", domain="local")
    assert len(operators(document(tmp_path, with_functions([call], ("F", [call], ""))))) == 2


def test_a_missing_function_and_a_missing_type_are_findings(tmp_path):
    nodes = [op("Absent", "x", "y", domain="local"), op("", "y", "z")]
    found = document(tmp_path, with_functions(nodes, ("F", [op("Neg", "x", "y")], "")))["findings"]
    assert {(item["code"], item["node"]) for item in found} == {
        ("missing-function", "o0"),
        ("missing-operator-type", "o1"),
    }


def test_an_empty_name_is_never_an_edge(tmp_path):
    nodes = [helper.make_node("LSTM", ["x"], ["", "h"], "a"), helper.make_node("Clip", ["h", ""], ["y"], "b")]
    result = read(tmp_path, model(nodes))
    assert sources(result, node(result, "b")) == [("a", 1), None]
    assert not result.findings


def test_unsorted_missing_and_twice_produced_tensors(tmp_path):
    nodes = [op("Add", "late lost", "y", "add"), op("Neg", "x", "late", "neg"), op("Abs", "x", "y")]
    result = read(tmp_path, model(nodes))
    assert sources(result, node(result, "add")) == [("neg", 0), None]
    assert sorted(codes(result)) == ["dangling-input", "duplicate-output"]


def test_empty_and_equal_names_get_distinct_ids(tmp_path):
    nodes = [op("Relu", "x", "a"), op("Neg", "a", "b"), op("Abs", "b", "c", "n"), op("Exp", "c", "d", "n")]
    found = {item["id"]: item["inputs"][0]["from"] for item in operators(document(tmp_path, model(nodes)))}
    assert found == {"o0": "i0", "o1": "o0", "o2": "o1", "o3": "o2"}


def test_a_chain_of_20000_operators_opens(tmp_path):
    nodes = [op("Relu", f"t{at}", f"t{at + 1}") for at in range(20_000)]
    assert len(operators(document(tmp_path, model(nodes, [info("t0")], ["t20000"])))) == 20_000


def test_80_residual_blocks_with_one_mask_are_a_repeat(tmp_path):
    nodes, weights = [], []
    for at in range(80):
        weights.append(numpy_helper.from_array(np.eye(8, dtype=np.float32), f"w{at}"))
        nodes += [
            op("MatMul", f"t{at} w{at}", f"a{at}"),
            op("Mul", f"a{at} mask", f"b{at}"),
            op("Relu", f"b{at}", f"c{at}"),
            op("Add", f"c{at} t{at}", f"t{at + 1}"),
        ]
    result = document(tmp_path, model(nodes, [info("t0"), info("mask")], ["t80"], weights))
    repeats = [item for item in walk(result["graphs"][0]["children"]) if item.get("origin") == "repeat"]
    assert [repeat["totals"]["ops"] for repeat in repeats] == [320]
    masks = [item["inputs"][1] for item in operators(result) if item["op"] == "Mul"]
    assert {(mask["from"], mask["port"]) for mask in masks} == {("i1", 0)}


def test_a_skip_edge_crosses_scopes(tmp_path):
    nodes = [op("Relu", "x", "a", "a/n"), op("Relu", "a", "b", "b/n"), op("Add", "a b", "c", "c/add")]
    [add] = [item for item in operators(document(tmp_path, model(nodes))) if item["op"] == "Add"]
    assert (add["path"], [operand["from"] for operand in add["inputs"]]) == (["c"], ["o0", "o1"])


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (0.1, 0.1),
        (float("-inf"), "-Infinity"),
        (2**63 - 1, "9223372036854775807"),
        ([0.1, 1e-5], [0.1, 1e-5]),
        ("<b>é</b>", "<b>é</b>"),
        (["a", "b"], ["a", "b"]),
        (numpy_helper.from_array(np.array([[1, 2], [3, 4]])), [[1, 2], [3, 4]]),
        (numpy_helper.from_array(np.zeros((30, 30), np.float32)), "float32[30,30]"),
        (helper.make_tensor_type_proto(TensorProto.BOOL, ["n"]), "bool[n]"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_unknown_attribute_shows_beside_a_known_one(tmp_path, given, shown):
    [cast] = operators(document(tmp_path, model([op("Cast", "x", "y", to=1, extra=given)])))
    assert cast["attributes"] == {"to": 1, "extra": shown}


def test_an_attribute_without_a_value_is_a_finding(tmp_path):
    relu = op("Relu", "x", "y", "n")
    relu.attribute.append(AttributeProto(name="odd"))
    result = read(tmp_path, model([relu]))
    assert (node(result, "n").attributes, codes(result)) == ({"odd": None}, ["unreadable-attribute"])


FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, ["n", None, -1, 0])


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        (FLOATS, TensorType("float32", ("n", None, None, 0))),
        (helper.make_tensor_type_proto(TensorProto.INT4, []), TensorType("int4", ())),
        (helper.make_tensor_type_proto(TensorProto.FLOAT8E5M2, None), TensorType("float8_e5m2")),
        (helper.make_tensor_type_proto(99, [2]), TensorType(None, (2,))),
        (
            helper.make_sparse_tensor_type_proto(TensorProto.INT8, [9]),
            TensorType(container="sparse<int8[9]>"),
        ),
        (
            helper.make_optional_type_proto(helper.make_sequence_type_proto(FLOATS)),
            TensorType(container="optional<sequence<float32[n,?,?,0]>>"),
        ),
        (
            helper.make_map_type_proto(TensorProto.STRING, FLOATS),
            TensorType(container="map<string,float32[n,?,?,0]>"),
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_types(tmp_path, declared, expected):
    result = read(tmp_path, model(inputs=[helper.make_value_info("x", declared)]))
    assert node(result, "x").outputs[0].type == expected


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("/layer1/layer1.0/conv1/Conv", ("layer1", "layer1.0", "conv1")),
        ("/ln1/Mul/LayerNormFusion/", ("ln1",)),
        ("net/dense/MatMul;net/other/BiasAdd", ("net", "dense")),
        ("Conv_3", ()),
    ],
)
def test_scopes_come_from_names(tmp_path, name, path):
    assert node(read(tmp_path, model([op("Relu", "x", "y", name)])), name).path == path


@pytest.mark.parametrize(
    "entries",
    [
        {
            "pkg.torch.onnx.name_scopes": "['', 'blocks', 'blocks.0', 'blocks.0.mlp', 'relu']",
            "pkg.torch.onnx.class_hierarchy": "['m.Net', 'nn.Sequential', 'm.Block', 'm.Mlp', 'aten.relu']",
        },
        {"namespace": ": m.Net/blocks: nn.Sequential/blocks.0: m.Block/blocks.0.mlp: m.Mlp/relu: aten.relu"},
    ],
)
def test_scopes_come_from_dynamo_metadata(tmp_path, entries):
    relu = op("Relu", "x", "y", "node_relu")
    helper.set_metadata_props(relu, entries)
    result = read(tmp_path, model([relu]))
    path = node(result, "node_relu").path
    assert (path, result.scope_types[path]) == (("blocks", "blocks.0", "mlp"), "Mlp")


def test_the_authors_source_paths_are_not_kept(tmp_path):
    relu = op("Relu", "x", "y", "n", doc_string="/home/me/net.py(12): forward")
    helper.set_metadata_props(relu, {"pkg.torch.onnx.stack_trace": "forward", "note": "kept"})
    assert node(read(tmp_path, model([relu])), "n").metadata == {"note": "kept"}


def test_training_graphs_read_the_main_graph(tmp_path):
    proto = model([op("Relu", "x", "y", "relu")])
    proto.training_info.add().algorithm.node.append(op("Neg", "y", "loss", "loss"))
    result = read(tmp_path, proto)
    assert (names(result, "op"), sources(result, node(result, "loss"))) == (["relu"], [("relu", 0)])


def test_operators_have_meanings_and_documentation():
    assert meaning("Conv").weight_slots == {1, 2}
    assert meaning("Unheard").role == "compute"
    assert documentation("Relu", version=13)["title"] == "Relu (ai.onnx 13)"
    assert documentation("Unheard") is None
