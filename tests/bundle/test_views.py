import sqlite3

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from opscope import bundle, loading, structure
from opscope.bundle import BadQuery, UnknownId
from opscope.bundle.query import scope_views, trace
from opscope.ir import Call
from tests.bundle.invariants import check_borders, check_every_question, open_all
from tests.bundle.models import Sketch


def arrows(projection, id):
    """`source>target` by name, with nothing for the outside and `~` across hidden operators."""
    (view,) = projection.scopes([id])
    names = dict(enumerate(box["name"] for box in view["boxes"]))
    return {
        names.get(edge["source"], "") + ("~" if edge.get("joined") else ">") + names.get(target, "")
        for edge in view["edges"]
        for target in edge["targets"] + [None] * edge["leaves"]
    }


@pytest.fixture
def noisy():
    s = Sketch()
    s.input("x")
    s.op("q", "QuantizeLinear", "x")
    s.op("dq", "DequantizeLinear", "q")
    s.op("copy", "Identity", "dq", dtype="float32", shape=(2, 3))
    s.op("relu", "Relu", "copy")
    s.op("size", "Shape", "relu")
    s.op("fill", "ConstantOfShape", "size")
    s.output("y", "fill")
    return s.model


@pytest.mark.parametrize(
    ("hide", "expected"),
    [
        ("", "x>q q>dq dq>copy copy>relu relu>size size>fill fill>y"),
        ("plumbing", "x>q q>dq dq~relu relu>size size>fill fill>y"),
        ("plumbing quantize shape", "x~relu relu~fill fill>y"),
    ],
)
def test_edges_are_joined_across_what_is_hidden(opened, noisy, hide, expected):
    assert arrows(opened(noisy).projection("declared", hide.split()), "g0") == set(expected.split())


def test_hidden_operators_are_counted_and_name_their_switch(opened, noisy):
    projection = opened(noisy).projection("declared", ["quantize"])
    assert dict(projection.overview()["noise"]) == {"plumbing": 1, "shape": 1, "quantize": 2, "training": 0}
    assert projection.details("g0")["box"]["hidden"] == 2
    assert [projection.details(id)["hidden_by"] for id in ("o0", "o2")] == ["quantize", None]


def test_a_joined_edge_takes_the_shape_that_only_the_hidden_copy_declares(opened, noisy):
    (view,) = opened(noisy).projection("declared", ["plumbing"]).scopes(["g0"])
    assert [edge["tensor"]["shape"] for edge in view["edges"] if edge.get("joined")] == [[2, 3]]


def test_a_trace_from_a_hidden_operator_starts_at_the_nearest_boxes(opened, noisy):
    marks = opened(noisy).projection("declared", ["quantize"]).mark_trace("o1", "up", None, ["g0"])
    assert marks == {"total": 1, "counts": [("i0", 1)]}


def test_a_ring_of_plumbing_keeps_a_box(opened):
    s = Sketch()
    first = s.op("a", "Identity")
    s.op("b", "Identity", "a")
    s.op("relu", "Relu", "b")
    s.model.nodes[first].inputs = [s.values["b"]]
    assert arrows(opened(s.model).projection("declared", ["plumbing"]), "g0") == {"b~b", "b~relu"}


def test_a_chain_of_20000_is_hidden_and_traced_without_recursion(opened):
    s = Sketch()
    s.input("0")
    for number in range(20_000):
        s.op(str(number + 1), "Identity", str(number))
    s.op("relu", "Relu", "20000")
    chain = opened(s.model)
    assert arrows(chain.projection("declared", ["plumbing"]), "g0") == {"0~relu"}
    assert chain.projection("full", []).mark_trace("i0", "between", "o20000", ["g0"])["total"] == 20_002


@pytest.fixture
def branching():
    s = Sketch()
    s.input("x")
    s.input("flag")
    s.op("if", "If", "flag", calls=(Call("then", 1, None), Call("else", 2, None)))
    s.output("y", "if")
    s.graph("first")
    s.op("copy", "Identity", "x", dtype="float32", shape=(2,))
    s.op("neg", "Neg", "copy")
    s.output("a", "neg")
    s.graph("second")
    s.op("noise", "RandomNormal")
    s.output("b", "noise")
    return s.model


