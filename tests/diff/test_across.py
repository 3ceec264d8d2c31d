"""Two formats: ONNX against ExecuTorch, whose programs are written here as a converter would."""

import numpy as np
import onnx
import pytest
from onnx import helper

import opscope
from tests.diff.nets import model_of
from tests.formats import executorch_samples as samples

WEIGHTS = np.ones((3, 4), np.float32)


@pytest.fixture
def compare(tmp_path):
    def compare(nodes, weights, program):
        """Each of `nodes` is `name Op operands`. Gives the diff both ways."""
        made = [helper.make_node(op, reads, [name], name) for name, op, *reads in map(str.split, nodes)]
        for node in made:
            node.domain = "com.microsoft" * node.op_type.endswith(("BiasGelu", "SkipLayerNormalization"))
        weights = {name: np.ones(shape, np.float32) for name, shape in weights.items()}
        onnx.save(model_of(made, weights, {"x": [2, 4]}, [made[-1].name]), tmp_path / "a.onnx")
        (tmp_path / "b.pte").write_bytes(program)
        a, b = (opscope.load(tmp_path / name) for name in ("a.onnx", "b.pte"))
        return opscope.diff(a, b).to_dict(), opscope.diff(b, a).to_dict()

    return compare


def lines(document):
    return {line["text"]: line["step"] for line in document["summary"]}


def program(*steps):
    """Each is `name kernel operands`, where an operand that starts with a digit is a weight's shape."""
    made = samples.Program()
    slots = {"x": made.tensor(2, 4)}
    for name, kernel, *reads in map(str.split, steps):
        operands = [
            made.constant(np.ones([*map(int, each.split("x"))])) if each[0].isdigit() else slots[each]
            for each in reads
        ]
        slots[name] = made.kernel(kernel, *operands, to=made.tensor(2, 4))
    return made.bytes([slots["x"]], [slots[name]])


def test_a_fused_activation_and_quantized_weights(compare):
    converted = samples.delegated(samples.xnnpack_layer(WEIGHTS.astype(np.int8), [1, 1, 1]))
    forward, backward = compare(["fc MatMul x w", "r Relu fc", "t Tanh r"], {"w": (4, 3)}, converted)
    assert lines(forward) == {
        "Weights quantized: float32 → int8": "precision",
        "Relu fused into XNNFullyConnected": "fused-activation",
    }
    assert set(lines(backward)) == {
        "Weights dequantized: int8 → float32",
        "Relu split out of XNNFullyConnected",
    }
    [pair] = forward["layers"]["pairs"]
    assert (pair["name_a"], pair["name_b"]) == ("fc", "fullyconnected_0.0")


def test_another_activation_is_not_called_fused(compare):
    converted = samples.delegated(samples.xnnpack_layer(WEIGHTS))
    forward, _ = compare(["fc MatMul x w", "s Sigmoid fc", "t Tanh s"], {"w": (4, 3)}, converted)
    assert lines(forward) == {"Sigmoid removed": None, "XNNFullyConnected: activation unset → relu": None}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["y linear x 4x4 4"], {"BatchNormalization folded into linear": "folded-norm"}),
        (
            ["m mm x 4x4", "y add m 4"],
            {
                "BatchNormalization folded into mm": "folded-norm",
                "add is the shift of a folded BatchNormalization": "folded-shift",
            },
        ),
        (["y mm x 4x4"], {"BatchNormalization removed": None}),
    ],
)
def test_a_norm_is_folded_only_if_its_shift_remains(compare, steps, expected):
    nodes = ["fc MatMul x w", "bn BatchNormalization fc v v v v"]
    assert lines(compare(nodes, {"w": (4, 4), "v": (4,)}, program(*steps))[0]) == expected


def test_equal_layers_are_told_apart_by_their_part_whatever_the_order_in_the_file(compare):
    nodes = ["v MatMul x w", "k MatMul x w", "q MatMul x w", "t Transpose k", "s MatMul q t", "p Softmax s"]
    nodes += ["o MatMul p v", "up MatMul o w", "gate MatMul o w", "a Relu gate", "y Mul up a"]
    steps = ["q mm x 4x4", "k mm x 4x4", "v mm x 4x4", "t permute_copy k", "s mm q t", "p _softmax s"]
    steps += ["o mm p v", "gate mm o 4x4", "up mm o 4x4", "a relu gate", "y mul a up"]
    forward, _ = compare(nodes, {"w": (4, 4)}, program(*steps))
    pairs = {pair["name_a"]: pair["name_b"] for pair in forward["layers"]["pairs"]}
    assert pairs == {"q": "mm_0", "k": "mm_1", "v": "mm_2", "gate": "mm_7", "up": "mm_8"}
    assert (lines(forward), forward["verdict"]) == ({}, "unknown")


def test_merged_layers(compare):
    nodes = ["gate MatMul x w", "up MatMul x w", "a Relu gate", "y Mul a up"]
    steps = ["both mm x 4x8", "gate slice_copy both", "up slice_copy both", "a relu gate", "y mul a up"]
    forward, _ = compare(nodes, {"w": (4, 4)}, program(*steps))
    assert lines(forward) == {
        "MatMul merged into a wider mm": "merged-layers",
        "Layout operators added (slice_copy)": "layout",
    }


def test_what_no_converter_does_is_an_edit(compare):
    nodes = ["a MatMul x w", "b MatMul a w", "c MatMul b w", "y Add c a"]
    forward, _ = compare(nodes, {"w": (4, 4)}, program("a mm x 4x4", "b mm a 4x4", "c mm b 4x6", "y add c b"))
    assert lines(forward) == {"aten::mm: weight shape 4×4 → 4×6": None, "aten::add: input rewired": None}


def test_a_bias_and_a_sum_that_later_operators_took_in(compare):
    nodes = ["a MatMul x w", "g BiasGelu a v", "b MatMul g w", "y SkipLayerNormalization b x v v"]
    steps = ["a mm x 4x4", "s add a 4", "g gelu s", "b mm g 4x4", "r add b x", "y native_layer_norm r 4 4"]
    assert lines(compare(nodes, {"w": (4, 4), "v": (4,)}, program(*steps))[1]) == {
        "add of a bias fused into BiasGelu": "fused-bias",
        "add fused into SkipLayerNormalization": "fused-sum",
    }


def test_a_spelled_out_norm_is_folded_or_becomes_one_operator(compare):
    nodes, weights = ["a MatMul x w", "m Mul a v", "y Add m v"], {"w": (4, 4), "v": (4,)}
    folded, _ = compare(nodes, weights, program("y linear x 4x4 4"))
    assert lines(folded) == {"Mul folded into linear": "folded-norm", "Add folded into linear": "folded-norm"}
    kept, _ = compare(nodes, weights, program("a mm x 4x4", "y batch_norm a 4 4 4 4"))
    assert lines(kept) == {"Mul, Add became aten::batch_norm": None}
