"""Comparing on a server."""

import numpy as np
import onnx
import pytest
from onnx import helper

from tests.diff import nets
from tests.diff.nets import convnet
from tests.support.server import client_of, running_server
from tests.support.uploads import detail, stored

CORPUS_PAIRS = [
    ("keras/resnet18.keras", "tflite/keras3_resnet18_float.tflite"),
    ("onnx/node_if.onnx", "onnx/node_loop11.onnx"),
    ("tensorflow/v1_nested_while.pbtxt", "tensorflow/tf2_while_cond.pb"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    onnx.save(convnet(), folder / "live.onnx")
    return folder


@pytest.fixture(scope="module")
def client(tmp_path_factory, folder):
    with (
        running_server(tmp_path_factory.mktemp("data"), folder, "--workers", "1") as url,
        client_of(url) as client,
    ):
        yield client


def store(client, name, model):
    data = model if isinstance(model, bytes) else model.SerializeToString()
    return stored(client, (name, data)).rpartition("/")[2]


@pytest.fixture(scope="module")
def ids(client):
    return store(client, "a.onnx", convnet()), store(client, "b.onnx", nets.edited())


def page(client, ids, route, **query):
    response = client.get(f"/api/page/models/{'~'.join(ids)}/{route}", params=query)
    assert response.status_code == 200, response.text
    return response.json()


def every_scope(client, ids, **query):
    root = page(client, ids, "overview", **query)["scopes"][0]["id"]
    body = {"ids": [root], "deep": True}
    response = client.post(f"/api/page/models/{'~'.join(ids)}/scopes", params=query, json=body)
    assert response.status_code == 200, response.text
    return response.json()


def test_the_route_gives_what_python_gives(client, ids, tmp_path):
    document = client.get("/api/v1/models/{}/diff/{}".format(*ids)).json()
    assert document == nets.diff_of(*nets.saved(tmp_path, convnet(), nets.edited()))
    assert document["values"][0]["largest_difference"] == pytest.approx(0.5)


def test_versions_of_one_model_are_told_apart(client, ids):
    first, second, third = (store(client, "v.onnx", convnet(blocks)) for blocks in (1, 2, 3))
    assert page(client, (first, third), "comparison")["names"] == ["v.onnx v1", "v.onnx v3"]
    assert page(client, (ids[0], second), "comparison")["names"] == ["a.onnx", "v.onnx v2"]
    assert "<title>v.onnx v2 → v.onnx v3" in client.get(f"/compare/{second}/{third}").text


def test_the_route_takes_sizes(client):
    a, b = (store(client, "n.onnx", convnet(blocks, batch="n")) for blocks in (1, 2))
    document = client.get(f"/api/v1/models/{a}/diff/{b}", params={"dim": "n=3"}).json()
    assert document["b"]["totals"]["macs"] - document["a"]["totals"]["macs"] == 3 * 2 * 8 * 8 * 9 * 16 * 16


def test_the_page_takes_sizes(client):
    pair = [store(client, "n.onnx", convnet(blocks, batch="n")) for blocks in (1, 2)]
    block = 2 * 8 * 8 * 9 * 16 * 16
    unsized = page(client, pair, "costs/comparison")
    assert (unsized["symbols"], unsized["after"]["macs"]) == (["n"], None)
    whole = page(client, pair, "costs/comparison", dim="n=3")
    assert whole["after"]["macs"] - whole["before"]["macs"] == 3 * block
    boxes = [box for scope in every_scope(client, pair, tree="declared") for box in scope["boxes"]]
    for name, before in (("block.0", 3 * block), ("block.1", 0)):
        scope = next(box["id"] for box in boxes if box["name"] == name)
        part = page(client, pair, "costs/comparison", dim="n=3", tree="declared", scope=scope)
        assert (part["before"]["macs"], part["after"]["macs"]) == (before, 3 * block)


def test_weights_that_were_left_behind_are_not_the_same(client, tmp_path):
    onnx.save(convnet(), tmp_path / "m.onnx", save_as_external_data=True, location="weights.bin")
    pair = [store(client, "bare.onnx", (tmp_path / "m.onnx").read_bytes()) for _ in "ab"]
    summary = page(client, pair, "comparison")
    assert (summary["verdict"], summary["uncompared"][0]["aspect"]) == ("unknown", "values")
    route = "/api/v1/models/{}/diff/{}".format(*pair)
    assert client.get(route).json()["verdict"] == "unknown"
    assert client.get(route, params={"structure_only": True}).json()["verdict"] == "same"


def test_a_replacement_has_its_before_and_after(client):
    pair = [store(client, "q.onnx", nets.attention(quantized)) for quantized in (False, True)]
    summary = page(client, pair, "comparison")
    assert (summary["replaced"], summary["nodes"]["removed"]) == (5, 5)
    assert sum(len(group["places"]) for group in summary["groups"] if group["change"] != "renamed") == (
        summary["replaced"] + sum(summary["edits"].values())
    )
    for name in ("k", "k_quant"):
        edit = page(client, pair, "details", name=name)["differences"][0]
        assert [[link["name"] for link in side] for side in edit["nodes"]] == [["k"], ["k_quant"]]


def test_an_operator_whose_operand_was_added_holds_a_change_and_is_none(client):
    def multiplying(quantized):
        nodes = [helper.make_node("DequantizeLinear", ["q", "s"], ["w"], "dq")] * quantized
        weights = (
            {"q": np.ones((4, 4), np.int8), "s": np.float32(1)} if quantized else {"w": np.eye(4, dtype="f")}
        )
        nodes.append(helper.make_node("MatMul", ["x", "w"], ["y"], "product"))
        return nets.model_of(nodes, weights, {"x": [1, 4]}, ["y"])

    pair = [store(client, "w.onnx", multiplying(quantized)) for quantized in (False, True)]
    assert page(client, pair, "comparison")["nodes"] == {"added": 1, "removed": 0, "changed": 0}
    box = page(client, pair, "details", name="product")["box"]
    assert (box.get("change"), box["changes"]) == (None, 1)


def test_unknown_models_are_404(client, ids):
    a, b = ids
    for path in (
        f"/api/v1/models/{a}/diff/absent",
        f"/api/v1/models/{a}~{b}/diff/{a}",
        f"/api/v1/models/{a}~{b}/file",
        f"/api/page/models/{a}/comparison",
        f"/api/page/models/{a}~{b}~{a}/overview",
    ):
        assert detail(client.get(path), 404)


def test_a_deleted_model_is_no_longer_compared(client, ids):
    pair = ids[0], store(client, "c.onnx", convnet(1))
    assert page(client, pair, "comparison")["nodes"]["removed"] == 8
    client.delete(f"/api/v1/models/{pair[1]}")
    assert client.get(f"/api/page/models/{'~'.join(pair)}/comparison").status_code == 404


def test_a_file_exported_again_is_compared_again(client, ids, folder):
    items = client.get("/api/v1/models").json()["items"]
    pair = ids[0], next(each["id"] for each in items if each["name"].endswith("live.onnx"))
    assert page(client, pair, "comparison")["groups"] == []
    onnx.save(nets.edited(), folder / "live.onnx")
    assert client.get("/compare/{}/{}".format(*pair)).status_code == 200
    assert page(client, pair, "comparison")["nodes"]["added"] == 1


def test_the_merged_graph_marks_operators_scopes_and_edges(client, ids):
    scopes = every_scope(client, ids, tree="declared")
    boxes = [box for scope in scopes for box in scope["boxes"]]
    changed = {box["op"]: box["change"] for box in boxes if "change" in box}
    assert changed == {"Tanh": "added", "Relu": "removed", "Softmax": "changed"}
    holding = {box["name"]: box["changes"] for box in boxes if "changes" in box}
    assert holding == {"block.1": 1, "block.2": 1, "head": 1}
    edges = [edge for scope in scopes for edge in scope["edges"] if "change" in edge]
    assert {edge["change"] for edge in edges} == {"added", "removed"}
    for edge in edges:
        assert page(client, ids, "tensor", key=edge["tensor"]["key"], tree="declared")


def test_details_have_before_and_after(client, ids):
    assert page(client, ids, "details", name="/head/Softmax")["differences"] == [
        {"what": "attribute axis", "before": "1", "after": "-1"}
    ]
    assert page(client, ids, "details", name="/stem/Conv")["differences"] == [
        {"what": "stem.weight values", "before": None, "after": "changed by up to 0.5"}
    ]


def test_details_name_a_lost_edge(client, ids):
    inputs = page(client, ids, "details", name="/block.2/second/Conv")["inputs"]
    assert [each["slot"] for each in inputs] == ["X", "W", "removed"]


@pytest.mark.parametrize("pair", CORPUS_PAIRS)
def test_every_place_of_unlike_models_can_be_shown(client, corpus, pair):
    ids = [store(client, path.rpartition("/")[2], (corpus / path).read_bytes()) for path in pair]
    assert every_scope(client, ids)
    for group in page(client, ids, "comparison")["groups"]:
        assert page(client, ids, "details", id=group["places"][0]["id"])
