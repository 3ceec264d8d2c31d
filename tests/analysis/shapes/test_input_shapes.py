"""Shapes that a user gives to inputs, from Python and from the command line."""

import json

import onnx
import pytest
from click.testing import CliRunner

import opscope
from opscope.cli.check import check
from opscope.cli.diff import diff
from opscope.cli.summary import summary
from opscope.ir import input_shapes


def net(tmp_path, x=None, mask=None):
    def typed(name, shape):
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    weight = onnx.helper.make_tensor("w", onnx.TensorProto.FLOAT, [4, 5], [0.5] * 20)
    nodes = [onnx.helper.make_node("MatMul", ["x", "w"], ["y"])]
    nodes += [onnx.helper.make_node("Relu", ["mask"], ["z"])] if mask else []
    inputs = [typed("x", x), *([typed("mask", mask)] if mask else [])]
    graph = onnx.helper.make_graph(nodes, "g", inputs, [typed(n.output[0], None) for n in nodes], [weight])
    onnx.save(onnx.helper.make_model(graph), path := tmp_path / "net.onnx")
    return path


def test_a_shape_gives_an_input_without_one_its_costs(tmp_path):
    assert opscope.load(net(tmp_path)).summary()["totals"]["uncounted"]
    found = opscope.load(net(tmp_path), shapes={"x": [2, 3, 4]}).summary()
    assert (found["inputs"][0]["shape"], found["outputs"][0]["shape"]) == ([2, 3, 4], [2, 3, 5])
    assert found["totals"]["macs"] == 120


def test_an_open_size_becomes_a_symbol(tmp_path):
    assert opscope.load(net(tmp_path), shapes={"x": [None, 4]}).summary()["symbols"] == ["batch"]
    assert (
        opscope.load(net(tmp_path), {"batch": 7}, shapes={"x": [None, 4]}).summary()["totals"]["macs"] == 140
    )


def test_a_shape_binds_the_symbols_that_the_input_declares(tmp_path):
    found = opscope.load(net(tmp_path, ["n", None, 4], ["n"]), shapes={"x": [2, 3, 4]}).summary()
    assert [each["shape"] for each in found["outputs"]] == [[2, 3, 5], [2]]


@pytest.mark.parametrize(
    ("dims", "shapes", "message"),
    [
        ({}, {"y": [1]}, "no input 'y'; its inputs are x"),
        ({}, {"x": [2, 5]}, r"is \[n, 4\], so it cannot have the shape 2,5"),
        ({}, {"x": [4]}, "cannot have the shape 4"),
        ({"n": 3}, {"x": [2, 4]}, r"is \[n=3, 4\]"),
        ({}, {"x": [-2, 4]}, "negative"),
    ],
)
def test_a_shape_that_cannot_hold_is_refused(dims, shapes, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        opscope.load(net(tmp_path, ["n", 4]), dims, shapes=shapes)


@pytest.mark.parametrize(
    "text", ["x=2,3,4", " x = [2, 3, 4] ", "x=(2,3,4,)", "x=2x3x4", "x=2×3×4", "x=2 3 4", "2,3,4"]
)
def test_the_commands_take_a_shape_as_people_write_it(text, tmp_path):
    result = CliRunner().invoke(summary, [str(net(tmp_path)), "--json", "--input-shape", text])
    assert json.loads(result.output)["totals"]["macs"] == 120


def test_the_commands_ask_for_a_shape_and_refuse_a_wrong_one(tmp_path):
    path, run = str(net(tmp_path)), CliRunner().invoke
    assert "--input-shape x=" in run(summary, [path]).output
    assert "impossible-matmul" in run(check, [path, "--input-shape", "x=2,3"]).output
    assert run(diff, [path, path, "--input-shape", "x=2,4"]).exit_code == 0
    for wrong in ("y=2,4", "x=2,,4", "x=", "x=1.5"):
        assert run(summary, [path, "--input-shape", wrong]).exit_code == 2
        assert run(diff, [path, path, "--input-shape", wrong]).exit_code == 2


def test_shapes_come_back_out_of_the_sizes():
    shapes = {"a=b.ndim": (1, None, 0), "scalar": ()}
    assert input_shapes.split({"batch": 2} | input_shapes.as_dims(shapes)) == ({"batch": 2}, shapes)
