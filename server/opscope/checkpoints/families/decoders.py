"""Llama and its relatives."""

from dataclasses import replace

from opscope.checkpoints.binding import Renames
from opscope.checkpoints.builder import Builder
from opscope.checkpoints.families.decoder import FULL, LINEAR, SLIDING, Decoder
from opscope.checkpoints.families.family import Family
from opscope.checkpoints.families.language import Language
from opscope.checkpoints.parts.experts import Experts
from opscope.checkpoints.parts.layers import FeedForward, linear
from opscope.checkpoints.settings import Settings
from opscope.ir import Json, Value

_SIZES = "vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads"


def _defaults(sizes: tuple[int | None, ...], context: int, **others: Json) -> dict[str, Json]:
    common = {
        "hidden_act": "silu",
        "rms_norm_eps": 1e-6,
        "rope_theta": 1e4,
        "max_position_embeddings": context,
    }
    return dict(zip(_SIZES.split(), sizes, strict=True)) | common | others


def _family(
    decoder: Decoder,
    defaults: dict[str, Json],
    ignored: str = "",
    renames: Renames = (),
    adopted: str = "",
    **fixed: Json,
) -> Family:
    return Family(
        "model", Language(decoder.name, decoder).classes(), defaults, fixed, ignored, renames, adopted
    )


def _alternating(_s: Settings, layer: int) -> str:
    return FULL if layer % 2 else SLIDING


def _late_windows(s: Settings, layer: int) -> str:
    return SLIDING if layer >= s.size("max_window_layers", least=0) else FULL


def _early_windows(s: Settings, layer: int) -> str:
    return _alternating(s, layer) if layer < s.size("max_window_layers", least=0) else FULL


def _experts(s: Settings, dense: FeedForward, count: int) -> Experts:
    hidden = s.size("moe_intermediate_size") if s.knows("moe_intermediate_size") else dense.hidden
    return Experts(dense.width, hidden, count, s.size("num_experts_per_tok"), dense.activation)


def _mixtral(b: Builder, s: Settings, dense: FeedForward, _layer: int, x: Value) -> Value:
    experts = _experts(s, dense, s.size("num_local_experts"))
    with b.scope("mlp", "SparseMoeBlock"):
        return experts(b, x, experts.route_by_softmax(b, x, True))


def _qwen(b: Builder, s: Settings, dense: FeedForward, layer: int, x: Value) -> Value | None:
    count = s.size("num_local_experts", s.size("num_experts", least=0), least=0)
    if not isinstance(plain := s.get("mlp_only_layers") or [], list):
        raise s.refusal("mlp_only_layers")
    if (layer + 1) % s.size("decoder_sparse_step") or layer in plain or not count:
        return None
    experts = _experts(s, dense, count)
    with b.scope("mlp", "SparseMoeBlock"):
        routed = experts(b, x, experts.route_by_softmax(b, x, s.flag("norm_topk_prob")))
        if not s.knows("shared_expert_intermediate_size"):
            return routed
        shared = replace(dense, hidden=s.size("shared_expert_intermediate_size"))(b, "shared_expert", x)
        gate = b.op("Sigmoid", linear(b, "shared_expert_gate", x, dense.width, 1, False))
        return b.op("Add", routed, b.op("Mul", gate, shared))


def _deepseek(b: Builder, s: Settings, dense: FeedForward, layer: int, x: Value) -> Value | None:
    if layer < s.size("first_k_dense_replace", least=0):
        return None
    experts = _experts(s, dense, s.size("n_routed_experts"))
    groups, top_groups = s.size("n_group"), s.size("topk_group")
    if top_groups > groups or s.share("n_routed_experts", "n_group") < 2:
        raise s.refusal("n_group")
    with b.scope("mlp", "MoE"):
        normalises, factor = s.flag("norm_topk_prob"), s.number("routed_scaling_factor")
        routed = experts(b, x, experts.route_in_groups(b, x, groups, top_groups, normalises, factor))
        shared = replace(dense, hidden=experts.hidden * s.size("n_shared_experts"))
        return b.op("Add", routed, shared(b, "shared_experts", x))


