"""Each architecture's keys as the settings of its family.

Where a file is silent, the answer is what llama.cpp assumes, since that is what runs it.
"""

from opscope.checkpoints import NotDerivable
from opscope.formats.gguf.keys import Keys
from opscope.ir import Json

Settings = dict[str, Json]  # with the family as "model_type"

_MOST_LAYERS = 10_000
_YARN = {
    "beta_fast": "beta_fast",
    "beta_slow": "beta_slow",
    "attn_factor": "attention_factor",
    "truncate": "truncate",
}
_SIGMOID = 2  # as `expert_gating_func`


def llama(keys: Keys) -> Settings:
    """Mistral and Mixtral are stored as this too."""
    found = _decoder(keys, "llama") | _biases(keys)
    if keys.whole("expert_count", 0):
        del found["attention_bias"], found["mlp_bias"]
        return found | _experts(keys, "num_local_experts") | {"model_type": "mixtral", "sliding_window": None}
    keys.only("expert_used_count", 0)
    return found


def qwen2(keys: Keys) -> Settings:
    return _decoder(keys, "qwen2")


def qwen3(keys: Keys) -> Settings:
    return _decoder(keys, "qwen3") | {"attention_bias": _biases(keys)["attention_bias"]}


def qwen2moe(keys: Keys) -> Settings:
    keys.pass_over("expert_shared_feed_forward_length")
    shared = {"shared_expert_intermediate_size": keys.size("blk.0.ffn_up_shexp.weight", 0)}
    return _decoder(keys, "qwen2_moe") | _narrow_experts(keys) | shared | {"norm_topk_prob": False}


def qwen3moe(keys: Keys) -> Settings:
    return _decoder(keys, "qwen3_moe") | _narrow_experts(keys) | {"norm_topk_prob": True}


def gemma(keys: Keys) -> Settings:
    return _decoder(keys, "gemma")


def gemma2(keys: Keys) -> Settings:
    found = _decoder(keys, "gemma2")
    return found | {
        **_windows(keys, keys.whole("attention.sliding_window", 4096), 2),
        "query_pre_attn_scalar": _query_scalar(found, largest=46),
        "attn_logit_softcapping": keys.real("attn_logit_softcapping", 50) or None,
        "final_logit_softcapping": keys.real("final_logit_softcapping", 30) or None,
    }


def gemma3(keys: Keys) -> Settings:
    found = _decoder(keys, "gemma3_text")
    return found | {
        **_windows(keys, keys.whole("attention.sliding_window", 0), 6),
        "query_pre_attn_scalar": _query_scalar(found, largest=62),
        "rope_local_base_freq": keys.real("rope.freq_base_swa", 10_000),
        "final_logit_softcapping": keys.real("final_logit_softcapping", 0) or None,
    }


def phi3(keys: Keys) -> Settings:
    found = _decoder(keys, "phi3", may_rotate_part=True)
    found["sliding_window"] = keys.whole("attention.sliding_window", 0) or None
    return found


def deepseek2(keys: Keys) -> Settings:
    if keys.whole("expert_gating_func", 0) != _SIGMOID:
        raise NotDerivable("its experts are chosen as in DeepSeek-V2, and only DeepSeek-V3 is known")
    # Files for the absorbed form of the attention describe its cache, and give the heads' sizes apart.
    suffix = "_mla" if keys.whole("attention.key_length_mla", 0) else ""
    keys.pass_over(*(f"attention.{key}" for key in ("key_length", "value_length", "value_length_mla")))
    keys.pass_over("attention.head_count_kv", "expert_feed_forward_length")
    speculative = keys.whole("nextn_predict_layers", 0)  # they are among the blocks, and run apart
    rotated, found = keys.whole("rope.dimension_count"), _stack(keys, "deepseek_v3") | _rope(keys)
    if multiplier := keys.real("rope.scaling.yarn_log_multiplier", 0):
        scale = round(multiplier * 10, 6)
        found["rope_scaling"] = (found["rope_scaling"] or {}) | {"mscale": scale, "mscale_all_dim": scale}
    return found | {
        **_experts(keys, "n_routed_experts"),
        "num_hidden_layers": found["num_hidden_layers"] - speculative,
        "num_nextn_predict_layers": speculative,
        "rms_norm_eps": keys.real("attention.layer_norm_rms_epsilon"),
        "tie_word_embeddings": not keys.has_tensor("output.weight"),
        "num_key_value_heads": found["num_attention_heads"],
        "q_lora_rank": keys.whole("attention.q_lora_rank", 0) or None,
        "kv_lora_rank": keys.whole("attention.kv_lora_rank"),
        "qk_rope_head_dim": rotated,
        "qk_nope_head_dim": keys.whole(f"attention.key_length{suffix}") - rotated,
        "v_head_dim": keys.whole(f"attention.value_length{suffix}"),
        "first_k_dense_replace": keys.whole("leading_dense_block_count", 0),
        "moe_intermediate_size": keys.whole("expert_feed_forward_length"),
        "n_shared_experts": keys.whole("expert_shared_count"),
        "n_group": keys.whole("expert_group_count", 1) or 1,
        "topk_group": keys.whole("expert_group_used_count", 1) or 1,
        "norm_topk_prob": bool(keys.whole("expert_weights_norm", 0)),
        "routed_scaling_factor": keys.real("expert_weights_scale", 0) or 1.0,
    }


