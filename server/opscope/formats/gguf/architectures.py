"""The architectures whose graphs are derived, and what each of their tensors is called in transformers."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from opscope.checkpoints.description import Conversion
from opscope.formats.gguf import settings
from opscope.formats.gguf.keys import Keys

_NAME = re.compile(r"((?:enc\.|dec\.)?blk\.)(\d{1,6})\.(.+)", re.S)


class Architecture(NamedTuple):
    settings: Callable[[Keys], settings.Settings]
    # Without `.weight` or `.bias`, unless that changes too. `#` is a layer's number, and `*` any expert's.
    names: Mapping[str, str]
    conversions: tuple[Conversion, ...] = ()
    head: str | None = "ForCausalLM"  # how the name of its class ends; None if the tensors decide

    def translated(self, name: str) -> str | None:
        layer = _NAME.fullmatch(name)
        general = f"{layer[1]}#.{layer[3]}" if layer else name
        stem, dot, role = general.rpartition(".")
        found = self.names.get(general) or (stem in self.names and self.names[stem] + dot + role)
        return found.replace("#", layer[2] if layer else "#") if found else None


def _pairs(text: str, ours: str = "", theirs: str = "") -> dict[str, str]:
    return {ours + key: theirs + name for key, _, name in (pair.partition("=") for pair in text.split())}


def _layers(text: str) -> dict[str, str]:
    return _pairs(text, "blk.#.", "model.layers.#.")


def _experts(scope: str, gate: str, up: str, down: str) -> dict[str, str]:
    each = f"{scope}.experts.*"
    matrices = f"ffn_gate_exps={each}.{gate} ffn_up_exps={each}.{up} ffn_down_exps={each}.{down}"
    return _layers(f"ffn_gate_inp={scope}.gate {matrices}")


def _shared(scope: str) -> dict[str, str]:
    return _layers(" ".join(f"ffn_{role}_shexp=mlp.{scope}.{role}_proj" for role in ("gate", "up", "down")))


def _t5_stack(ours: str, theirs: str, sublayers: Mapping[str, str]) -> dict[str, str]:
    found = {f"{ours}.output_norm": f"{theirs}.final_layer_norm"}
    for number, (kind, module) in enumerate(sublayers.items()):
        parts = "q=q k=k v=v o=o rel_b=relative_attention_bias"
        if kind == "ffn":
            parts = "gate=wi_0 up=wi down=wo"
        ours_here, layer = f"{ours}.blk.#.{kind}_", f"{theirs}.block.#.layer.{number}."
        found |= _pairs(parts, ours_here, f"{layer}{module}.") | _pairs("norm=layer_norm", ours_here, layer)
    return found


_DECODER = _pairs("token_embd=model.embed_tokens output_norm=model.norm output=lm_head") | _layers(
    """attn_norm=input_layernorm ffn_norm=post_attention_layernorm
    attn_q=self_attn.q_proj attn_k=self_attn.k_proj attn_v=self_attn.v_proj attn_output=self_attn.o_proj
    attn_q_norm=self_attn.q_norm attn_k_norm=self_attn.k_norm
    ffn_gate=mlp.gate_proj ffn_up=mlp.up_proj ffn_down=mlp.down_proj"""
)
_EXPERTS = _DECODER | _experts("mlp", "gate_proj", "up_proj", "down_proj")
_LLAMA = _DECODER | _experts("block_sparse_moe", "w1", "w3", "w2")
_LLAMA |= {  # before experts were stored together
    f"blk.#.ffn_{role}.{expert}": f"model.layers.#.block_sparse_moe.experts.{expert}.{name}"
    for role, name in (("gate", "w1"), ("up", "w3"), ("down", "w2"))
    for expert in range(64)
}
_QWEN2_EXPERTS = _EXPERTS | _shared("shared_expert") | _layers("ffn_gate_inp_shexp=mlp.shared_expert_gate")
_GEMMA2 = _DECODER | _layers(
    """post_attention_norm=post_attention_layernorm
    ffn_norm=pre_feedforward_layernorm post_ffw_norm=post_feedforward_layernorm"""
)
_PHI3 = _DECODER | _layers("attn_qkv=self_attn.qkv_proj ffn_up=mlp.gate_up_proj")
_DEEPSEEK = {
    **_EXPERTS,
    **_shared("shared_experts"),
    **_layers("exp_probs_b.bias=mlp.gate.e_score_correction_bias"),
    **_pairs(
        """eh_proj=eh_proj embed_tokens=embed_tokens enorm=enorm hnorm=hnorm
        shared_head_head=shared_head.head shared_head_norm=shared_head.norm""",
        "blk.#.nextn.",
        "model.layers.#.",
    ),
    **_pairs(
        """q_a=q_a_proj q_a_norm=q_a_layernorm q_b=q_b_proj kv_a_mqa=kv_a_proj_with_mqa
        kv_a_norm=kv_a_layernorm kv_b=kv_b_proj k_b=k_b_proj v_b=v_b_proj""",
        "blk.#.attn_",
        "model.layers.#.self_attn.",
    ),
}
_GPT_OSS = _EXPERTS | _layers(
    """post_attention_norm=post_attention_layernorm attn_sinks.weight=self_attn.sinks
    ffn_gate_inp=mlp.router"""
)
_GPT2 = _pairs(
    "token_embd=transformer.wte position_embd=transformer.wpe output_norm=transformer.ln_f output=lm_head"
) | _pairs(
    """attn_norm=ln_1 attn_qkv=attn.c_attn attn_output=attn.c_proj
    ffn_norm=ln_2 ffn_up=mlp.c_fc ffn_down=mlp.c_proj""",
    "blk.#.",
    "transformer.h.#.",
)
_NEOX = _pairs(
    "token_embd=gpt_neox.embed_in output_norm=gpt_neox.final_layer_norm output=embed_out"
) | _pairs(
    """attn_norm=input_layernorm attn_qkv=attention.query_key_value attn_output=attention.dense
    ffn_norm=post_attention_layernorm ffn_up=mlp.dense_h_to_4h ffn_down=mlp.dense_4h_to_h""",
    "blk.#.",
    "gpt_neox.layers.#.",
)
_BERT = {
    **_pairs("cls=bert.pooler.dense cls.output=classifier"),
    **_pairs(
        """token_embd=word_embeddings position_embd=position_embeddings token_types=token_type_embeddings
        token_embd_norm=LayerNorm""",
        theirs="bert.embeddings.",
    ),
    **_pairs(
        """attn_q=attention.self.query attn_k=attention.self.key attn_v=attention.self.value
        attn_output=attention.output.dense attn_output_norm=attention.output.LayerNorm
        ffn_up=intermediate.dense ffn_down=output.dense layer_output_norm=output.LayerNorm""",
        "blk.#.",
        "bert.encoder.layer.#.",
    ),
}
_T5 = {
    **_pairs("token_embd=shared output=lm_head"),
    **_t5_stack("enc", "encoder", {"attn": "SelfAttention", "ffn": "DenseReluDense"}),
    **_t5_stack(
        "dec", "decoder", {"attn": "SelfAttention", "cross_attn": "EncDecAttention", "ffn": "DenseReluDense"}
    ),
}

ARCHITECTURES = {
    "llama": Architecture(settings.llama, _LLAMA, ("rope-interleaved",)),
    "qwen2": Architecture(settings.qwen2, _DECODER),
    "qwen3": Architecture(settings.qwen3, _DECODER),
    "qwen2moe": Architecture(settings.qwen2moe, _QWEN2_EXPERTS),
    "qwen3moe": Architecture(settings.qwen3moe, _EXPERTS),
    "gemma": Architecture(settings.gemma, _DECODER, ("norms-offset",)),
    "gemma2": Architecture(settings.gemma2, _GEMMA2, ("norms-offset",)),
    "gemma3": Architecture(settings.gemma3, _GEMMA2, ("norms-offset",)),
    "phi3": Architecture(settings.phi3, _PHI3),
    "deepseek2": Architecture(settings.deepseek2, _DEEPSEEK),
    "gpt-oss": Architecture(settings.gpt_oss, _GPT_OSS),
    "gpt2": Architecture(settings.gpt2, _GPT2, ("linear-out-in",), "LMHeadModel"),
    "gptneox": Architecture(settings.gptneox, _NEOX, ("qkv-in-thirds",)),
    "bert": Architecture(settings.bert, _BERT, head=None),
    "t5": Architecture(settings.t5, _T5, head="ForConditionalGeneration"),
    "t5encoder": Architecture(settings.t5, _T5, head="EncoderModel"),
}