def _gpt_oss(b: Builder, s: Settings, dense: FeedForward, _layer: int, x: Value) -> Value:
    clamp = s.number("swiglu_limit"), s.number("swiglu_alpha")
    experts = replace(_experts(s, dense, s.size("num_local_experts")), clamp=clamp)
    s.expect(experts_per_token=experts.top_k)
    with b.scope("mlp", "GptOssMLP"):
        return experts(b, x, experts.route_then_softmax(b, x))


_QWEN_WINDOWS = {"use_sliding_window": False, "sliding_window": 4096}
_QWEN_LAYERS = _QWEN_WINDOWS | {"max_window_layers": 28, "layer_types": None}
_QWEN_DENSE = _defaults((151936, 4096, 22016, 32, 32, 32), 32768, **_QWEN_LAYERS)
_QWEN_SHARED = "moe_intermediate_size num_experts num_experts_per_tok shared_expert_intermediate_size"


def _qwen_experts(*sizes: int) -> dict[str, Json]:
    return {"decoder_sparse_step": 1, "norm_topk_prob": False} | dict(
        zip(_QWEN_SHARED.split(), sizes, strict=False)
    )


_GEMMA = Decoder("Gemma", has_offset_norms=True, scales_embedding=True)
_GEMMA2 = replace(
    _GEMMA, name="Gemma2", pattern=_alternating, activation="hidden_activation", has_outer_norms=True
)
GEMMA3 = replace(
    _GEMMA2,
    name="Gemma3",
    pattern=lambda s, layer: SLIDING if (layer + 1) % s.size("sliding_window_pattern") else FULL,
    has_qk_norm=True,
)
_GEMMA_COMMON = {"head_dim": 256, "tie_word_embeddings": True, "attention_bias": False}
_GEMMA2_DEFAULTS = _defaults(
    (256000, 2304, 9216, 26, 8, 4),
    8192,
    **_GEMMA_COMMON,
    hidden_activation="gelu_pytorch_tanh",
    query_pre_attn_scalar=256,
    sliding_window=4096,
    layer_types=None,
    final_logit_softcapping=30.0,
    attn_logit_softcapping=50.0,
)
GEMMA3_DEFAULTS = _GEMMA2_DEFAULTS | {
    "vocab_size": 262208,
    "max_position_embeddings": 131072,
    "final_logit_softcapping": None,
    "attn_logit_softcapping": None,
    "sliding_window_pattern": 6,
    "rope_theta": 1e6,
    "rope_local_base_freq": 1e4,
}
_gemma3 = _family(GEMMA3, GEMMA3_DEFAULTS)

