import pytest

from opscope.ir import TensorType, Weight
from opscope.structure import Noise, build
from tests.structure.nets import Net


def marks(model, *values):
    noise = build(model).noise
    return [noise[value.producer] for value in values]


def test_plumbing_shapes_and_quantize_pairs_each_have_their_switch():
    net = Net()
    same = net.op("Identity", net.input())
    shape = net.op("Shape", same)
    size = net.op("Gather", shape, net.weight(dtype="int64"))
    reshaped = net.op("Reshape", same, size)
    rounded = net.op("QuantizeLinear", reshaped)
    restored = net.op("DequantizeLinear", rounded)
    assert marks(net.end(restored), same, shape, size, reshaped, rounded, restored) == [
        Noise.PLUMBING,
        Noise.SHAPE,
        Noise.SHAPE,
        Noise.NONE,
        Noise.QUANTIZE,
        Noise.QUANTIZE,
    ]


def test_a_tensor_made_from_sizes_and_a_lone_quantize_are_not_noise():
    net = Net()
    filled = net.op("ConstantOfShape", net.op("Shape", net.input()))
    rounded = net.op("QuantizeLinear", filled)
    assert marks(net.end(rounded), filled, rounded) == [Noise.NONE, Noise.NONE]


def test_gradients_the_optimizer_and_the_saver_with_its_file_name_are_training_parts():
    net = Net("tensorflow")
    weight = net.weight(8, 8)
    loss = net.op("Mean", net.op("MatMul", net.input(), weight))
    gradient = net.op("Mul", loss, loss, at="gradients/mean")
    step = net.op("ApplyGradientDescent", weight, gradient)
    file = net.op("PlaceholderWithDefault", net.weight(dtype="string"), at="save")
    saved = net.op(
        "Identity", file, at="save", after=[net.op("SaveV2", net.op("StringJoin", file), weight, at="save")]
    )
    assert marks(net.end(), loss, gradient, step, file, saved) == [Noise.NONE, *[Noise.TRAINING] * 4]


def test_a_shared_weight_counts_once_and_indices_not_at_all():
    net = Net()
    weight = net.weight(8, 4)
    x = net.op("MatMul", net.op("MatMul", net.input(), weight), net.op("Transpose", weight))
    assert sum(build(net.end(net.op("Reshape", x, net.weight(2, dtype="int64")))).params) == 32


def test_recurrent_weights_count_when_they_are_put_together_from_pieces():
    net = Net()
    gates = net.op("Concat", *(net.weight(1, 4, 8) for _ in range(4)))
    assert sum(build(net.end(net.op("LSTM", net.input(), gates))).params) == 128


@pytest.mark.parametrize(("reader", "more", "folded"), [("Add", 0, 0), ("MatMul", 0, 1), ("Add", 20, 1)])
def test_a_transposed_constant_is_drawn_only_in_a_tiny_model_and_if_no_layer_uses_it(reader, more, folded):
    net = Net()
    transposed = net.op("Transpose", net.weight(8, 4))
    x = net.op(reader, net.input(), transposed)
    for _ in range(more):
        x = net.op("Relu", x)
    assert build(net.end(x)).folded[transposed.producer] == folded


def test_a_placeholder_for_a_variable_is_a_weight():
    net = Net("tensorflow")
    handle = net.op("Placeholder")
    handle.type, handle.data = TensorType("resource", ()), Weight()
    read = net.op("ReadVariableOp", handle)
    read.type = TensorType("float32", (8, 4))
    image = net.op("Placeholder")
    structure = build(net.end(net.op("MatMul", image, read)))
    assert [structure.folded[value.producer] for value in (handle, read, image)] == [1, 1, 0]
    assert sum(structure.params) == 32
