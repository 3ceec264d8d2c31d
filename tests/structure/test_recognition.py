import json
import random

import pytest

from opscope import loading
from opscope.ir import Value
from opscope.structure import Noise, build, wording
from tests.structure.decoders import swapped
from tests.structure.nets import scrambled
from tests.structure.transformers import HIDDEN, SPELLINGS, WIDTH, Transformer
from tests.structure.trees import assert_sound, nodes_in, operators, scopes, titles

GROUPED = {"heads": 4, "kv_heads": 2, "head_size": 4, "width": WIDTH, "rope": True}


def blocks(model, kind=None, structure=None):
    root = (structure or build(model)).full[model.main]
    return [scope for scope in scopes(root) if scope.block and kind in (None, scope.block)]


def only(model, kind):
    (found,) = blocks(model, kind)
    return found


def lines(model):
    return wording.summed_up(model, build(model))


@pytest.mark.parametrize("format", SPELLINGS)
def test_a_layer_reads_the_same_in_every_operator_set(format):
    model = Transformer(format).decoder(3)
    structure = build(model)
    assert_sound(model, structure)
    (stack,) = scopes(structure.full[0], "repeat")
    assert stack.name == "transformer layer"
    assert titles(structure, stack.children[2]) == ["RMS norm", "attention", "RMS norm", "gated feed-forward"]
    attentions = blocks(model, "attention", structure)
    assert [found.facts for found in attentions] == [GROUPED | {"cache": True}] * 3
    steps = [title for title in titles(structure, attentions[1]) if title != "softmax"]
    assert steps[:3] == ["Q", "K", "V"]
    assert sorted(steps[3:-4]) == ["K cache", "RoPE", "RoPE", "V cache", "repeat heads", "repeat heads"]
    assert steps[-4:] == ["scores", "mask or bias", "weighted sum", "output"]
    assert lines(model) == [
        "Decoder, 3 layers, width 16, 4 heads (2 KV), gated feed-forward",
        "RMS norm, RoPE, key-value cache, SiLU",
    ]


@pytest.mark.parametrize("scoped", [False, True])
@pytest.mark.parametrize("mixed", [False, True])
def test_renaming_reordering_and_swapping_operands_change_no_block(scoped, mixed):
    def found(model, old_index):
        structure = build(model)
        return {
            (
                block.block,
                json.dumps(block.facts, sort_keys=True),
                frozenset(old_index[at] for at in nodes_in(block)),
            )
            for block in blocks(model, None, structure)
        }

    def made():
        net = Transformer()
        return net.decoder(3, scoped, net.mixture if mixed else None)

    expected = found(model := made(), range(len(model.nodes)))
    assert len(expected) == 3 * (17 if mixed else 9)
    for seed in range(4):
        assert found(*scrambled(swapped(made(), seed), seed)) == expected


def test_a_miswired_model_still_has_a_sound_tree():
    for seed in range(60):
        rng, net = random.Random(seed), Transformer()
        model = net.decoder(1, seed % 2, net.mixture if seed % 3 else None)
        for node in rng.sample([node for node in model.nodes if node.kind == "op"], 3):
            other = rng.choice(
                [None, Value("lost"), *(value for each in model.nodes for value in each.outputs)]
            )
            node.inputs[rng.randrange(len(node.inputs))] = other
            if rng.random() < 0.3:
                node.op = rng.choice(
                    ["Attention", "MoE", "RotaryEmbedding", "Cast", "Erf", "Exp", "Sin", "Sub"]
                )
        assert_sound(model, build(model))


def test_operators_leave_the_wrong_module_and_the_declared_tree_keeps_them():
    net = Transformer()
    x = net.input()
    first = len(net.model.nodes)
    model = net.end(net.do("add", x, net.attention(x)))
    for node in model.nodes[first:]:
        if node.kind == "op":
            node.path = ("layer", "attn", "k_proj" if node.op != "MatMul" else f"proj{node.ordinal}")
    structure = build(model)
    (attention,) = blocks(model, "attention", structure)
    assert titles(structure, attention)[:3] == ["Q", "K", "V"]
    (declared,) = [scope for scope in scopes(structure.declared[0]) if scope.name == "k_proj"]
    assert operators(model, structure, declared)["Softmax"] == 1
    assert not any(scope.block for scope in scopes(structure.declared[0]))


