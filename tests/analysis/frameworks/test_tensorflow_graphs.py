import numpy as np
import pytest

from opscope import loading
from tests.analysis.frameworks.graphs import Inferred, function, op, source, tensorflow
from tests.formats.tensorflow.samples import SERVED, library
from tests.support.reading import read


def test_a_shape_that_is_computed_reaches_its_reshape(tmp_path):
    model = tensorflow(
        tmp_path,
        source("x", "?x?x12"),
        op("shape", "Shape", "x"),
        op("sizes", "Unpack", "shape", num=3),
        source("heads", "=4"),
        source("rest", "=-1"),
        op("target", "Pack", "sizes sizes:1 heads rest"),
        op("y", "Reshape", "x target"),
    )
    assert Inferred(model).shape("y:0") == ["batch", "x_1", 4, 3]
    assert Inferred(model, batch=2, x_1=7).shape("y:0") == [2, 7, 4, 3]


def test_a_default_says_nothing_of_what_is_fed(tmp_path):
    nodes = source("usual", "=[2,3]"), op("sizes", "PlaceholderWithDefault", "usual", shape=[2])
    model = tensorflow(tmp_path, *nodes, source("zero", "=0.0"), op("y", "Fill", "sizes zero"))
    assert Inferred(model).shape("y:0") == [None, None]


def test_a_saved_model_is_counted_from_its_network(tmp_path):
    shaped = 'arg_attr { key: 0 value { attr { key: "_output_shapes" value { list { shape { %s } } } } } }\n'
    text = SERVED.replace("node_def {", shaped % "dim { size: -1 } dim { size: 4 }" + "node_def {")
    found = Inferred(read(tmp_path, text), batch=5)
    assert found.shape("dense/MatMul:0") == [5, 3]
    assert (found.analysis.costs.totals.params, found.analysis.costs.totals.macs) == (12, 60)


def projection(name, kernel):
    body = source("w", kernel) + op("y", "MatMul", "x w:output:0")
    return function(name, {"x": "float32"}, body, {"y:product:0": "float32"})


@pytest.mark.parametrize(
    ("condition", "shape", "macs"),
    [("bool=1", [2, 4], 24), ("bool=0", [2, 5], 30), ("bool:()", [2, None], 30)],
)
def test_a_branch_gives_what_holds_of_those_that_may_run(condition, shape, macs, tmp_path):
    model = tensorflow(
        tmp_path,
        source("condition", condition),
        source("input", "2x3"),
        op("if", "If", "condition input", then_branch="yes", else_branch="no", Tout=["float32"]),
        library(projection("yes", "3x4"), projection("no", "3x5")),
    )
    found = Inferred(model)
    assert (found.shape("if:0"), found.analysis.costs.totals.macs) == (shape, macs)


@pytest.mark.parametrize(
    ("condition", "errors"), [("bool=0", []), ("bool=1", [("squeezed", "impossible-reshape")])]
)
def test_a_version_1_branch_that_is_not_taken_is_not_held_against_the_model(condition, errors, tmp_path):
    model = tensorflow(
        tmp_path,
        source("condition", condition),
        source("x", "2x3"),
        op("switch", "Switch", "x condition"),
        op("squeezed", "Squeeze", "switch:1", squeeze_dims=[0]),
        op("y", "Merge", "switch squeezed"),
    )
    found = Inferred(model)
    assert (found.errors, found.shape("y:0")) == (errors, None if errors else [2, 3])


def while_loop(tmp_path, step, update):
    carried = {"i": "int32", "limit": "int32", "h": "float32"}
    condition = function("test", carried, op("less", "Less", "i limit"), {"less:z:0": "bool"})
    work = source("step", step) + op("next", "AddV2", "i step:output:0") + update
    body = function(
        "round", carried, work, {"next:z:0": "int32", "limit": "int32", "new:output:0": "float32"}
    )
    return tensorflow(
        tmp_path,
        source("x", "?x3"),
        source("zero", "=0"),
        source("n", "=7"),
        op("loop", "While", "zero n x", cond="test", body="round", T=list(carried.values())),
        library(condition, body),
    )


@pytest.mark.parametrize(("step", "macs", "uncounted"), [("=1", 7 * 18, 0), ("int32:()", 18, 1)])
def test_a_loop_that_counts_up_is_counted_in_full(step, macs, uncounted, tmp_path):
    model = while_loop(tmp_path, step, source("w", "3x3") + op("new", "MatMul", "h w:output:0"))
    totals = Inferred(model, batch=2).analysis.costs.totals
    assert (totals.macs, totals.uncounted) == (macs, uncounted)