FAMILIES = {
    "llama": _family(
        Decoder("Llama"),
        _defaults((32000, 4096, 11008, 32, 32, None), 2048, attention_bias=False, mlp_bias=False),
        "is_llama_config",
    ),
    "mistral": _family(
        Decoder("Mistral"),
        _defaults((32000, 4096, 14336, 32, 32, 8), 131072, sliding_window=4096, layer_types=None),
    ),
    "mixtral": _family(
        Decoder("Mixtral", mixture=_mixtral),
        _defaults(
            (32000, 4096, 14336, 32, 32, 8),
            131072,
            rms_norm_eps=1e-5,
            rope_theta=1e6,
            sliding_window=None,
            num_local_experts=8,
            num_experts_per_tok=2,
        ),
        renames=(
            (r"\.block_sparse_moe\.", ".mlp."),
            (r"\.w1\.", ".gate_proj."),
            (r"\.w2\.", ".down_proj."),
            (r"\.w3\.", ".up_proj."),
        ),
    ),
    "qwen2": _family(Decoder("Qwen2", _late_windows, qkv_bias=True), _QWEN_DENSE),
    "qwen2_moe": _family(
        Decoder("Qwen2Moe", _early_windows, _qwen),
        _defaults((151936, 2048, 5632, 24, 16, 16), 32768, qkv_bias=True, **_QWEN_LAYERS)
        | _qwen_experts(1408, 60, 4, 5632),
    ),
    "qwen3": _family(
        Decoder("Qwen3", _late_windows, has_qk_norm=True),
        _QWEN_DENSE | {"head_dim": 128, "attention_bias": False},
    ),
    "qwen3_moe": _family(
        Decoder("Qwen3Moe", mixture=_qwen, has_qk_norm=True),
        _defaults((151936, 2048, 6144, 24, 32, 4), 32768, attention_bias=False, **_QWEN_WINDOWS)
        | _qwen_experts(768, 128, 8),
        "max_window_layers",
        shared_expert_intermediate_size=0,
    ),
    "qwen3_next": _family(
        Decoder(
            "Qwen3Next",
            lambda s, layer: LINEAR if (layer + 1) % s.size("full_attention_interval") else FULL,
            _qwen,
            "gated",
            has_qk_norm=True,
            has_offset_norms=True,
        ),
        _defaults(
            (151936, 2048, 5632, 48, 16, 2),
            32768,
            head_dim=256,
            attention_bias=False,
            partial_rotary_factor=0.25,
            layer_types=None,
            full_attention_interval=4,
            linear_conv_kernel_dim=4,
            linear_key_head_dim=128,
            linear_value_head_dim=128,
            linear_num_key_heads=16,
            linear_num_value_heads=32,
        )
        | _qwen_experts(512, 512, 10, 512)
        | {"norm_topk_prob": True},
    ),
    "gemma": _family(
        replace(_GEMMA, activation_names=(("gelu", "gelu_pytorch_tanh"),)),  # as the first releases meant it
        _defaults((256000, 3072, 24576, 28, 16, 16), 8192, **_GEMMA_COMMON, hidden_act="gelu_pytorch_tanh"),
        hidden_activation="gelu_pytorch_tanh",
    ),
    "gemma2": _family(_GEMMA2, _GEMMA2_DEFAULTS, "hidden_act sliding_window_size"),
    "gemma3_text": replace(
        _gemma3,
        classes={name.replace("3Model", "3TextModel"): build for name, build in _gemma3.classes.items()},
    ),
    "phi3": _family(
        Decoder("Phi3", is_fused=True, rope_names=(("su", "longrope"), ("yarn", "longrope"))),
        _defaults(
            (32064, 3072, 8192, 32, 32, None),
            4096,
            rms_norm_eps=1e-5,
            sliding_window=None,
            partial_rotary_factor=1.0,
            original_max_position_embeddings=4096,
        ),
        adopted="phi3",
        interpolate_factor=1,
        full_attn_mod=1,
    ),
    "deepseek_v3": _family(
        Decoder("DeepseekV3", mixture=_deepseek, mixer="latent"),
        _defaults(
            (129280, 7168, 18432, 61, 128, None),
            4096,
            moe_intermediate_size=2048,
            n_shared_experts=1,
            n_routed_experts=256,
            routed_scaling_factor=2.5,
            n_group=8,
            topk_group=4,
            num_experts_per_tok=8,
            first_k_dense_replace=3,
            norm_topk_prob=True,
            kv_lora_rank=512,
            q_lora_rank=1536,
            qk_rope_head_dim=64,
            qk_nope_head_dim=128,
            v_head_dim=128,
            rope_interleave=True,
            num_nextn_predict_layers=1,
        ),
        "ep_size seq_aux",
        adopted="deepseek",
        moe_layer_freq=1,
        scoring_func="sigmoid",
        topk_method="noaux_tc",
    ),
    "gpt_oss": _family(
        Decoder("GptOss", _alternating, _gpt_oss, "sinks"),
        _defaults(
            (201088, 2880, 2880, 36, 64, 8),
            131072,
            head_dim=64,
            rms_norm_eps=1e-5,
            attention_bias=True,
            sliding_window=128,
            layer_types=None,
            num_local_experts=128,
            num_experts_per_tok=4,
            swiglu_alpha=1.702,
            swiglu_limit=7.0,
            rope_theta=150000.0,
            rope_parameters={
                "rope_type": "yarn",
                "factor": 32.0,
                "beta_fast": 32.0,
                "beta_slow": 1.0,
                "truncate": False,
                "original_max_position_embeddings": 4096,
            },
        ),
        "initial_context_length",
    ),
}