def test_keys_of_another_sequence_make_cross_attention():
    net = Transformer()
    found = only(net.end(net.attention(net.input(), net.input("source"))), "attention")
    assert (found.name, found.facts) == ("cross-attention", GROUPED | {"cross": True})


def test_fused_operators_give_the_same_blocks():
    net = Transformer()
    x = net.input()
    normal = net.do("RMSNormalization", x, net.weight(WIDTH))
    query, key, value = (net.linear(normal, WIDTH, size) for size in (WIDTH, 8, 8))
    query, key = (
        net.do("RotaryEmbedding", each, net.weight(9, 2), net.weight(9, 2)) for each in (query, key)
    )
    mixed = net.do(
        "Attention", query, key, value, q_num_heads=4, kv_num_heads=2, is_causal=1, left_window_size=7
    )
    x = net.do("add", x, net.linear(mixed))
    routed = net.do("MoE", x, net.linear(x, WIDTH, 8), net.weight(8, WIDTH, HIDDEN), k=2)
    model = net.end(net.do("add", x, routed))
    assert [found.block for found in blocks(model)] == [
        "norm",
        "attention",
        "experts",
        "rope",
        "rope",
        "router",
    ]
    assert only(model, "attention").facts == GROUPED | {"causal": True, "window": 8}
    assert only(model, "experts").facts == {"experts": 8, "top_k": 2, "width": WIDTH}


def test_a_layer_that_holds_its_projections_is_one_attention():
    net = Transformer("keras")
    x = net.input()
    found = only(net.end(net.op("MultiHeadAttention", x, x, num_heads=3, key_dim=5)), "attention")
    assert found.facts == {"heads": 3, "kv_heads": 3, "head_size": 5, "causal": False}


@pytest.mark.parametrize(
    ("total", "sizes", "axis", "expected"),
    [
        (48, (4, 12), -1, (4, 4)),
        (48, (-1, 12), -1, (4, 4)),
        (24, (6, 4), 2, (4, 1)),
        (48, (3, 4, 4), 2, (4, 4)),
    ],
)
def test_heads_are_counted_in_a_packed_projection(total, sizes, axis, expected):
    net = Transformer()
    parts = net.do("Split", net.reshape(net.linear(net.input(), WIDTH, total), 1, 9, *sizes), axis=axis)
    query, key, value = (net.do("transpose", parts) for _ in "qkv")
    mixed = net.do("product", net.softmax(net.do("product", query, key)), value)
    facts = only(net.end(net.linear(net.reshape(mixed, 1, 9, WIDTH))), "attention").facts
    assert (facts["heads"], facts["kv_heads"]) == expected


def test_separate_experts_are_a_stack_beside_their_router():
    net = Transformer()
    model = net.end(net.mixture(net.input(), 6, 3))
    assert only(model, "experts").facts == {"experts": 6, "top_k": 3, "width": WIDTH}
    assert [found.name.partition(" #")[0] for found in blocks(model, "feed-forward")] == ["expert"] * 6


def test_adapters_and_dynamic_quantization_belong_to_their_layer():
    net = Transformer()
    x = net.input()
    low = net.do("mul", net.linear(net.linear(x, WIDTH, 2), 2, HIDDEN), net.number(2.0))
    hidden = net.do("Relu", net.do("add", net.linear(x, WIDTH, HIDDEN), low))
    rounded = net.do("DynamicQuantizeLinear", hidden)
    scale = Value("scale", producer=rounded.producer, port=1)
    net.model.nodes[-1].outputs.append(scale)
    whole = net.do("Cast", net.do("MatMulInteger", rounded, net.weight(HIDDEN, WIDTH, dtype="int8")), to=1)
    model = net.end(net.do("add", x, net.do("mul", whole, net.do("mul", scale, net.number(0.1)))))
    structure = build(model)
    (found,) = blocks(model, "feed-forward", structure)
    assert found.facts == {
        "gated": False,
        "width": WIDTH,
        "hidden": HIDDEN,
        "activation": "relu",
        "precision": "int8",
    }
    assert operators(model, structure, found).total() == 11


