import json
import struct

import pytest

from opscope.ir import Limits, TensorType, Weight
from tests.formats.graph_checks import codes, feeders, of_kind, only, outline, read, refusal
from tests.formats.mindspore_samples import WEIGHT, anf_graph, anf_node, anf_type, message, summary
from tests.support.mutation import assert_survives_mutation

DENSE = "Default/fc-Dense"
GRAPH = anf_graph(
    [
        anf_node("2", "Mul", ["1", "cst1"], type=anf_type(-1, 3), controls=["1"]),
        anf_node(
            "1", "MatMul", ["x", "fc.weight"], DENSE, anf_type(-1, 3), transpose_b=message(1, 1, 2, True)
        ),
    ],
    {"x": anf_type(-1, 4), "fc.weight": anf_type(3, 4)},
    ["2"],
    {"cst1": message(1, 11, 5, 0.1)},
)


def json_type(*dims, tag="DT_TENSOR"):
    shape = {"dim": [{"size": str(size)} for size in dims]}
    return {"dataType": tag, "tensorType": {"elemType": "DT_FLOAT32", "shape": shape}}


DOCUMENT = {
    "node": [
        {
            "input": [
                {"name": "1"},
                {"name": "cst1", "type": "DATA_EDGE"},
                {"name": "1", "type": "CONTROL_EDGE"},
            ],
            "name": "2",
            "opType": "Mul",
            "scope": "Default",
            "outputType": json_type(-1, 3),
        },
        {
            "input": [{"name": "x"}, {"name": "fc.weight"}],
            "name": "1",
            "opType": "MatMul",
            "scope": DENSE,
            "attribute": [{"name": "transpose_b", "value": {"dtype": "DT_BOOL", "boolVal": True}}],
            "outputType": json_type(-1, 3),
        },
    ],
    "name": "net",
    "parameters": [{"name": "x", "type": json_type(-1, 4)}, {"name": "fc.weight", "type": json_type(3, 4)}],
    "outputs": [{"name": "2"}],
    "constVals": [{"key": "cst1", "value": {"dtype": "DT_FLOAT32", "floatVal": 0.1}}],
}
TEXT = json.dumps(DOCUMENT, indent=2)
TWINS = {
    "model": message(1, 1, 4, GRAPH),
    "summary": summary(message(2, 1, 5, b""), message(4, GRAPH)),
    "summary still being written": summary(message(4, GRAPH), message(2, 1, 5, b""))[:-3],
    "json": TEXT,
    "json on one line": json.dumps(DOCUMENT),
    "json with sorted keys": json.dumps(DOCUMENT, sort_keys=True),
    "json of a model": json.dumps({"irVersion": "1", "graph": DOCUMENT}),
    "json in snake case": TEXT.replace("opType", "op_type").replace("outputType", "output_type"),
    "json from windows": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "json with a comment and a last comma": "// net\n" + TEXT[:-2] + ",\n}",
    "json in a fence": f"My graph:\n```json\n{TEXT}\n```\n",
}


def test_a_graph_with_nodes_out_of_order(tmp_path):
    model = read(tmp_path, GRAPH)
    product, scaled = only(model, "MatMul"), only(model, "Mul")
    assert model.format == "mindspore" and not model.findings
    assert [node.kind for node in model.nodes] == ["input", "weight", "weight", "op", "op", "output"]
    assert model.nodes[-1].name == "output"
    assert (product.attributes, product.path) == ({"transpose_b": True}, ("Default", "fc-Dense"))
    assert product.outputs[0].type == TensorType("float32", (None, 3))
    assert feeders(model, scaled) == ["1", "cst1"] and scaled.inputs[1].data.preview == "0.1"
    assert [model.nodes[index] for index in scaled.controls] == [product]


@pytest.mark.parametrize("form", TWINS)
def test_twins_give_the_same_graph(tmp_path, form):
    assert outline(read(tmp_path, TWINS[form])) == outline(read(tmp_path, GRAPH))


@pytest.mark.parametrize(
    ("fields", "value"),
    [
        ((1, 11, 5, 0.1), 0.1),
        ((1, 5, 3, 0), 0),
        ((1, 12, 7, "mistagged"), "mistagged"),
        ((1, 28, 15, ["a", "b"]), ["a", "b"]),
        ((1, 31, 18, [message(3, 1), message(1, 31)]), [1, []]),
        ((1, 33, 19, message(1, "k", 2, message(2, False))), {"k": False}),
        ((1, 39, 20, message(1, 10)), "float16"),
        ((1, 34), None),
    ],
)
def test_attribute_values(tmp_path, fields, value):
    model = read(tmp_path, anf_graph([anf_node("1", "Cast", a=message(*fields))]))
    assert model.nodes[0].attributes == {"a": value}