def gpt_oss(keys: Keys) -> Settings:
    found = _decoder(keys, "gpt_oss") | _experts(keys, "num_local_experts")
    keys.only("rope.freq_base_swa", found["rope_theta"])
    found["intermediate_size"] = keys.whole("expert_feed_forward_length", found["intermediate_size"])
    return found | _windows(keys, keys.whole("attention.sliding_window"), 2)


def gpt2(keys: Keys) -> Settings:
    found = _plain_heads(keys, _stack(keys, "gpt2"))
    return {
        "model_type": "gpt2",
        "vocab_size": found["vocab_size"],
        "n_embd": found["hidden_size"],
        "n_layer": found["num_hidden_layers"],
        "n_head": found["num_attention_heads"],
        "n_inner": found["intermediate_size"],
        "n_positions": keys.size("position_embd.weight", 0),
        "layer_norm_epsilon": keys.real("attention.layer_norm_epsilon"),
        "tie_word_embeddings": not keys.has_tensor("output.weight"),
    }


def gptneox(keys: Keys) -> Settings:
    found = _plain_heads(keys, _stack(keys, "gpt_neox")) | _rope(keys)
    head = _head_size(found)
    return found | {
        "partial_rotary_factor": _share(keys.whole("rope.dimension_count", head), head),
        "use_parallel_residual": bool(keys.whole("use_parallel_residual")),
        "layer_norm_eps": keys.real("attention.layer_norm_epsilon"),
        "tie_word_embeddings": not keys.has_tensor("output.weight"),
    }


def bert(keys: Keys) -> Settings:
    """RoBERTa and its kin are stored as this too, without the positions that they skip."""
    keys.only("attention.causal", 0)
    keys.pass_over("classifier.output_labels")
    return _plain_heads(keys, _stack(keys, "bert")) | {
        "max_position_embeddings": keys.size("position_embd.weight", 0),
        "type_vocab_size": keys.size("token_types.weight", 0),
        "layer_norm_eps": keys.real("attention.layer_norm_epsilon"),
        **({"num_labels": keys.size("cls.output.weight", 0)} if keys.has_tensor("cls.output.weight") else {}),
    }


def t5(keys: Keys) -> Settings:
    found = _stack(keys, "t5")
    head = keys.whole("attention.key_length", _head_size(found))
    keys.only("attention.value_length", head)
    keys.only("attention.head_count_kv", found["num_attention_heads"])
    keys.pass_over("attention.layer_norm_epsilon", "decoder_start_token_id")
    return {
        "model_type": "t5",
        "vocab_size": found["vocab_size"],
        "d_model": found["hidden_size"],
        "d_ff": found["intermediate_size"],
        "d_kv": head,
        "num_heads": found["num_attention_heads"],
        "num_layers": found["num_hidden_layers"],
        "num_decoder_layers": keys.whole("decoder_block_count", found["num_hidden_layers"]),
        "relative_attention_num_buckets": keys.whole("attention.relative_buckets_count"),
        "layer_norm_epsilon": keys.real("attention.layer_norm_rms_epsilon"),
        "feed_forward_proj": "gated-gelu" if keys.has_tensor("enc.blk.0.ffn_gate.weight") else "relu",
        "tie_word_embeddings": not keys.has_tensor("output.weight"),
    }


def _stack(keys: Keys, family: str) -> Settings:
    # Pooling is a choice of whoever runs the model, and follows the graph's end.
    keys.pass_over("vocab_size", "pooling_type", "tensor_data_layout")
    if (layers := keys.whole("block_count")) > _MOST_LAYERS:
        raise NotDerivable(f"it states {layers:,} layers")
    return {
        "model_type": family,
        "vocab_size": keys.size("token_embd.weight", 0),
        "hidden_size": keys.whole("embedding_length"),
        "intermediate_size": keys.whole("feed_forward_length"),
        "num_hidden_layers": layers,
        "num_attention_heads": keys.whole("attention.head_count"),
        "max_position_embeddings": keys.whole("context_length"),
    }


