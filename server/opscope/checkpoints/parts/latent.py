"""Latent attention, which caches one short vector for each token and expands it into keys and values."""

import math

from opscope.checkpoints.builder import Builder
from opscope.checkpoints.parts.layers import Norm, linear
from opscope.checkpoints.parts.rotary import Rotary
from opscope.checkpoints.settings import Settings
from opscope.ir import Value

_EPSILON = 1e-6  # of the two inner norms, whatever the configuration says of the others


def latent_attention(b: Builder, s: Settings, rope: Settings, x: Value, rotary: Rotary, cache: str) -> Value:
    width, heads, bias = s.size("hidden_size"), s.size("num_attention_heads"), s.flag("attention_bias")
    plain, turning, value = s.size("qk_nope_head_dim"), s.size("qk_rope_head_dim"), s.size("v_head_dim")
    size, rank = plain + turning, s.size("kv_lora_rank")
    s.expect(num_key_value_heads=heads, qk_head_dim=size)

    if s.get("q_lora_rank") is None:
        q = linear(b, "q_proj", x, width, heads * size, False)
    else:
        inner = s.size("q_lora_rank")
        q = Norm(inner, _EPSILON, True)(b, "q_a_layernorm", linear(b, "q_a_proj", x, width, inner, bias))
        q = linear(b, "q_b_proj", q, inner, heads * size, False)
    q_plain, q_turned = b.split(b.regroup(q, heads, size), plain, turning)
    q_turned = b.regroup(rotary(b, b.regroup(q_turned, heads * turning), heads, turning), heads, turning)
    q = b.regroup(b.op("Concat", q_plain, q_turned, axis=-1), heads * size)

    latent, k_turned = b.split(linear(b, "kv_a_proj_with_mqa", x, width, rank + turning, bias), rank, turning)
    latent = Norm(rank, _EPSILON, True)(b, "kv_a_layernorm", latent)
    k_turned = rotary(b, k_turned, 1, turning)
    b.keep(f"{cache}.key_value_latent", latent)
    b.keep(f"{cache}.key_rope", k_turned)
    if b.has("k_b_proj.weight"):
        k_plain = b.op(
            "Einsum", latent, b.weight("k_b_proj.weight", heads, rank, plain), equation="bsr,hrd->bshd"
        )
        v = b.op("Einsum", latent, b.weight("v_b_proj.weight", heads, value, rank), equation="bsr,hdr->bshd")
    else:
        expanded = linear(b, "kv_b_proj", latent, rank, heads * (plain + value), False)
        k_plain, v = b.split(b.regroup(expanded, heads, plain + value), plain, value)
    k_turned = b.op("Tile", b.regroup(k_turned, 1, turning), b.integers(1, 1, heads, 1))
    k = b.regroup(b.op("Concat", k_plain, k_turned, axis=-1), heads * size)

    scale = size**-0.5 * _stretch(rope) ** 2
    v = b.regroup(v, heads * value)
    x = b.op("Attention", q, k, v, q_num_heads=heads, kv_num_heads=heads, is_causal=1, scale=scale)
    return linear(b, "o_proj", x, heads * value, width, bias)


def _stretch(rope: Settings) -> float:
    """YaRN sharpens the scores of a model whose context was stretched."""
    if not rope.get("mscale_all_dim"):
        return 1.0
    return 1 + 0.1 * rope.number("mscale_all_dim") * math.log(max(rope.number("factor"), 1))
