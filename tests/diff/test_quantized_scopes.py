"""An operator that a quantizer writes belongs in the scope of the one that it replaces."""

import numpy as np
import onnx
import pytest
from onnx import helper
from onnxruntime.quantization import quantize_dynamic

import opscope
from opscope import analysis, loading, structure
from opscope.analysis import diff
from opscope.static_folder import STATIC
from tests.diff.nets import diff_of, model_of, saved

WIDTH = 8


def exported():
    """As from the dynamo exporter: scopes are in metadata, and transposed weights lose their names."""
    nodes, weights = [], {"heads": np.array([4, 2, 4]), "flat": np.array([4, WIDTH])}

    def op(kind, module, *inputs):
        name = f"node_{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [f"{name}_out"], name))
        words = module.split(".")
        around = ["", *(".".join(words[:length]) for length in range(1, len(words) + 1)), name]
        helper.set_metadata_props(nodes[-1], {"pkg.torch.onnx.name_scopes": repr(around)})
        return f"{name}_out"

    def weight(name, *shape):
        weights[name] = np.random.default_rng(len(weights)).standard_normal(shape, np.float32)
        return name

    def product(module, x, name=None):
        return op("MatMul", module, x, weight(name or f"val_{len(nodes)}", WIDTH, WIDTH))

    x = op("Relu", "net.stem", op("Abs", "net.stem", product("net.stem.proj", "x", "net.stem.proj.weight")))
    key = op("Reshape", "net.mix", op("Reshape", "net.mix", product("net.mix.key", x), "heads"), "flat")
    x = op("Tanh", "net.mix", op("Mul", "net.mix", key, x))
    x = op("Add", "net.out.dense", product("net.out.dense", x), weight("net.out.dense.bias", WIDTH))
    x = product("net.head", op("Relu", "net.out", x))
    model = model_of(nodes, weights, {"x": [4, WIDTH]}, [x])
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [4, WIDTH]))
    model.ir_version = 10
    return model


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    before, after = saved(tmp_path_factory.mktemp("quantized"), exported(), exported())
    quantize_dynamic(before, after)
    return before, after


@pytest.mark.parametrize("order", [1, -1])
def test_no_scope_gains_or_loses_parameters(pair, order):
    scopes = {"/".join(scope["path"]): scope for scope in diff_of(*pair[::order])["scopes"]}
    assert {"net/stem", "net/mix", "net/out"} <= scopes.keys()
    assert ("net/head" in scopes) == (order == 1)  # one operator is no scope
    for scope in scopes.values():
        assert (scope["a"]["params"], scope["a"]["macs"]) == (scope["b"]["params"], scope["b"]["macs"])


def test_alone_it_is_placed_by_its_weight_its_heads_or_its_bias(pair):
    params = {scope["name"]: scope["totals"]["params"] for scope in opscope.load(pair[1]).summary()["scopes"]}
    assert [params[name] for name in ("stem", "proj", "mix", "out", "dense")] == [64, 64, 64, 72, 72]
    assert params["net"] == 200  # nothing says where the last layer belongs


def scopes_in(scope):
    for child in scope.children:
        if not isinstance(child, int):
            yield child
            yield from scopes_in(child)


def subject(name):
    model = loading.read(STATIC / "examples" / name)
    built = structure.build(model)
    return diff.Subject(model, built, analysis.run(model, built), None)


def test_a_comparison_keeps_the_blocks_with_both_versions_of_each_layer():
    after = subject("llm-int8.onnx")
    result = diff.compare(subject("llm.onnx"), after, structure_only=True)
    merged = diff.Merged(result.matching, result.analyses, result.groups)

    def blocks(built):
        return [
            (each.name, each.detail, each.block, each.facts)
            for each in scopes_in(built.full[0])
            if each.block
        ]

    def operators(name):
        scope = next(each for each in scopes_in(merged.structure.full[0]) if each.name == name)
        return sorted(filter(None, (merged.model.nodes[child].op for child in scope.children)))

    assert blocks(merged.structure) == blocks(after.structure)
    assert {"attention", "feed-forward"} <= {block for _, _, block, _ in blocks(merged.structure)}
    assert operators("gate_proj") == operators("up_proj") == ["Cast", "MatMul", "MatMulInteger", "Mul", "Mul"]
    assert operators("act_fn") == ["Mul", "Sigmoid"]
    assert {"MatMul", "MatMulInteger"} <= set(operators("Q"))


def test_a_table_that_a_quantized_sum_adds_to_quantized_rows_is_a_parameter(tmp_path):
    scales = ["scale", "zero"]
    nodes = [
        helper.make_node("Cast", ["x"], ["ids"], to=onnx.TensorProto.INT64),
        helper.make_node("Gather", ["words", "ids"], ["rows"]),
        helper.make_node(
            "QLinearAdd", ["rows", *scales, "places", *scales, *scales], ["y"], domain="com.microsoft"
        ),
    ]
    weights = {"scale": np.float32(0.1), "zero": np.int8(0)}
    weights |= {"words": np.ones((10, WIDTH), np.int8), "places": np.ones((4, WIDTH), np.int8)}
    onnx.save(model_of(nodes, weights, {"x": [4]}, ["y"]), tmp_path / "model.onnx")
    assert opscope.load(tmp_path / "model.onnx").summary()["totals"]["params"] == 14 * WIDTH


def test_a_stored_mask_does_not_hide_how_far_weights_moved(tmp_path):
    def attention(weight):
        nodes = [
            helper.make_node("MatMul", ["x", "weight"], ["q"]),
            helper.make_node("MatMul", ["q", "x"], ["scores"]),
            helper.make_node("Add", ["scores", "mask"], ["masked"]),
            helper.make_node("Softmax", ["masked"], ["y"]),
        ]
        mask = np.triu(np.full((4, 4), np.finfo(np.float32).min), 1)
        return model_of(
            nodes, {"weight": np.full((4, 4), weight, np.float32), "mask": mask}, {"x": [4, 4]}, ["y"]
        )

    assert diff_of(*saved(tmp_path, attention(1), attention(1.5)))["drift"]["relative"] == pytest.approx(0.5)
