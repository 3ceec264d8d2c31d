import random
import struct

import pytest

from opscope import loading
from opscope.ir import Value, Weight
from opscope.parsing.masks import note_reaches
from opscope.structure import build
from tests.structure.decoders import Decoder, swapped
from tests.structure.nets import Net, scrambled
from tests.structure.trees import assert_sound, nodes_in, operators, scopes, titles, variants_of

# Each change, with the kind of difference that tells of it and the label of the members that have it.
CHANGES = {
    "epsilon": ("constant", "Add 1e-05"),
    "scale": ("constant", "Mul 0.25"),
    "heads": ("constant", "Reshape shape [?, -1, 4, 2]"),
    "axis": ("attribute", "axis -2"),
    "activation": ("operator", "Tanh"),
    "subtracted": ("operator", "Sub"),
    "window": ("mask", "sliding window 4"),
    "no mask": ("removed", "− Add"),
    "shift": ("shift", "shifted"),
    "quantized": ("precision", "int8"),
    "packed": ("precision", "quantized"),
    "rounded": ("precision", "quantized"),
    "bias": ("added", "+ Add"),
    "clipped": ("added", "+ Clip"),
    "residual": ("wiring", "other wiring"),
}


def stack_of(model):
    structure = build(model)
    assert_sound(model, structure)
    return max(scopes(structure.full[0], "repeat"), key=lambda stack: len(nodes_in(stack)))


def shaken(model, seed):
    return scrambled(swapped(model, seed), seed)[0]


@pytest.mark.parametrize("scoped", [True, False])
@pytest.mark.parametrize("change", ["", "other shape arithmetic", "plumbing", "idle"])
def test_names_order_noise_and_the_cache_make_no_difference(change, scoped):
    for seed in range(4):
        stack = stack_of(shaken(Decoder(6, change, {seed}, scoped, cached=True).model, seed))
        assert (len(stack.children), stack.variety) == (6, None)


@pytest.mark.parametrize("scoped", [True, False])
@pytest.mark.parametrize("change", CHANGES)
def test_a_planted_change_is_marked_in_its_layer_alone(change, scoped):
    for odd in (0, 2, 5):
        stack = stack_of(shaken(Decoder(6, change, {odd}, scoped, cached=odd == 2).model, odd))
        assert variants_of(stack) == [[at for at in range(6) if at != odd], [odd]]
        variant = stack.variety.variants[1]
        assert (variant.departures[0].kind, variant.label) == CHANGES[change]
        assert {node for each in variant.departures for node in each.nodes} <= {
            *nodes_in(stack.children[odd])
        }


@pytest.mark.parametrize("seed", range(60))
def test_any_changed_type_attribute_constant_or_operand_is_marked(seed):
    rng = random.Random(seed)
    model = Decoder(5).model
    structure, odd = build(model), rng.randrange(1, 5)
    drawn = [
        node
        for index, node in enumerate(model.nodes)
        if node.path == (f"layers.{odd}",) and not structure.noise[index]
    ]
    node = rng.choice(drawn[1:])
    numbers = [value for value in node.inputs if value.data and value.data.preview]
    earlier = [each.outputs[0] for each in drawn[: drawn.index(node)] if each.outputs[0] not in node.inputs]
    if numbers:
        numbers[0].data = Weight("7.0", values=(7.0,))
    elif seed % 3 == 0 and earlier and not node.inputs[0].data:
        node.inputs[0] = rng.choice(earlier)
    elif seed % 3 == 1 and node.op != "MatMul":
        node.op = "Mod"
    else:
        node.attributes = node.attributes | {"mode": "other"}
    assert variants_of(stack_of(shaken(model, seed))) == [[at for at in range(5) if at != odd], [odd]]


@pytest.mark.parametrize(
    ("count", "odd"), [(12, [0, 1, 2, 3, 4, 6, 7, 8, 9, 10]), (6, [0, 1, 2, 3, 4]), (2, [0])]
)
def test_sliding_window_layers_are_told_from_global_ones(count, odd):
    usual, other = stack_of(Decoder(count, "window", odd).model).variety.variants
    assert (usual.label, usual.members, other.label) == ("sliding window 4", odd, "global")


def test_each_member_is_arranged_as_itself():
    model = Decoder(6, "shift", {1, 3}).model
    structure = build(model)
    (stack,) = scopes(structure.full[0], "repeat")
    for number, member in enumerate(stack.children):
        drawn = [index for index in nodes_in(member) if not structure.folded[index]]
        assert {model.nodes[index].path for index in drawn} == {(f"layers.{number}",)}
        assert operators(model, structure, member)["Slice"] == (2 if number in (1, 3) else 0)


def test_members_that_add_the_same_operators_with_other_settings_are_two_variants():
    model = Decoder(6, "clipped", {1, 4}).model
    last = [node for node in model.nodes if node.op == "Clip"][-1]
    last.inputs[2].data = Weight("6.0", values=(6.0,))
    stack = stack_of(model)
    assert variants_of(stack) == [[0, 2, 3, 5], [1], [4]]
    assert ("6.0", "9.0") in [(each.value, each.usual) for each in stack.variety.variants[2].departures]