def test_a_layer_norm_that_scales_its_statistics_first():
    net = Transformer("tensorflow")
    x, last = net.input(), net.number(-1)
    mean = net.do("mean", x, last)
    variance = net.do("mean", net.do("SquaredDifference", x, net.do("StopGradient", mean)), last)
    factor = net.do("mul", net.do("Rsqrt", net.do("add", variance, net.number(1e-3))), net.weight(WIDTH))
    shift = net.do("sub", net.weight(WIDTH), net.do("mul", mean, factor))
    model = net.end(net.do("add", net.do("add", net.do("mul", x, factor), shift), x))
    structure = build(model)
    (found,) = blocks(model, None, structure)
    assert (found.name, operators(model, structure, found).total()) == ("layer norm", 11)


def test_what_only_resembles_a_block_is_not_called_one():
    net = Transformer()
    x = net.input()
    pooled = net.do("mean", x)
    squeezed = net.linear(net.do("Relu", net.linear(pooled, WIDTH, 4)), 4, WIDTH)
    x = net.do("mul", x, net.do("sigmoid", squeezed))
    length = net.do("root", net.do("mean", net.do("Abs", x)))
    classes = net.linear(net.do("Relu", net.linear(net.do("div", x, length), WIDTH, 64)), 64, 10)
    assert blocks(net.end(net.do("TopK", net.softmax(classes), net.number(5)))) == []


def test_loose_arithmetic_gets_a_modest_title():
    net = Transformer()
    x = net.input()
    for number in range(2):
        for op in ("Abs", "Log", "Floor", "Softmax", "IsNaN") if number else ():
            x = net.op(op, x)
        x = net.residual(
            net.residual(net.residual(x, 4 + number, f"part{number}"), 6, f"part{number}"), 7, f"part{number}"
        )
    structure = build(net.end(x))
    assert titles(structure, structure.full[0]) == ["part0", "arithmetic", "part1"]


def test_a_cast_is_plumbing_only_if_it_changes_nothing():
    net = Transformer()
    same = net.do("Cast", net.linear(net.input()), to=1)
    other = net.do("Cast", same, to=10)
    noise = build(net.end(other)).noise
    assert (noise[same.producer], noise[other.producer]) == (Noise.PLUMBING, Noise.NONE)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("llama_kv_ts.onnx", "Decoder, 6 layers, width 64, 4 heads (2 KV), gated feed-forward"),
        ("gemma3.onnx", "Decoder, 12 layers, width 64, 4 heads (2 KV), window 8 in 10, gated feed-forward"),
        ("mixtral.onnx", "Decoder, 4 layers, width 64, 4 heads (2 KV), 8 experts (2 chosen)"),
        ("swin.onnx", "Encoder, 2 layers, width 12, 1 head, 7×7 windows, feed-forward"),
        ("whisper.onnx", "Encoder, 4 layers, width 64, 4 heads, feed-forward"),
    ],
)
def test_real_exports_are_summed_up(corpus, name, expected):
    assert lines(loading.read(corpus.parent / "zoo" / "exports" / name))[0] == expected


def test_a_model_that_is_much_convolution_says_so_first(corpus):
    unet = loading.read(corpus.parent / "zoo" / "exports" / "unet.onnx")
    kernels = [node.inputs[1] for node in unet.nodes if node.op == "Conv"]
    assert lines(unet)[0].startswith(f"{len(kernels)} convolutions with ")


@pytest.mark.parametrize("names", [("vit.onnx", "vit_qdq.onnx", "vit.pt2"), ("qwen3.onnx", "qwen3.pt2")])
def test_quantize_pairs_and_bookkeeping_leave_the_picture_of_a_layer_alone(corpus, names):
    def layer(name):
        structure = build(loading.read(corpus.parent / "zoo" / "exports" / name))
        first = scopes(structure.full[0], "repeat")[0].children[1]
        shown = (
            child
            for child in first.children
            if any(not structure.noise[at] and not structure.folded[at] for at in nodes_in(child))
        )
        return ["join" if isinstance(child, int) else child.block for child in shown]

    assert list(map(layer, names)) == [["norm", "attention", "join", "norm", "feed-forward", "join"]] * len(
        names
    )


def test_heads_are_counted_where_a_reshape_has_its_sizes_as_an_attribute():
    net = Transformer("pt2")
    net.reshape = lambda x, *sizes: net.do("reshape", x, size=list(sizes))
    assert only(net.end(net.attention(net.input())), "attention").facts == GROUPED