def _head_size(found: Settings) -> int:
    return int(found["hidden_size"] // max(found["num_attention_heads"], 1))


def _plain_heads(keys: Keys, found: Settings) -> Settings:
    keys.only("attention.head_count_kv", found["num_attention_heads"])
    keys.only("attention.key_length", _head_size(found))
    keys.only("attention.value_length", _head_size(found))
    return found


def _decoder(keys: Keys, family: str, may_rotate_part: bool = False) -> Settings:
    found = _stack(keys, family) | _rope(keys)
    head = keys.whole("attention.key_length", _head_size(found))
    keys.only("attention.value_length", head)
    keys.only("attention.causal", 1)
    if may_rotate_part:
        found["partial_rotary_factor"] = _share(keys.whole("rope.dimension_count", head), head)
    else:
        keys.only("rope.dimension_count", head)
    return found | {
        "head_dim": head,
        "num_key_value_heads": keys.whole("attention.head_count_kv", found["num_attention_heads"]),
        "rms_norm_eps": keys.real("attention.layer_norm_rms_epsilon"),
        "tie_word_embeddings": not keys.has_tensor("output.weight"),
    }


def _share(part: int, whole: int) -> float:
    """One that gives `part` again when it is multiplied and rounded down."""
    share = part / max(whole, 1)
    return share if int(share * whole) == part else (part + 0.5) / max(whole, 1)


def _rope(keys: Keys) -> Settings:
    factor = keys.real("rope.scaling.factor", keys.real("rope.scale_linear", 0)) or 1.0
    kind = keys.text("rope.scaling.type", "linear")
    keys.pass_over("rope.scaling.finetuned", "rope.scaling.original_context_length")
    scaling: Settings = {}
    if kind != "none" and (kind != "linear" or factor != 1):
        scaling = {"rope_type": kind, "factor": factor}
    for key, setting in _YARN.items() if kind == "yarn" else ():
        if (stated := f"rope.scaling.yarn_{key}") in keys:
            scaling[setting] = bool(keys.whole(stated)) if key == "truncate" else keys.real(stated)
    keys.only("rope.scaling.yarn_ext_factor", 1)
    if keys.has_tensor("rope_factors_long.weight"):
        scaling = {"rope_type": "longrope", "attention_factor": keys.real("rope.scaling.attn_factor", 1)}
    else:
        keys.only("rope.scaling.attn_factor", 1)
    if scaling.get("rope_type") in ("yarn", "longrope"):
        trained = keys.whole("rope.scaling.original_context_length", keys.whole("context_length"))
        scaling["original_max_position_embeddings"] = trained
    return {"rope_theta": keys.real("rope.freq_base", 10_000), "rope_scaling": scaling or None}


def _biases(keys: Keys) -> Settings:
    return {
        "attention_bias": keys.has_tensor("blk.0.attn_q.bias"),
        "mlp_bias": keys.has_tensor("blk.0.ffn_up.bias"),
    }


def _experts(keys: Keys, setting: str) -> Settings:
    return {setting: keys.whole("expert_count"), "num_experts_per_tok": keys.whole("expert_used_count")}


def _narrow_experts(keys: Keys) -> Settings:
    """Their width is not `feed_forward_length`, and older files do not state it."""
    width = keys.whole("expert_feed_forward_length", keys.size("blk.0.ffn_up_exps.weight", -2))
    return _experts(keys, "num_experts") | {"moe_intermediate_size": width}


def _windows(keys: Keys, window: int, period: int) -> Settings:
    """By default the last layer of each period sees everything."""
    pattern = "attention.sliding_window_pattern"
    slides = keys.each_layer(pattern)
    if slides is None:
        period = keys.whole(pattern, period)
        slides = tuple(not period or (layer + 1) % period > 0 for layer in range(keys.whole("block_count")))
    kinds = ["sliding_attention" if window and each else "full_attention" for each in slides]
    return {"sliding_window": window or None, "layer_types": kinds}


def _query_scalar(found: Settings, largest: int) -> int:
    """No key has it. The family's largest model, known by its layers, scales by width over heads."""
    return _head_size(found) if found["num_hidden_layers"] == largest else int(found["head_dim"])