def test_a_number_that_counts_the_members_is_listed_and_makes_no_variant():
    net = Net()
    x, steps = net.input(), net.input("steps")
    for number in range(5):
        at = f"step.{number}"
        picked = net.op("Gather", steps, net.weight(dtype="int64", preview=str(number)), at=at)
        x = net.op("Add", net.dense(x, at=at), picked, at=at)
    variety = stack_of(net.end(x)).variety
    assert (variety.variants, [(each.what, each.value) for each in variety.indices]) == (
        [],
        [("Gather indices", "0 … 4")],
    )


def test_the_scales_of_dynamically_quantized_layers_are_no_difference():
    net = Net()
    x = net.input()
    for number in range(3):
        at = f"layers.{number}"
        rounded = net.op("DynamicQuantizeLinear", x, at=at)
        step = Value("", producer=rounded.producer, port=1)
        net.model.nodes[rounded.producer].outputs.append(step)
        product = net.op("MatMulInteger", rounded, net.weight(8, 8, dtype="int8"), at=at)
        scale = net.op("Mul", step, net.weight(preview=f"0.0{number + 1}"), at=at)
        x = net.op("Mul", net.op("Cast", product, at=at), scale, at=at)
    stack = stack_of(net.end(x))
    assert (len(stack.children), stack.variety) == (3, None)


def test_stored_masks_are_told_apart_by_their_last_row():
    net = Net()
    x, data = net.input(), b""
    for number, window in enumerate((3, 8, 3)):
        at, mask = f"layers.{number}", net.weight(1, 1, 8, 8)
        mask.data = Weight(None, len(data), 256)
        data += struct.pack("<64f", *(-1e9 * (not 0 <= q - k < window) for q in range(8) for k in range(8)))
        x = net.op("Softmax", net.op("Add", net.dense(x, at=at), mask, at=at), at=at)
    model = net.end(x)
    assert stack_of(model).variety.variants == []
    model.stored_bytes = lambda _, start, size: data[start : start + size]
    note_reaches(model)
    variants = stack_of(model).variety.variants
    assert [(each.label, each.members) for each in variants] == [
        ("sliding window 3", [0, 2]),
        ("global", [1]),
    ]


def test_an_operator_that_could_take_scales_is_not_called_quantized():
    net = Net()
    x = net.input()
    for number, op in enumerate(["GroupQueryAttention", "MultiHeadAttention"] * 2):
        at = f"layers.{number}"
        mixed = net.op(op, *(net.dense(x, at=at) for _ in "qkv"), at=at, num_heads=2)
        net.model.nodes[mixed.producer].domain = "com.microsoft"
        x = net.op("Add", x, net.dense(mixed, at=at), at=at)
    variants = stack_of(net.end(x)).variety.variants
    assert {each.label for each in variants} == {"GroupQueryAttention", "MultiHeadAttention"}


def test_a_cache_is_one_box_in_and_one_out_without_names():
    structure = build(shaken(Decoder(3, cached=True).model, 0))
    found = titles(structure, structure.full[0])
    assert (found[0], found[-1]) == ("key-value cache in[6]", "key-value cache out[6]")


def test_inputs_that_are_only_concatenated_are_no_cache():
    net = Net()
    joined = [net.op("Concat", net.input(f"a{number}"), net.input(f"b{number}")) for number in range(4)]
    structure = build(net.end(*joined, *map(net.dense, joined)))
    assert not any("cache" in title for title in titles(structure, structure.full[0]))


def test_stages_say_their_depths_and_widths():
    net = Net()
    x = net.input()
    for stage, (depth, width) in enumerate([(2, 8), (4, 16)]):
        x = net.stage(x, width + 1, f"body/stages.{stage}/down")
        for number in range(depth):
            at = f"body/stages.{stage}/blocks.{number}"
            x = net.op("Add", x, net.stage(net.stage(x, width, at), width, at), at=at)
    root = build(net.end(x)).full[0]
    details = {scope.name: scope.detail for scope in scopes(root, "declared")}
    assert [details[name] for name in ("body", "stages.0", "stages.1")] == [
        "depths 2, 4",
        "2 blocks, width 8",
        "4 blocks, width 16",
    ]


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize(
    ("name", "count", "labels"),
    [
        ("gemma3", 12, {"sliding window 8": 10, "global": 2}),
        ("gemma3_kv_ts", 12, {"sliding window 8": 10, "global": 2}),
        ("swin", 6, {"not shifted": 3, "shifted": 3}),
        ("llama_kv", 6, {}),
        ("llama_kv_ts", 6, {}),
        ("vit_qdq", 12, {}),
    ],
)
def test_real_exports(corpus, name, count, labels, stripped):
    model = loading.read(corpus.parent / "zoo" / "exports" / f"{name}.onnx")
    if stripped:
        for node in model.nodes:
            node.path = ()
        model = shaken(model, 0)
    stack = stack_of(model)
    variants = stack.variety.variants if stack.variety else []
    assert (len(stack.children), {each.label: len(each.members) for each in variants}) == (count, labels)