def test_a_size_that_changes_in_a_loop_is_unknown(tmp_path):
    model = while_loop(tmp_path, "=1", source("axis", "=1") + op("new", "ConcatV2", "h h axis:output:0"))
    assert Inferred(model).shape("loop:2") == ["batch", None]


def cyclic_layer(name, given, test="Less"):
    """A dense layer over the 5 steps of `given`, as a frozen graph has its loops."""
    text = [
        op("@read", "TensorListFromTensor", f"{given} any"),
        op("@empty", "TensorListReserve", "any steps"),
        *(op(f"@{to}", "Enter", what, frame_name=name) for to, what in (("i0", "zero"), ("list0", "@empty"))),
        *(op(f"@{what}_", "Enter", what, frame_name=name) for what in ("steps", "one", "any", "w")),
        op("@read_", "Enter", "@read", frame_name=name),
        op("@i", "Merge", "@i0 @i_next"),
        op("@list", "Merge", "@list0 @list_next"),
        op("@test", test, "@i @steps_"),
        op("@go", "LoopCond", "@test"),
        op("@i_switch", "Switch", "@i @go"),
        op("@list_switch", "Switch", "@list @go"),
        op("@at", "Identity", "@i_switch:1"),
        op("@row", "TensorListGetItem", "@read_ @at @any_"),
        op("@product", "MatMul", "@row @w_"),
        op("@set", "TensorListSetItem", "@list_switch:1 @at @product"),
        op("@add", "AddV2", "@at @one_"),
        op("@i_next", "NextIteration", "@add"),
        op("@list_next", "NextIteration", "@set"),
        op("@exit", "Exit", "@list_switch"),
        op("@stack", "TensorListStack", "@exit any", element_dtype="float32"),
        op("@y", "Tanh", "@stack"),
    ]
    return "".join(text).replace("@", f"{name}/")


def stacked_layers(tmp_path, count, test="Less"):
    sources = {"x": "5x?x3", "any": "=[-1,3]", "steps": "=5", "zero": "=0", "one": "=1", "w": "3x3"}
    layers = [cyclic_layer(f"l{at}", f"l{at - 1}/y" if at else "x", test) for at in range(count)]
    return tensorflow(tmp_path, *map(source, sources, sources.values()), *layers)


def test_version_1_loops_hand_their_sizes_on(tmp_path):
    found = Inferred(stacked_layers(tmp_path, 4))
    assert (found.shape("l3/product:0"), found.shape("l3/y:0")) == (["x_1", 3], [5, "x_1", 3])
    assert found.errors == []


@pytest.mark.parametrize(
    ("test", "rounds", "uncounted"), [("Less", 5, 0), ("LessEqual", 6, 0), ("NotEqual", 1, 2)]
)
def test_a_version_1_loop_that_counts_up_is_counted_in_full(test, rounds, uncounted, tmp_path):
    totals = Inferred(stacked_layers(tmp_path, 2, test), x_1=4).analysis.costs.totals
    assert (totals.macs, totals.uncounted) == (2 * rounds * 36, uncounted)


def test_an_empty_tensor_keeps_its_other_sizes(corpus):
    assert Inferred(loading.read(corpus / "pasted/tensorflow.txt")).shape("transpose1:0") == [1, 8, 0, 64]


def weight(name, *shape):
    return source(name, ("float32", shape, np.ones(shape, "float32")))


def test_a_weight_counts_once_behind_the_switches_of_a_branch(tmp_path):
    model = tensorflow(
        tmp_path,
        *(source("x", "2x3"), source("training", "bool:()"), weight("w", 3, 5)),
        *(op(f"{name}_switch", "Switch", f"{name} training") for name in "xw"),
        op("a", "MatMul", "x_switch w_switch"),
        op("b", "MatMul", "x_switch:1 w_switch:1"),
        op("y", "Merge", "a b"),
    )
    totals = Inferred(model).analysis.costs.totals
    assert (totals.params, totals.weight_bytes) == (15, 60)


def test_a_weight_that_a_loop_carries_counts_and_its_state_does_not(tmp_path):
    carried = [
        text.replace("@", name)
        for name, result in (("w", "w_now"), ("state", "product"))
        for text in (
            op("@_in", "Enter", "@", frame_name="loop"),
            op("@_merge", "Merge", "@_in @_next"),
            op("@_switch", "Switch", "@_merge go"),
            op("@_now", "Identity", "@_switch:1"),
            op("@_next", "NextIteration", result),
        )
    ]
    model = tensorflow(
        tmp_path,
        *(source("more", "bool:()"), op("go", "LoopCond", "more"), weight("w", 3, 3), weight("state", 2, 3)),
        *carried,
        op("product", "MatMul", "state_now w_now"),
        op("y", "Exit", "state_switch"),
    )
    assert Inferred(model).analysis.costs.totals.params == 9