@pytest.mark.parametrize(("dims", "dtype", "data"), [(1, 2, 8), (4, 5, 3)], ids=["summary", "debugger"])
def test_tensor_constants_in_both_numberings(tmp_path, dims, dtype, data):
    constants = {
        name: message(1, 14, 8, message(dims, len(raw) // 4, dtype, 11, data, raw))
        for name, raw in [("small", struct.pack("<2f", 1, 0.5)), ("large", WEIGHT)]
    }
    content = anf_graph([anf_node("1", "Add", constants)], constants=constants)
    small, large = only(read(tmp_path, content), "Add").inputs
    assert (small.type, small.data.preview) == (TensorType("float32", (2,)), "[1.0, 0.5]")
    assert large.data == Weight(None, content.index(WEIGHT), len(WEIGHT))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (anf_type(-2), TensorType("float32", None)),
        (anf_type(2, dtype=43), TensorType("complex64", (2,))),
        (anf_type(10**12, dtype=99), TensorType(None, (10**12,))),
        (
            message(1, 31, 3, message(1, [anf_type(2), anf_type()])),
            TensorType(container="tuple<float32[2], float32>"),
        ),
        (message(1, 49), TensorType()),
    ],
)
def test_result_types(tmp_path, written, expected):
    assert read(tmp_path, anf_graph([anf_node("1", "Op", type=written)])).nodes[0].outputs[0].type == expected


def test_loaded_parameters_are_weights_and_the_others_inputs(tmp_path):
    nodes = [anf_node("1", "Load", ["w"]), anf_node("2", "Mul", ["1", "x"]), anf_node("3", "Add", ["2", "y"])]
    model = read(tmp_path, anf_graph(nodes, dict.fromkeys(["x", "y", "w"], anf_type(2)), ["3"]))
    assert [node.name for node in of_kind(model, "input")] == ["x", "y"]


def test_json_whose_nodes_come_after_many_constants(tmp_path):
    constants = [{"key": f"cst{n}", "value": {"intVal": n}} for n in range(2000)]
    model = read(tmp_path, json.dumps(DOCUMENT | {"constVals": constants}, sort_keys=True))
    assert only(model, "Mul").inputs[1].data.preview == "1"


def test_shifted_tags_are_reported_once(tmp_path):
    model = read(tmp_path, TEXT.replace("DT_TENSOR", "DT_STRING"))
    assert codes(model) == ["inconsistent-type-tags"]
    assert only(model, "MatMul").outputs[0].type.shape == (None, 3)


def test_one_unreadable_attribute_loses_nothing_else(tmp_path):
    model = read(
        tmp_path, TEXT.replace('"attribute": [', '"attribute": [{"name": "odd", "value": {"intVal": "x"}},')
    )
    assert outline(model) == outline(read(tmp_path, TEXT))
    assert codes(model) == ["unreadable-attribute"] and "odd" in model.findings[0].message


def test_the_empty_node_written_for_control_flow_opens(tmp_path):
    model = read(tmp_path, summary(message(4, anf_graph([b""], outputs=["1"]))))
    assert codes(model) == ["missing-operator-type", "dangling-input"]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (summary(message(2, 1)), None, "collect_graph=True"),
        (summary(message(4, GRAPH))[:-20], None, "truncated"),
        (GRAPH[:-3], None, "truncated"),
        ("\n".join(TEXT.split("\n")[:30]), 30, "truncated"),
        (TEXT.replace('"name": "1"', '"name" "1"', 1), 6, "not valid JSON"),
    ],
    ids=["no graph", "cut summary", "cut graph", "cut json", "typo"],
)
def test_refusals_name_the_cause(tmp_path, content, line, cause):
    error = refusal(tmp_path, content)
    assert error.line == line and cause in error.cause


@pytest.mark.parametrize("content", [GRAPH, TEXT], ids=["binary", "json"])
@pytest.mark.parametrize("limit", ["max_operators", "max_nesting"])
def test_limits(tmp_path, content, limit):
    assert limit in refusal(tmp_path, content, limits=Limits(**{limit: 1})).cause


@pytest.mark.parametrize(
    "content", [TWINS["model"], TWINS["summary"], TEXT.encode()], ids=["model", "summary", "json"]
)
def test_damaged_files_give_a_model_or_a_message(tmp_path, content):
    assert_survives_mutation(content, "graph", tmp_path, rounds=120)
