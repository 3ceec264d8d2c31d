"""GPT-2 and GPT-NeoX."""

from dataclasses import replace

from opscope.checkpoints.builder import Builder
from opscope.checkpoints.families.family import Family
from opscope.checkpoints.families.language import Language
from opscope.checkpoints.parts import rotary
from opscope.checkpoints.parts.attention import Attention
from opscope.checkpoints.parts.layers import ACTIVATIONS, FeedForward, Norm, embedding, positions
from opscope.checkpoints.settings import Settings
from opscope.ir import Value


def _gpt2(b: Builder, s: Settings, ids: Value) -> Value:
    width, size, context = s.size("n_embd"), s.share("n_embd", "n_head"), s.size("n_positions")
    norm = Norm(width, s.number("layer_norm_epsilon"))
    attention = Attention(width, width // size, size, 0, ("c_attn",), "c_proj", in_out=True, is_causal=True)
    activation = s.choice("activation_function", ACTIVATIONS)
    feed = FeedForward(width, s.size("n_inner", 4 * width), activation, "c_fc", "c_proj", None, True, True)
    scale = size**-0.5 if s.flag("scale_attn_weights") else 1.0
    b.model.metadata["Context length"] = f"{context:,}"

    x = embedding(b, "wte", ids, s.size("vocab_size"), width)
    x = b.op("Add", x, embedding(b, "wpe", positions(b, ids), context, width))
    for layer in b.layers("h", s.size("n_layer"), "GPT2Block"):
        scaled = replace(
            attention, scale=scale / (layer + 1 if s.flag("scale_attn_by_inverse_layer_idx") else 1)
        )
        x = b.op("Add", x, scaled(b, "attn", norm(b, "ln_1", x), "GPT2Attention", cache=f"present.{layer}"))
        x = b.op("Add", x, feed(b, "mlp", norm(b, "ln_2", x), "GPT2MLP"))
    return norm(b, "ln_f", x)


def _neox(b: Builder, s: Settings, ids: Value) -> Value:
    width, size = s.size("hidden_size"), s.share("hidden_size", "num_attention_heads")
    norm, bias = Norm(width, s.number("layer_norm_eps")), s.flag("attention_bias")
    activation = s.choice("hidden_act", ACTIVATIONS)
    feed = FeedForward(
        width, s.size("intermediate_size"), activation, "dense_h_to_4h", "dense_4h_to_h", None, True
    )
    rope = rotary.rope_settings(s)
    share = rope.number("partial_rotary_factor", s.number("rotary_pct", s.number("partial_rotary_factor")))
    angles = rotary.frequencies(s, rope, s.number("rotary_emb_base", s.number("rope_theta")))
    b.model.metadata["Context length"] = f"{s.size('max_position_embeddings'):,}"

    x = embedding(b, "embed_in", ids, s.size("vocab_size"), width)
    turn = rotary.tables(b, rotary.position_ids(b, ids), int(size * min(share, 1)), angles)
    attention = Attention(
        width, width // size, size, 0, ("query_key_value",), "dense", (bias, bias, bias, bias)
    )
    attention = replace(attention, head_by_head=True, rotary=turn, is_causal=True)
    for layer in b.layers("layers", s.size("num_hidden_layers"), "GPTNeoXLayer"):
        given = norm(b, "input_layernorm", x)
        attended = b.op(
            "Add", x, attention(b, "attention", given, "GPTNeoXAttention", cache=f"present.{layer}")
        )
        given = norm(b, "post_attention_layernorm", x if s.flag("use_parallel_residual") else attended)
        x = b.op("Add", attended, feed(b, "mlp", given, "GPTNeoXMLP"))
    return norm(b, "final_layer_norm", x)


FAMILIES = {
    "gpt2": Family(
        "transformer",
        Language("GPT2", _gpt2, "transformer", "wte", tagger="classifier", width="n_embd").classes(
            "LMHeadModel"
        ),
        {
            "vocab_size": 50257,
            "n_positions": 1024,
            "n_embd": 768,
            "n_layer": 12,
            "n_head": 12,
            "activation_function": "gelu_new",
            "layer_norm_epsilon": 1e-5,
            "scale_attn_weights": True,
            "tie_word_embeddings": True,
        },
        {"n_special": 0},
        "n_ctx predict_special_tokens reorder_and_upcast_attn",
    ),
    "gpt_neox": Family(
        "gpt_neox",
        Language("GPTNeoX", _neox, "gpt_neox", "embed_in", "embed_out", "classifier").classes(),
        {
            "vocab_size": 50432,
            "hidden_size": 6144,
            "num_hidden_layers": 44,
            "num_attention_heads": 64,
            "intermediate_size": 24576,
            "hidden_act": "gelu",
            "max_position_embeddings": 2048,
            "layer_norm_eps": 1e-5,
            "use_parallel_residual": True,
            "attention_bias": True,
            "partial_rotary_factor": 0.25,
            "rope_theta": 1e4,
        },
        ignored="is_decoder",
        renames=((r"^lm_head\.", "embed_out."),),
    ),
}
