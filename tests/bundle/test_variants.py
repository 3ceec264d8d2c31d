"""Members that differ, in the page's answers, the graph JSON and the summary."""

import pytest

from opscope import analysis, structure
from opscope.bundle.documents import graph_json, reports
from opscope.cli import summary_text
from opscope.ir import TensorType
from tests.structure.decoders import Decoder
from tests.structure.nets import Net


@pytest.fixture
def model():
    return Decoder(6, "epsilon", {1, 2, 4}).model


def test_the_page_gets_the_pattern_and_each_difference(opened, model):
    projection = opened(model).projection()
    (stack,) = (box for box in projection.scopes(["g0"])[0]["boxes"] if box.get("origin") == "repeat")
    assert stack["pattern"] == {"labels": ["Add 1e-06", "Add 1e-05"], "members": [0, 1, 1, 0, 1, 0]}
    members = projection.scopes([stack["id"]])[0]["boxes"]
    assert [member["variant"][0] for member in members] == stack["pattern"]["members"]

    _, odd = projection.details(stack["id"])["variety"]["variants"]
    assert [link["name"] for link in odd["members"]] == ["layers.1", "layers.2", "layers.4"]
    (departure,) = odd["departures"]
    (row,) = projection.details(departure["nodes"][0]["id"])["box"]["rows"]
    assert (departure["value"], departure["usual"], row["preview"]) == ("1e-05", "1e-06", "1e-05")
    (own,) = projection.details(members[2]["id"])["variety"]["variants"]
    assert own["label"] == "Add 1e-05"


def test_the_graph_json_and_the_summary_list_the_differences(model):
    tree = structure.build(model)
    analysed = analysis.run(model, tree, None)
    (stack,) = (
        each
        for each in graph_json.document(model, tree, analysed)["graphs"][0]["children"]
        if "variants" in each
    )
    assert [(each["members"], len(each["differences"])) for each in stack["variants"]] == [
        ([0, 3, 5], 0),
        ([1, 2, 4], 1),
    ]
    lines = [line.strip() for line in summary_text.lines("net", reports.summary(model, tree, analysed), {})]
    at = lines.index("3 × Add 1e-05: layers.1 to layers.2, layers.4")
    assert lines[at + 1] == "Add operand: 1e-05 instead of 1e-06"


def test_each_member_has_its_own_costs():
    model = Decoder(4, "bias", {2}).model
    document = graph_json.to_dict(model, structure.build(model))
    (stack,) = (each for each in document["graphs"][0]["children"] if "variants" in each)
    usual = 7 * 64 + 2 * 8
    assert [member["totals"]["params"] for member in stack["children"]] == [usual, usual, usual + 8, usual]


@pytest.mark.parametrize(
    ("kernel", "large", "small"),
    [
        ((8, 8, 3, 3), (1, 8, 32, 16), (1, 8, 16, 8)),
        ((3, 3, 8, 8), (1, 32, 16, 8), (1, 16, 8, 8)),
        ((8, 3, 3, 8), (1, 32, 16, 8), (1, 16, 8, 8)),
    ],
    ids=["channels first", "window first", "channels last"],
)
def test_a_block_has_the_resolution_of_most_of_its_convolutions(opened, tmp_path, kernel, large, small):
    net = Net("tensorflow" if kernel[0] == 3 else "tflite" if kernel[1] == 3 else "onnx")
    op = {"onnx": "Conv", "tensorflow": "Conv2D", "tflite": "CONV_2D"}[net.model.format]
    window = {large: {"pads": [1] * 4}, small: {"pads": [1] * 4, "strides": [2, 2]}}
    for at, shapes in (("down", (large, large, small)), ("across", (large, small))):
        x = net.input()
        for shape in shapes:
            x = net.op(op, x, net.weight(*kernel), at=at, **(window[shape] if op == "Conv" else {}))
            x.type = TensorType("float32", shape)
    bundle = opened(net.end(x))
    bundle.analyse({}, tmp_path / "overlay")
    boxes = bundle.projection().analysed(bundle.overlay(tmp_path / "overlay")).scopes(["g0"])[0]["boxes"]
    assert [box.get("resolution") for box in boxes if box["kind"] == "scope"] == [[32, 16], None]
