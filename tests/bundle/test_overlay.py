"""What analysis adds to the page's answers."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, parser

from opscope import bundle, loading, structure

NET = """
<ir_version: 10, opset_import: ["" : 20, "local" : 1]>
net (float[batch, 8] x, float[batch, 3, 8] wide) => (float[] y, float[] z, float[] bad) {
    ["/a/MatMul"] h = MatMul (x, w)
    ["/a/Relu"] r = Relu (h)
    ["/b/narrow"] y = local.dense (r, w)
    ["/b/wide"] z = local.dense (wide, w)
    ["/c/Tanh"] t = Tanh (r)
    ["/c/Add"] bad = Add (t, five)
}
<domain: "local", opset_import: ["" : 20]>
dense (a, k) => (out) {
    ["product"] p = MatMul (a, k)
    ["squash"] out = Tanh (p)
}
"""


@pytest.fixture
def views(tmp_path):
    proto = parser.parse_model(NET)
    for name, shape in (("w", (8, 8)), ("five", (9, 5))):
        proto.graph.initializer.append(numpy_helper.from_array(np.ones(shape, np.float32), name))
    for output in proto.graph.output:
        output.type.CopyFrom(helper.make_tensor_type_proto(TensorProto.FLOAT, None))
    (tmp_path / "net.onnx").write_bytes(proto.SerializeToString())
    model = loading.read(tmp_path / "net.onnx")
    bundle.write(model, structure.build(model), tmp_path / "bundle")
    opened = bundle.Bundle(tmp_path / "bundle")

    def analysed(**dims):
        path = tmp_path / f"overlay{dims}"
        opened.analyse(dims, path)
        plain = opened.projection("declared")
        return plain, plain.analysed(opened.overlay(path)), opened.overlay(path).summary

    yield analysed
    opened.close()


def named(projection, name):
    return projection.details(projection.first_named(name))


def scope(projection, name):
    return next(box for box in projection.overview()["scopes"][0]["boxes"] if box["name"] == name)


def test_analysis_changes_no_box_or_edge(views):
    def outline(projection):
        overview = projection.overview()
        return overview["open"], [
            (
                [box["id"] for box in view["boxes"]],
                [(e["tensor"]["key"], e["targets"]) for e in view["edges"]],
            )
            for view in overview["scopes"]
        ]

    plain, analysed, _ = views()
    assert outline(plain) == outline(analysed)
    assert named(plain, "/a/Relu")["outputs"][0]["tensor"]["shape"] is None
    result = named(analysed, "/a/Relu")["outputs"][0]["tensor"]
    assert (result["dtype"], result["shape"], result["inferred"]) == ("float32", ["batch", 8], True)
    assert "costs" not in named(plain, "/a/Relu")["box"]


def test_costs_follow_the_symbols_and_sum_to_the_total(views):
    _, symbolic, _ = views()
    assert scope(symbolic, "a")["costs"]["macs_formula"] == "64*batch"
    _, bound, summary = views(batch=2)
    macs = {name: scope(bound, name)["costs"]["macs"] for name in "abc"}
    assert macs == {"a": 128, "b": 128 + 384, "c": 0}
    assert summary["totals"]["macs"] == 640
    assert summary["symbols"] == ["batch"]
    assert scope(bound, "a")["dtype"] == "float32"


def test_each_call_of_a_function_has_its_own_shapes_and_costs(views):
    _, analysed, _ = views(batch=2)
    seen = {}
    for name in ("/b/narrow", "/b/wide"):
        (inside,) = analysed.scopes([analysed.first_named(name)])
        product = analysed.details(next(box["id"] for box in inside["boxes"] if box["name"] == "product"))
        whole = analysed.details(named(analysed, name)["calls"][0]["id"])["box"]["costs"]["macs"]
        seen[name] = product["outputs"][0]["tensor"]["shape"], product["box"]["costs"]["macs"], whole
    assert seen == {"/b/narrow": ([2, 8], 128, 128), "/b/wide": ([2, 3, 8], 384, 384)}


def test_a_finding_counts_on_its_node_and_the_scopes_above(views):
    _, analysed, summary = views()
    assert summary["errors"] == 1
    assert [scope(analysed, name).get("errors") for name in "abc"] == [None, None, 1]
    (finding,) = named(analysed, "/c/Add")["findings"]
    assert analysed.details(scope(analysed, "c")["id"])["findings"] == [finding]
    assert named(analysed, "/c/Tanh")["findings"] == []


def test_search_sees_inferred_types(views):
    plain, analysed, _ = views(batch=2)
    found = {hit["link"]["name"] for hit in analysed.search("shape:2x3x8 op:dense")["hits"]}
    assert found == {"/b/wide"}
    assert plain.search("shape:2x3x8")["total"] == 0


def test_an_operand_names_the_node_that_stores_its_values(views):
    plain, _, _ = views()
    data, weight = named(plain, "/a/MatMul")["inputs"]
    assert "stored" not in data
    assert weight["stored"] == plain.first_named("w")
    assert named(plain, "w")["outputs"][0]["stored"] == weight["stored"]


def test_a_small_quantized_operand_offers_its_values(tmp_path):
    net = """<ir_version: 10, opset_import: ["" : 20]>
    net (float[2] x) => (float[2] y) <int8[2] q = {3, 4}, float s = {0.5}> {
        ["real"] b = DequantizeLinear (q, s)
        ["add"] y = Add (x, b)
    }"""
    (tmp_path / "net.onnx").write_bytes(parser.parse_model(net).SerializeToString())
    model = loading.read(tmp_path / "net.onnx")
    bundle.write(model, structure.build(model), tmp_path / "bundle")
    opened = bundle.Bundle(tmp_path / "bundle")
    view = opened.projection("declared")
    assert named(view, "add")["inputs"][1]["stored"] == view.first_named("q")
    assert "stored" not in named(view, "real")["inputs"][1]
    opened.close()
