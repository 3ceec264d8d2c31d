"""Transformer layers are found without scopes, also where no single cut parts them."""

import pytest

from opscope.structure import build
from tests.structure.nets import Net
from tests.structure.test_variants import shaken
from tests.structure.transformers import HEADS, WIDTH, Transformer
from tests.structure.trees import assert_sound, scopes


class Stacks(Transformer):
    def attend(self, query, key, value, bias=None):
        query, key, value = (self.heads(each, HEADS) for each in (query, key, value))
        scores = self.do("product", query, self.do("transpose", key))
        weights = self.softmax(self.do("add", scores, bias(query)) if bias else scores)
        mixed = self.do("transpose", self.do("product", weights, value))
        return self.do("add", self.linear(self.reshape(mixed, 1, -1, WIDTH)), self.weight(WIDTH))

    def add_and_norm(self, x, y):
        return self.norm(self.do("add", x, y))


def stacks(model):
    """In any order of nodes and operands: each stack's size, with its variants' labels."""
    found = []
    for seed in range(3):
        structure = build(other := shaken(model, seed))
        assert_sound(other, structure)
        repeats = scopes(structure.full[0], "repeat")
        labels = (
            [each.label for each in stack.variety.variants] if stack.variety else [] for stack in repeats
        )
        found.append(sorted(zip([len(stack.children) for stack in repeats], labels, strict=True)))
    assert found[0] == found[1] == found[2]
    return found[0]


@pytest.mark.parametrize("count", [2, 3])
def test_layers_whose_attention_and_network_lie_side_by_side(count):
    net = Stacks()
    x = net.op("Gather", net.weight(99, WIDTH), net.input())
    for _ in range(count):
        normal = net.norm(x)
        x = net.do("add", net.do("add", net.attend(normal, normal, normal), net.network(normal)), x)
    assert stacks(net.end(x)) == [(count, [])]


def test_a_first_layer_that_makes_the_position_bias_from_its_own_shape():
    net = Stacks()
    x, made = net.op("Gather", net.weight(99, WIDTH), net.input()), []

    def bias(query):
        if not made:
            length = net.op("Gather", net.op("Shape", query), net.number(2))
            made.append(
                net.op("Gather", net.weight(32, HEADS), net.op("Range", net.number(0), length, net.number(1)))
            )
        return made[0]

    for _ in range(3):
        normal = net.norm(x)
        x = net.do("add", x, net.attend(normal, normal, normal, bias))
        x = net.do("add", x, net.network(net.norm(x)))
    assert stacks(net.end(x)) == [(3, [])]


def test_a_detector_keeps_its_projection_out_of_attention_and_its_folded_layer_in_the_stack():
    net = Stacks()
    x, places = net.linear(net.input(), 5), net.input("places")
    for _ in range(3):
        placed = net.do("add", x, places)
        x = net.add_and_norm(x, net.attend(placed, placed, x))
        x = net.add_and_norm(x, net.network(x))
    y = net.norm(net.weight(1, 9, WIDTH))
    for number in range(4):
        y = net.add_and_norm(y, net.attend(y, y, y)) if number else y
        y = net.add_and_norm(y, net.attend(y, x, x))
        y = net.add_and_norm(y, net.network(y))
    model = net.end(y)
    assert not any(scope.facts.get("latent") for scope in scopes(build(model).full[0]))
    assert stacks(model) == [(3, []), (4, ["with self-attention", "without self-attention"])]


def test_an_encoders_attention_is_not_stacked_beside_a_decoders():
    net = Stacks()
    x, y = (net.op("Gather", net.weight(99, WIDTH), net.input()) for _ in range(2))
    for _ in range(2):
        x = net.add_and_norm(x, net.attend(x, x, x))
        x = net.add_and_norm(x, net.network(x))
    for _ in range(2):
        y = net.add_and_norm(y, net.attend(y, y, y))
        y = net.add_and_norm(y, net.attend(y, x, x))
        y = net.add_and_norm(y, net.network(y))
    assert stacks(net.end(y)) == [(2, []), (2, [])]


def test_a_first_step_whose_norm_serves_several_blocks_stays_in_its_stack():
    net = Net()
    start, style = net.conv(net.input()), net.input("style")
    shared, results = net.op("InstanceNormalization", start), []
    for at in ("a", "b"):
        x = start
        for _ in range(3):
            y = x
            for _ in range(2):
                y = shared if y is start else net.op("InstanceNormalization", y, at=at)
                scale = net.op("Unsqueeze", net.dense(style, 4, at), at=at)
                y = net.conv(net.op("Relu", net.op("Mul", y, scale, at=at), at=at), at=at)
            x = net.op("Add", x, y, at=at)
        results.append(x)
    repeats = scopes(build(net.end(net.op("Add", *results))).full[0], "repeat")
    assert [len(stack.children) for stack in repeats if not stack.parallel] == [3, 3]
