from opscope.structure import build
from tests.structure.nets import Net
from tests.structure.trees import named, operators, scopes, titles


def top(model):
    structure = build(model)
    return titles(structure, structure.full[0])


def test_layers_that_share_a_mask_are_found_without_names():
    net = Net()
    x, mask = net.input(), net.op("Log", net.input("mask"))
    for _ in range(9):
        x = net.transformer(x, mask)
    structure = build(net.end(x))
    (stack,) = scopes(structure.full[0], "repeat")
    assert (stack.name, len(stack.children)) == ("transformer layer", 9)
    assert {member.origin for member in stack.children} == {"inferred"}


def test_blocks_are_named_for_what_they_hold():
    net = Net()
    x = net.inception(net.residual(net.stage(net.input()), 4), 16)
    assert top(net.end(net.residual(x, 32))) == [
        "Conv·BN·Relu",
        "residual block",
        "multi-branch block",
        "residual block",
    ]


def test_a_block_takes_the_prefix_that_only_its_names_have():
    net = Net()
    x = net.input()
    for number in range(4):
        first = len(net.model.nodes)
        x = net.residual(x, 4 + number)
        for ordinal, node in enumerate(net.model.nodes[first:]):
            node.name = f"{'abcd'[number]}_unit_{node.op}{ordinal}"
    structure = build(net.end(x))
    assert named(structure.full[0], "c_unit").detail == "residual block"


def test_arithmetic_on_weights_is_no_residual_path():
    net = Net()
    scale = net.op("Sqrt", net.op("Add", net.weight(8), net.weight(), at="unit"), at="unit")
    scaled = net.op("Mul", net.conv(net.input(), at="unit"), scale, at="unit")
    shifted = net.op("Add", scaled, net.op("Mul", net.weight(8), scale, at="unit"), at="unit")
    assert named(build(net.end(net.op("Relu", shifted, at="unit"))).full[0], "unit").detail == "Conv·BN·Relu"


def test_picking_from_computed_tensors_is_no_embedding():
    def detail(table):
        net = Net()
        ids = net.input()
        rows = [net.op("Gather", table(net, ids), ids, at="part") for _ in range(2)]
        return named(build(net.end(net.op("Add", *rows, at="part"))).full[0], "part").detail

    assert detail(lambda net, ids: net.weight(100, 8)) == "embeddings"
    assert detail(lambda net, ids: net.op("Neg", ids)) == "Gather·Add"


def test_layers_that_each_extend_a_feature_map_are_a_dense_block():
    net = Net()
    x = net.input()
    for width in range(4, 10):
        x = net.op("Concat", x, net.stage(x, width, "features"), at="features")
    assert named(build(net.end(x)).full[0], "features").detail == "dense block"


def test_a_skip_round_a_smaller_scale_is_no_dense_layer():
    net = Net()
    x = net.input()
    small = net.stage(net.op("MaxPool", x, at="level"), at="level")
    joined = net.op("Concat", x, net.op("Resize", small, at="level"), at="level")
    assert named(build(net.end(joined)).full[0], "level").detail == "U-shaped block"


def test_the_steps_of_an_unrolled_loop_with_two_states_are_a_stack():
    net = Net()
    hidden, cell, weight = net.input("h"), net.input("c"), net.weight(8, 8)
    for _ in range(20):
        gates = net.op("MatMul", hidden, weight)
        cell = net.op("Add", net.op("Mul", cell, net.op("Sigmoid", gates)), net.op("Tanh", gates))
        hidden = net.op("Mul", net.op("Tanh", cell), net.op("Relu", gates))
    (stack,) = scopes(build(net.end(hidden, cell)).full[0], "repeat")
    assert len(stack.children) == 20


def test_loose_operators_among_scopes_are_one_block():
    net = Net()
    x, mask = net.input(), net.input("attention_mask")
    for op in ("Unsqueeze", "Cast", "Neg", "Exp"):
        mask = net.op(op, mask)
    for number in range(3):
        x = net.transformer(x, mask, at=f"layer.{number}")
    assert sorted(top(net.end(x))) == ["attention mask", "layer.0–2 ×3"]


def test_numbered_scopes_that_differ_gather_in_a_long_scope_with_what_joins_them():
    net = Net()
    x = net.input()
    for side in ("down", "up"):
        for number in range(5):
            x = net.op("Resize", net.residual(x, len(side) + 10 * number, f"{side}.{number}"))
    model = net.end(x)
    structure = build(model)
    assert titles(structure, structure.full[0]) == ["down.0–4", "up.0–4"]
    assert operators(model, structure, named(structure.full[0], "up.0–4"))["Resize"] == 4
    assert not scopes(structure.full[0], "repeat")


def test_a_small_graph_is_left_as_it_is():
    net = Net()
    assert top(net.end(net.stage(net.residual(net.input())))) == []
