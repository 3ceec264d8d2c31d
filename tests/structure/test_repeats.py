import pytest

from opscope.ir import TensorType
from opscope.structure import build
from opscope.structure.names import relative
from tests.structure.nets import Net
from tests.structure.trees import scopes, titles


def top(model):
    structure = build(model)
    return titles(structure, structure.full[0])


def layers(make, count=7):
    net = Net()
    x = net.input()
    for number in range(count):
        x = make(net, x, f"layers.{number}", number == 3)
    return net.end(x)


def test_identical_layers_in_sequence_are_one_stack():
    model = layers(lambda net, x, at, _: net.residual(x, at=at), 24)
    assert top(model) == ["layers.0–23 ×24"]


def rewired(net, x, at, odd):
    y = net.conv(x, at=at)
    return net.op("Add", net.op("Relu", y, at=at), y if odd else x, at=at)


def stride_as_operand(net, x, at, odd):
    strides = net.weight(2, dtype="int64", preview="[2, 2]" if odd else "[1, 1]")
    return net.op("Relu", net.op("Conv", x, net.weight(8, 8), net.weight(8), strides, at=at), at=at)


def unknown_weight_shape(net, x, at, odd):
    weight = net.weight()
    weight.type = TensorType()
    y = net.op("Conv", x, weight, at=at)
    y.type = TensorType("float32", (1, 16 if odd else 8))
    return net.op("Relu", y, at=at)


@pytest.mark.parametrize(
    "make",
    [lambda net, x, at, odd: net.stage(x, 16 if odd else 8, at), unknown_weight_shape],
    ids=["weight shape", "result shape"],
)
def test_a_layer_with_other_weight_shapes_stays_outside(make):
    assert top(layers(make)) == ["layers.0–2 ×3", "layers.3", "layers.4–6 ×3"]


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (
            lambda net, x, at, odd: net.stage(x, at=at, strides=[2 if odd else 1]),
            ("attribute", "Conv strides", "[2]", "[1]"),
        ),
        (
            lambda net, x, at, odd: net.op("Tanh" if odd else "Relu", net.conv(x, at=at), at=at),
            ("operator", "", "Tanh", "Relu"),
        ),
        (rewired, ("wiring", "Add operand", "Conv", "the member before")),
        (stride_as_operand, ("constant", "Conv operand", "[2, 2]", "[1, 1]")),
    ],
    ids=["attribute", "type", "wiring", "operand"],
)
def test_a_layer_that_differs_in_a_detail_stays_in_and_says_how(make, told):
    (stack,) = scopes(build(layers(make)).full[0], "repeat")
    usual, odd = stack.variety.variants
    assert (usual.members, usual.departures, odd.members) == ([0, 1, 2, 4, 5, 6], [], [3])
    assert [(each.kind, each.what, each.value, each.usual) for each in odd.departures] == [told]


def test_experts_side_by_side_are_a_parallel_stack():
    net = Net()
    x = net.input()
    experts = [net.stage(x, at=f"experts.{number}") for number in range(8)]
    (stack,) = scopes(build(net.end(net.op("Sum", *experts))).full[0], "repeat")
    assert (stack.name, len(stack.children), stack.parallel) == ("experts.0–7", 8, True)


def test_two_identical_scopes_with_unrelated_names_stay_apart():
    net = Net()
    assert top(net.end(net.stage(net.stage(net.input(), at="encoder"), at="decoder"))) == [
        "encoder",
        "decoder",
    ]


def test_layers_that_alternate_are_stacked_in_pairs():
    net = Net()
    x = net.input()
    for number in range(24):
        x = net.residual(x, 8 + number % 2, f"layers.{number}")
    (stack,) = scopes(build(net.end(x)).full[0], "repeat")
    assert len(stack.children) == 12


def test_members_with_no_name_of_their_own_are_numbered():
    net = Net()
    x = net.input()
    for _ in range(20):
        x = net.residual(x)
    (stack,) = (scope for scope in scopes(build(net.end(x)).full[0]) if scope.origin == "repeat")
    assert stack.name == "residual block"
    assert [member.name for member in stack.children] == [f"residual block #{n}" for n in range(1, 21)]


def test_a_shortened_title_does_not_begin_with_a_bare_index():
    assert relative("bert.albert_layer_groups.0.albert_layers.0", "") == "albert_layers.0"


def test_variables_of_other_shapes_make_no_stack():
    net = Net("tensorflow")
    x = net.input()
    for number in range(3):
        at, handle = f"layers.{number}", net.weight()
        handle.type = TensorType("resource", (), f"resource<float32[8,{number + 2}]>")
        x = net.op("Relu", net.op("MatMul", x, net.op("ReadVariableOp", handle, at=at), at=at), at=at)
    assert top(net.end(x)) == ["layers.0", "layers.1", "layers.2"]