def test_a_captured_value_reaches_its_reader_through_the_caller(opened, branching):
    projection = opened(branching).projection("declared", ["plumbing"])
    assert arrows(projection, "g0") == {"x>if", "flag>if", "if>y"}
    assert arrows(projection, "o0") == {">then", "then>", "else>"}
    assert arrows(projection, "o0/g1") == {"~neg", "neg>a", "a>"}
    check_borders(*open_all(projection, "g0"))
    slots = [(each["slot"], each["tensor"]["name"]) for each in projection.details("o0")["inputs"]]
    assert slots[1:] == [("captured", "x")]


def test_a_trace_leaves_a_branch_by_its_real_wiring(opened, branching):
    projection = opened(branching).projection("declared", [])
    up = dict(projection.mark_trace("o0/g1.o1", "up", None, ["g0", "o0"])["counts"])
    assert up == {"i0": 1, "o0": 2, "o0/g1": 2}
    assert dict(projection.mark_trace("o0/g1.o1", "down", None, ["g0"])["counts"]) == {"o0": 2, "r0": 1}


@pytest.fixture
def recursive():
    s = Sketch()
    s.input("x")
    s.op("once", "F", "x", calls=(Call("body", 1),))
    s.op("twice", "F", "once", calls=(Call("body", 1),))
    s.output("y", "twice")
    s.graph("f")
    s.input("arg")
    s.op("again", "If", "arg", calls=(Call("then", 1), Call("else", 2)))
    s.output("result", "again")
    s.graph("base")
    s.input("last")
    s.output("done", "last")
    return s.model


def test_a_function_opens_once_per_call_and_stops_at_re_entry(opened, recursive):
    projection = opened(recursive).projection("declared", [])
    assert arrows(projection, "o1") == {">arg", "arg>again", "again>result", "result>"}
    views, _ = open_all(projection, "g0")
    assert set(views) == {"g0", "o0", "o1", "o0/g1.o0", "o1/g1.o0", "o0/g1.o0/g2", "o1/g1.o0/g2"}
    assert [box["openable"] for box in views["o0/g1.o0"]["boxes"]] == [False, True]
    with pytest.raises(UnknownId, match="nothing inside"):
        projection.scopes(["o0/g1.o0/g1"])
    check_every_question(projection, list)


def test_a_trace_through_too_many_open_calls_is_refused(opened, recursive, monkeypatch):
    projection = opened(recursive).projection("declared", [])
    monkeypatch.setattr(trace, "_MAX_CELLS", len(recursive.nodes))
    assert projection.mark_trace("i0", "down", None, ["g0", "o0"])["total"] == 4
    with pytest.raises(BadQuery, match="Too many calls"):
        projection.mark_trace("i0", "down", None, ["g0", "o0", "o1"])


def test_a_call_that_reads_its_own_result_is_a_loop_inside(opened, recursive):
    recursive.nodes[1].inputs = recursive.nodes[1].outputs
    assert "result>arg" in arrows(opened(recursive).projection("declared", []), "o0")


@pytest.mark.parametrize(
    "id",
    ["", "/", "o9", "o00", "g9", "g0.o0", "s1.o0", "o0/", "o0/o0", "o0/g2", "c1/o0", "o0/c1/g1.o0", "\ud800"],
    ids=ascii,
)
def test_an_id_that_names_nothing_is_refused(opened, recursive, id):
    projection = opened(recursive).projection("declared")
    for ask in (projection.details, projection.tensor, lambda id: projection.tensor(f"{id}:0")):
        with pytest.raises(UnknownId):
            ask(id)


def test_requests_that_cannot_be_answered_say_why(opened, noisy, monkeypatch):
    model = opened(noisy)
    monkeypatch.setattr(scope_views, "MAX_DEEP_BOXES", 3)
    for ask, cause in (
        (lambda: model.projection(hide=["all"]), "no switch 'all'"),
        (lambda: model.projection("header"), "no tree 'header'"),
        (lambda: model.projection().scopes(["g0"], deep=True), "more than 3 boxes"),
        (lambda: model.projection().mark_trace("o0", "between", None, []), "needs the second"),
    ):
        with pytest.raises(BadQuery, match=cause):
            ask()


