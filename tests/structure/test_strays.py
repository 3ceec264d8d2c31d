from opscope.structure import build
from tests.structure.nets import Net
from tests.structure.trees import assert_sound, named, nodes_in, operators, titles


def test_an_unscoped_quantize_pair_joins_the_scope_that_it_serves():
    net = Net()
    x = net.op("DequantizeLinear", net.op("QuantizeLinear", net.stage(net.input(), at="stem")))
    structure = build(net.end(net.residual(x, at="body")))
    assert x.producer in nodes_in(named(structure.full[0], "stem"))


def test_shape_arithmetic_that_all_layers_share_leaves_the_first():
    net = Net()
    x = net.input()
    sizes = net.op("Concat", net.op("Shape", x, at="layer.0"), at="layer.0")
    for number in range(4):
        x = net.op("Reshape", net.stage(x, at=f"layer.{number}"), sizes, at=f"layer.{number}")
    structure = build(net.end(x))
    assert titles(structure, structure.full[0]) == ["layer.0–3 ×4"]
    assert sizes.producer in structure.full[0].children


def test_operators_that_all_claim_the_first_block_move_to_their_own():
    net = Net()
    x = net.input()
    for stage in ("a", "b"):
        for number in range(3):
            at = f"{stage}/block.{number}"
            y = net.conv(net.stage(x, ord(stage), at), at=at)
            x = net.op("Relu", net.op("Add", x, y, at="a/block.0"), at=at)
    model = net.end(x)
    structure = build(model)
    assert_sound(model, structure)
    assert titles(structure, structure.full[0]) == ["a/block.0–2 ×3", "b/block.0–2 ×3"]
    assert operators(model, structure, named(structure.declared[0], "a"))["Add"] == 6
    assert {node.path for node in model.nodes if node.op == "Add"} == {("a", "block.0")}


def test_a_chain_of_single_children_is_one_title_except_in_the_declared_tree():
    net = Net()
    structure = build(net.end(net.stage(net.input(), at="model/encoder/stem")))
    assert titles(structure, structure.full[0]) == ["model/encoder/stem"]
    assert titles(structure, structure.declared[0]) == ["model"]


def test_a_node_may_share_its_name_with_a_scope():
    net = Net()
    x = net.op("Relu", net.stage(net.input(), at="conv"), name="conv")
    structure = build(net.end(x))
    assert titles(structure, structure.full[0]) == ["conv"]
    assert x.producer in structure.full[0].children


def test_the_declared_tree_has_no_size_limit():
    net = Net()
    x = net.input()
    for _ in range(300):
        x = net.op("Relu", x)
    assert build(net.end(x)).declared[0].children == list(range(302))
