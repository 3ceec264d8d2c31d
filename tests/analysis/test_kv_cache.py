"""The key-value cache is known by its wiring, so the tensors' names here say nothing."""

import pytest

from tests.analysis import nets
from tests.analysis.programs import Program

SIZES = {"new": 3, "old": 5}
TOKEN = 2 * 8 * 4  # bytes of one key, or one value
X = "float[1,2,new,8] x, float[8,8] w"
PAST = "float[1,2,old,8] a, float[1,2,old,8] b"
PROJECT = "q = MatMul (x, w) k = MatMul (x, w) v = MatMul (x, w)"
APPEND = "k2 = Concat <axis = 2> (a, k) v2 = Concat <axis = 2> (b, v)"


def attend(keys, values, out="y"):
    return f"""{out}t = Transpose <perm = [0, 1, 3, 2]> ({keys}) {out}s = MatMul (q, {out}t)
        {out}p = Softmax ({out}s) {out} = MatMul ({out}p, {values})"""


@pytest.mark.parametrize(
    ("inputs", "outputs", "body", "tokens"),
    [
        pytest.param(PAST, "y, k2, v2", f"{APPEND} {attend('k2', 'v2')}", 16, id="past and present"),
        pytest.param("", "y, k, v", attend("k", "v"), 6, id="prefill"),
        pytest.param(PAST, "y, k, v", f"{APPEND} {attend('k2', 'v2')}", 16, id="only the new are returned"),
        pytest.param("", "y, kv", f"kv = Concat <axis = 0> (k, v) {attend('k', 'v')}", 6, id="stacked"),
        pytest.param(PAST, "y, k2, v2", "y, k2, v2 = Attention (q, k, v, , a, b)", 16, id="fused"),
        pytest.param(
            f"{PAST}, float[1,2,20,8] c, float[1,2,20,8] d",
            "y, z, k2, v2",
            f"{APPEND} {attend('k2', 'v2')} {attend('c', 'd', 'z')}",
            56,
            id="cross-attention reads and returns nothing",
        ),
        pytest.param(
            PAST,
            "y, k2, v2",
            f"{APPEND} up = MatMul (v2, w) {attend('k2', 'up')}",
            16,
            id="latent",
        ),
        pytest.param("", "y, yp, ys, q", attend("k", "v"), 0, id="attention maps are no cache"),
        pytest.param(PAST, "y, q", attend("a", "b"), 0, id="keys as plain inputs are no cache"),
        pytest.param(PAST, "k2, v2", APPEND, 0, id="state without attention is no cache"),
    ],
)
def test_onnx(tmp_path, inputs, outputs, body, tokens):
    proto = nets.parsed(f"net ({X}{', ' * bool(inputs)}{inputs}) => ({outputs}) {{ {PROJECT} {body} }}")
    proto.opset_import[0].version = 23
    cache = nets.analysed(nets.saved(proto, tmp_path), **SIZES).answers.memory.cache
    assert (cache.bytes, cache.unsized) == (tokens * TOKEN, 0)


def test_the_cache_is_a_formula_until_bound_and_is_not_in_the_peak(analyse):
    body = f"{PROJECT} {APPEND} y = com.microsoft.MultiHeadAttention (q, k2, v2)"
    text = f"net ({X}, {PAST}) => (y, k2, v2) {{ {body} }}"
    assert str(analyse(text).answers.memory.cache.bytes) == "128*new + 128*old"
    short, long = (analyse(text, new=3, old=old).answers.memory for old in (5, 5000))
    assert short.peak.bytes == long.peak.bytes == 4 * 3 * TOKEN
    assert long.total_bytes == 8 * 8 * 4 + 2 * 5003 * TOKEN + long.peak.bytes


def test_grouped_query_attention_with_a_shared_buffer(analyse):
    found = analyse("""net (float[1,3,48] x, float[1,2,100,8] a, float[1,2,100,8] b, int32[1] n) => (y, c, d)
        <int32 t = {8}> { y, c, d =
        com.microsoft.GroupQueryAttention <num_heads = 2, kv_num_heads = 2> (x, , , a, b, n, t) }""")
    assert found.answers.memory.cache.bytes == 200 * TOKEN


def test_a_merged_decoder_has_the_larger_cache_of_its_branches(analyse):
    first = f"{attend('k', 'v', 'f')} fk = Identity (k) fv = Identity (v)"
    text = f"""net ({X}, {PAST}, bool c) => (y, ko, vo) {{ {PROJECT} y, ko, vo = If (c) <
        then_branch = later () => (g, k2, v2) {{ {APPEND} {attend("k2", "v2", "g")} }},
        else_branch = first () => (f, fk, fv) {{ {first} }}> }}"""
    found = analyse(text, **SIZES).answers.memory
    assert (found.cache.bytes, found.cache.unsized, found.peak.unsized) == (16 * TOKEN, 0, 0)


def test_a_function_that_serves_other_tensors_too_does_not_make_them_a_cache(analyse):
    body = f"{PROJECT} k2 = local.Same (k) v2 = local.Same (v) h = local.Same (x) {attend('k2', 'v2')}"
    text = f"net ({X}) => (y, k2, v2, h) {{ {body} }} def Same (a) => (b) {{ b = Identity (a) }}"
    assert analyse(text, **SIZES).answers.memory.cache.bytes == 6 * TOKEN


def test_names_tell_where_the_attention_is_unknown(analyse):
    text = f"""net ({X}, float[1,2,5,8] past_key, float[1,2,4,8] past_conv)
        => (y, float[1,2,8,8] present_key, float[1,2,4,8] present_conv) {{
        y, present_key, present_conv = other.Mixer (x, past_key, past_conv) }}"""
    assert analyse(text, **SIZES).answers.memory.cache.bytes == 8 * TOKEN


@pytest.mark.parametrize("form", ["functional", "in place", "through a view"])
def test_pytorch_buffers_that_a_run_changes(form):
    program, shape = Program(), (1, 2, 100, 8)
    x, positions = program.input("x", 1, 2, 3, 8), program.input("at", 3, dtype="int64")
    attended, returned = [], []
    for name in "ab":
        buffer, new = program.buffer(name, *shape), program.op("relu.default", x, shape=(1, 2, 3, 8))
        if form == "functional":
            returned.append(program.op("index_put.default", buffer, positions, new, shape=shape))
            attended.append(returned[-1])
        elif form == "in place":
            attended.append(program.op("index_copy_.default", buffer, positions, new, shape=shape))
        else:
            part = program.op("slice.Tensor", buffer, shape=(1, 2, 3, 8))
            program.op("copy_.default", part, new, shape=(1, 2, 3, 8))
            attended.append(buffer)
    y = program.op("scaled_dot_product_attention.default", x, *attended, shape=(1, 2, 3, 8))
    found = program.memory(y, *returned)
    assert (found.cache.bytes, found.cache.stored) == (200 * TOKEN, 200 * TOKEN)
    assert found.total_bytes == 200 * TOKEN + found.peak.bytes
    assert found.peak.bytes < 10 * TOKEN