def test_details_link_both_ends_and_a_weight_is_a_row(opened):
    s = Sketch()
    s.input("x")
    s.weight("w", 4, 3, 1, 1)
    conv = s.op("a/conv", "Conv", "x w missing", attributes={"__proto__": [1]})
    s.op("sum", "Add", "a/conv a/conv", controls=(conv,))
    projection = opened(s.model).projection("declared")
    details = projection.details("o0")
    assert details["box"]["rows"] == [{"id": "w0", "slot": "W", "shape": [4, 3, 1, 1]}]
    assert (details["path"], details["attributes"]) == (["a"], [("__proto__", [1])])
    ends = [(o["slot"], [end["id"] for end in o["ends"]]) for o in details["inputs"] + details["outputs"]]
    assert ends == [("X", ["i0"]), ("W", ["w0"]), ("B", []), ("0", ["o1"]), ("", ["o1"])]
    assert details["outputs"][1]["control"]
    assert projection.details("w0")["drawn_as"] == "o0"
    assert projection.details("s1.o0")["op_counts"] == [("Conv", 1)]
    tensor = projection.tensor("o0:0")
    assert (tensor["producer"]["id"], [each["id"] for each in tensor["consumers"]]) == ("o0", ["o1"])
    assert projection.tensor("o0:in2")["producer"] is None


def test_long_lists_are_cut_and_counted(opened):
    s = Sketch()
    s.input("x")
    for number in range(1005):
        s.op(f"n{number}", "Relu", "x")
    s.op("all", "Sum", " ".join(f"n{number}" for number in range(1005)))
    projection = opened(s.model).projection()
    assert projection.tensor("i0:0")["more_consumers"] == 5
    assert projection.details("i0")["outputs"][0]["more_ends"] == 955
    assert projection.details("o1005")["more_operands"] == 805


def test_an_empty_model_answers_every_question(opened):
    projection = opened(Sketch().model).projection()
    check_every_question(projection, list)
    assert projection.details("g0")["box"]["ops"] == 0
    assert projection.search(".*", regex=True)["total"] == 0


def test_a_failed_write_leaves_nothing_behind(tmp_path, noisy, monkeypatch):
    def full_disk(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr("opscope.bundle.storage.store.Store.put_columns", full_disk)
    with pytest.raises(sqlite3.OperationalError):
        bundle.write(noisy, structure.build(noisy), tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_bundle_opens_in_a_folder_named_like_a_url(tmp_path, opened, noisy):
    opened.folder = tmp_path / "a b#c%20é"
    opened.folder.mkdir()
    assert opened(noisy).projection().overview()["ops"] == 6


def test_only_onnx_operators_have_documentation(opened, noisy):
    noisy.format = "tensorflow"
    with pytest.raises(UnknownId, match="no documentation"):
        opened(noisy).documentation("o3")
    noisy.format, noisy.opsets = "onnx", {"": 17}
    assert "Relu" in opened(noisy).documentation("o3")["title"]


@pytest.mark.parametrize(
    ("constant", "shown"),
    [(np.float32("-inf"), "-Infinity"), (np.float16("nan"), "NaN"), (np.full(8, np.inf, np.float32), None)],
)
def test_a_constant_that_is_not_finite_opens(opened, tmp_path, constant, shown):
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [8]) for name in "xy")
    mask = numpy_helper.from_array(np.asarray(constant), "mask")
    graph = helper.make_graph([helper.make_node("Add", ["x", "mask"], ["y"])], "main", [x], [y], [mask])
    onnx.save(helper.make_model(graph), tmp_path / "mask.onnx")
    stored = opened(loading.read(tmp_path / "mask.onnx"))
    check_every_question(stored.projection("full", frozenset()), list)
    model, _ = stored.model_and_structure()
    assert [node.outputs[0].data.preview for node in model.nodes if node.kind == "weight"] == [shown]
