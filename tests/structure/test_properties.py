import random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opscope.structure import build
from tests.structure.nets import Net, scrambled
from tests.structure.trees import assert_sound, recovered, scopes

EXAMPLES = settings(max_examples=120)
SEEDS = st.integers(0, 2**32)
TYPES = [
    "Conv",
    "MatMul",
    "Relu",
    "Add",
    "Add",
    "Concat",
    "Reshape",
    "Identity",
    "Shape",
    "Gather",
    "QuantizeLinear",
    "DequantizeLinear",
]


def tangle(seed, size, scoping, loops=0):
    """Any wiring, under scopes that may have nothing to do with it."""
    rng = random.Random(seed)
    net = Net()
    values = [net.input(f"x{number}") for number in range(rng.choice((1, 2, 14)))]
    reach = rng.choice((1, 3, 10, size))
    types = rng.sample(TYPES, rng.randint(1, len(TYPES)))
    stride = rng.randint(1, 12)
    for number in range(size):
        op = rng.choice(types)
        inputs = rng.choices(values[-reach:], k=2 if op in ("Add", "Concat") else 1)
        if op in ("Conv", "MatMul", "Gather"):
            inputs.append(net.weight(rng.choice((2, 3)), 2))
        at = f"layer.{number // stride}" if scoping != "none" else ""
        if scoping == "wrong" and rng.random() < 0.3:
            at = "/".join(f"layer.{rng.randrange(3)}" for _ in range(rng.randrange(4)))
        values.append(net.op(op, *inputs, at=at, after=rng.sample(values, rng.random() < 0.05)))
    operators = [node for node in net.model.nodes if node.kind == "op"]
    for _ in range(loops):
        rng.choice(operators).inputs.append(rng.choice(values))
    return net.end(*rng.choices(values, k=rng.choice((1, 2, 14))))


def network(pieces):
    net = Net()
    x, mask = net.input(), net.input("mask")
    for kind, width, times in pieces:
        for _ in range(times):
            x = net.transformer(x, mask, width) if kind == "transformer" else getattr(net, kind)(x, width)
    return net.end(x)


NETWORKS = st.lists(
    st.tuples(
        st.sampled_from(["stage", "dense", "residual", "inception", "transformer"]),
        st.sampled_from([4, 8, 16]),
        st.integers(1, 5),
    ),
    min_size=1,
    max_size=5,
).map(network)


@EXAMPLES
@given(SEEDS, st.integers(1, 220), st.sampled_from(["none", "right", "wrong"]), st.sampled_from([0, 0, 1, 5]))
def test_any_graph_has_each_node_once_in_small_scopes_that_add_no_cycle(seed, size, scoping, loops):
    model = tangle(seed, size, scoping, loops)
    assert_sound(model, build(model))


@EXAMPLES
@given(NETWORKS, SEEDS)
def test_renaming_and_reordering_leave_the_blocks_of_a_network_the_same(model, seed):
    other, old_index = scrambled(model, seed)
    structure = build(other)
    assert_sound(other, structure)
    assert recovered(structure, old_index) == recovered(build(model))


@EXAMPLES
@given(SEEDS, st.integers(1, 120))
def test_renaming_and_reordering_leave_the_blocks_of_a_tangle_the_same(seed, size):
    model = tangle(seed, size, "none")
    other, old_index = scrambled(model, seed)
    assert recovered(build(other), old_index) == recovered(build(model))


def test_the_same_model_gives_the_same_tree():
    built = [build(tangle(7, 400, "wrong")) for _ in range(2)]
    first, second = (msgspec.json.encode((b.folded, b.noise, b.stored, b.full, [*b.declared])) for b in built)
    assert first == second


@pytest.mark.parametrize("shape", ["chain", "fan", "tangle"])
def test_no_scope_outgrows_its_limit_in_a_large_graph_without_names(shape):
    rng = random.Random(1)
    net = Net()
    values = [net.input()]
    for number in range(20_000 if shape == "chain" else 5_000):
        if shape == "tangle":
            values.append(net.op(rng.choice(["Add", "Mul", "Sub"]), *rng.choices(values[-200:], k=2)))
        elif shape == "fan":
            values.append(net.op(f"Custom{number}", values[0]))
        else:
            values.append(net.op(rng.choice(["Relu", "Tanh", "Sigmoid", "Neg", "Abs"]), values[-1]))
    model = net.end(values[-1])
    structure = build(model)
    assert_sound(model, structure)
    assert scopes(structure.full[0], "group")


def test_an_empty_graph_has_an_empty_tree():
    assert build(Net().end()).full[0].children == []
