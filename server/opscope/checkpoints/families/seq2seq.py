"""An encoder before a decoder: T5, BART and Whisper."""

from dataclasses import dataclass, replace
from functools import partial

from opscope.checkpoints.builder import Builder
from opscope.checkpoints.families.family import Family
from opscope.checkpoints.parts.attention import Attention, relative_bias
from opscope.checkpoints.parts.layers import (
    ACTIVATIONS,
    FeedForward,
    Norm,
    convolution,
    embedding,
    linear,
    positions,
    token,
)
from opscope.checkpoints.settings import Settings
from opscope.ir import Json, Value

_TABLES = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")


def _tie(b: Builder, s: Settings) -> None:
    b.binding.tie(*_TABLES, *(["lm_head.weight"] if s.flag("tie_word_embeddings") else []))
    b.binding.spare(r"(shared|lm_head)\.weight$|final_logits_bias$|(en|de)coder\.version$")


def _ids(b: Builder, name: str, length: str) -> Value:
    return b.input(name, "int64", "batch", length)


# T5


def _t5_feed_forward(s: Settings) -> FeedForward:
    stated = s.choice("feed_forward_proj", (*ACTIVATIONS, *(f"gated-{name}" for name in ACTIVATIONS)))
    activation = "gelu_new" if stated == "gated-gelu" else stated.removeprefix("gated-")
    activation = s.choice("dense_act_fn", ACTIVATIONS) if s.get("dense_act_fn") else activation
    s.expect(is_gated_act=stated.startswith("gated-"))
    up, gate = ("wi_1", "wi_0") if stated.startswith("gated-") else ("wi", None)
    return FeedForward(s.size("d_model"), s.size("d_ff"), activation, up, "wo", gate)


def _t5_stack(b: Builder, s: Settings, ids: Value, source: Value | None = None) -> Value:
    width, heads, count = s.size("d_model"), s.size("num_heads"), s.size("num_layers")
    norm, feed = Norm(width, s.number("layer_norm_epsilon"), True), _t5_feed_forward(s)
    cross = Attention(width, heads, s.size("d_kv"), 0, ("q", "k", "v"), "o", (False,) * 4, scale=1.0)
    own = replace(cross, is_causal=bool(source))
    with b.scope("decoder" if source else "encoder", "T5Stack"):
        x = embedding(b, "embed_tokens", ids, s.size("vocab_size"), width)
        bias = relative_bias(
            b,
            ids,
            "block.0.layer.0.SelfAttention.relative_attention_bias.weight",
            heads,
            num_buckets=s.size("relative_attention_num_buckets"),
            max_distance=s.size("relative_attention_max_distance"),
            bidirectional=int(not source),
        )
        for layer in b.layers("block", s.size("num_decoder_layers", count) if source else count, "T5Block"):
            with b.scope("layer.0", "T5LayerSelfAttention"):
                given, cache = norm(b, "layer_norm", x), f"present.{layer}.decoder" if source else ""
                x = b.op(
                    "Add", x, own(b, "SelfAttention", given, "T5Attention", score_bias=bias, cache=cache)
                )
            if source:
                with b.scope("layer.1", "T5LayerCrossAttention"):
                    given, cache = norm(b, "layer_norm", x), f"present.{layer}.encoder"
                    x = b.op(
                        "Add",
                        x,
                        cross(b, "EncDecAttention", given, "T5Attention", source=source, cache=cache),
                    )
            with b.scope("layer.2" if source else "layer.1", "T5LayerFF"):
                x = b.op("Add", x, feed(b, "DenseReluDense", norm(b, "layer_norm", x)))
        return norm(b, "final_layer_norm", x)


def _t5(has_head: bool, b: Builder, s: Settings) -> None:
    _tie(b, s)
    b.binding.spare(r"decoder\.block\.0\.layer\.1\.EncDecAttention\.relative_attention_bias\.")
    source, ids = _ids(b, "input_ids", "source"), _ids(b, "decoder_input_ids", "sequence")
    x, width = _t5_stack(b, s, ids, _t5_stack(b, s, source)), s.size("d_model")
    # Before it had a setting of its own, the scaling went with the tying.
    is_scaled = s.flag(
        "tie_word_embeddings" if s.get("scale_decoder_outputs") is None else "scale_decoder_outputs"
    )
    if has_head:
        x = b.op("Mul", x, b.real(width**-0.5)) if is_scaled else x
        x = linear(b, "lm_head", x, width, s.size("vocab_size"), False)
    b.output("logits" if has_head else "last_hidden_state", x)


def _t5_encoder(b: Builder, s: Settings) -> None:
    _tie(b, s)
    b.binding.spare(r"decoder\.")
    s.ignore("num_decoder_layers scale_decoder_outputs")
    b.output("last_hidden_state", _t5_stack(b, s, _ids(b, "input_ids", "sequence")))


def _t5_family(name: str, **defaults: Json) -> Family:
    classes = {
        f"{name}ForConditionalGeneration": partial(_t5, True),
        f"{name}WithLMHeadModel": partial(_t5, True),
        f"{name}Model": partial(_t5, False),
    }
    common = {
        "d_model": 512,
        "d_kv": 64,
        "relative_attention_num_buckets": 32,
        "relative_attention_max_distance": 128,
        "layer_norm_epsilon": 1e-6,
        "tie_word_embeddings": True,
    }
    return Family(
        "transformer", {**classes, f"{name}EncoderModel": _t5_encoder}, common | defaults, {}, "n_positions"
    )


# BART and Whisper


@dataclass(frozen=True)
class _Layers:
    kind: str
    norms_first: bool
    key_bias: bool = True
    labels: int = 2  # by default

    def __call__(self, b: Builder, s: Settings, x: Value, source: Value | None = None) -> Value:
        side = "decoder" if source else "encoder"
        width, size = s.size("d_model"), s.share("d_model", f"{side}_attention_heads")
        cross = Attention(width, width // size, size, bias=(True, self.key_bias, True, True))
        activation, kind = s.choice("activation_function", ACTIVATIONS), f"{self.kind}Attention"
        feed = FeedForward(width, s.size(f"{side}_ffn_dim"), activation, "fc1", "fc2", None, True)
        norm, own = _norm(s), replace(cross, is_causal=bool(source))
        for layer in b.layers("layers", s.size(f"{side}_layers"), f"{self.kind}{side.title()}Layer"):
            kept = [f"present.{layer}.{of}" if source else "" for of in ("decoder", "encoder")]
            blocks = {"self_attn_layer_norm": partial(own, b, "self_attn", kind=kind, cache=kept[0])}
            if source:
                attend = partial(cross, b, "encoder_attn", kind=kind, source=source, cache=kept[1])
                blocks["encoder_attn_layer_norm"] = attend
            for name, block in (*blocks.items(), ("final_layer_norm", partial(feed, b, ""))):
                x = b.op("Add", x, block(norm(b, name, x) if self.norms_first else x))
                x = x if self.norms_first else norm(b, name, x)
        return _norm(s)(b, "layer_norm", x) if self.norms_first else x


def _norm(s: Settings) -> Norm:
    return Norm(s.size("d_model"), 1e-5)


def _bart(b: Builder, s: Settings, layers: _Layers, base: str, source: str = "source") -> Value:
    width, rows = s.size("d_model"), s.size("max_position_embeddings") + 2
    inputs = {"encoder": _ids(b, "input_ids", source), "decoder": _ids(b, "decoder_input_ids", "sequence")}
    states: list[Value] = []
    _tie(b, s)
    with b.scope(base, f"{layers.kind}Model"):
        for side, ids in inputs.items():
            with b.scope(side, f"{layers.kind}{side.title()}"):
                x = embedding(
                    b,
                    "embed_tokens",
                    ids,
                    s.size("vocab_size"),
                    width,
                    width**0.5 * s.flag("scale_embedding"),
                )
                x = b.op("Add", x, embedding(b, "embed_positions", positions(b, ids, 2), rows, width))
                states.append(layers(b, s, _norm(s)(b, "layernorm_embedding", x), *states))
    return states[-1]


def _bart_generate(layers: _Layers, b: Builder, s: Settings) -> None:
    size = s.size("vocab_size")
    x = linear(b, "lm_head", _bart(b, s, layers, "model"), s.size("d_model"), size, False)
    if b.has("final_logits_bias") or not b.binding.has_tensors:
        x = b.op("Add", x, b.weight("final_logits_bias", 1, size, purpose="fixed"))
    b.output("logits", x)


def _bart_bare(layers: _Layers, b: Builder, s: Settings) -> None:
    b.output("last_hidden_state", _bart(b, s, layers, ""))


def _bart_classify(layers: _Layers, b: Builder, s: Settings) -> None:
    """From the closing token, which is the last of a sequence that has no padding."""
    b.has_cache = False
    x, width = token(b, _bart(b, s, layers, "model", source="sequence"), -1), s.size("d_model")
    with b.scope("classification_head", "ClassificationHead"):
        x = b.op("Tanh", linear(b, "dense", x, width, width))
        b.output("logits", linear(b, "out_proj", x, width, s.labels(layers.labels)))


def _sides(layers: int, heads: int, hidden: int) -> dict[str, Json]:
    sizes = {"layers": layers, "attention_heads": heads, "ffn_dim": hidden}
    common = {"activation_function": "gelu", "tie_word_embeddings": True}
    return common | {
        f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()
    }


def _bart_family(layers: _Layers) -> Family:
    heads = {
        "ForConditionalGeneration": _bart_generate,
        "Model": _bart_bare,
        "ForSequenceClassification": _bart_classify,
    }
    return Family(
        "model",
        {layers.kind + name: partial(head, layers) for name, head in heads.items()},
        _sides(12, 16, 4096) | {"vocab_size": 50265, "max_position_embeddings": 1024, "d_model": 1024},
        {
            "normalize_before": layers.norms_first,
            "add_final_layer_norm": layers.norms_first,
            "normalize_embedding": True,
            "extra_pos_embeddings": 2,
        },
        "num_hidden_layers",
    )


def _whisper(has_head: bool, b: Builder, s: Settings) -> None:
    width, bins, frames = s.size("d_model"), s.size("num_mel_bins"), s.size("max_source_positions")
    layers, size = _Layers("Whisper", norms_first=True, key_bias=False), s.size("vocab_size")
    x, ids = (
        b.input("input_features", b.dtype, "batch", bins, 2 * frames),
        _ids(b, "decoder_input_ids", "sequence"),
    )
    if s.flag("tie_word_embeddings"):
        b.binding.tie("decoder.embed_tokens.weight", "proj_out.weight")
    with b.scope("model" if has_head else "", "WhisperModel"):
        with b.scope("encoder", "WhisperEncoder"):
            x = b.op("Gelu", convolution(b, "conv1", x, (width, bins, 3), pads=[1, 1]))
            x = b.op("Gelu", convolution(b, "conv2", x, (width, width, 3), pads=[1, 1], strides=[2]))
            x = b.op(
                "Add", b.op("Transpose", x, perm=[0, 2, 1]), b.weight("embed_positions.weight", frames, width)
            )
            source = layers(b, s, x)
        with b.scope("decoder", "WhisperDecoder"):
            x = embedding(b, "embed_tokens", ids, size, width)
            places = embedding(b, "embed_positions", positions(b, ids), s.size("max_target_positions"), width)
            x = layers(b, s, b.op("Add", x, places), source)
    b.output(
        *(("logits", linear(b, "proj_out", x, width, size, False)) if has_head else ("last_hidden_state", x))
    )


FAMILIES = {
    "t5": _t5_family("T5", vocab_size=32128, d_ff=2048, num_layers=6, num_heads=8, feed_forward_proj="relu"),
    "mt5": _t5_family(
        "MT5",
        vocab_size=250112,
        d_ff=1024,
        num_layers=8,
        num_heads=6,
        feed_forward_proj="gated-gelu",
        scale_decoder_outputs=False,
    ),
    "bart": _bart_family(_Layers("Bart", norms_first=False, labels=3)),
    "mbart": _bart_family(_Layers("MBart", norms_first=True)),
    "whisper": Family(
        "model",
        {
            "WhisperForConditionalGeneration": partial(_whisper, True),
            "WhisperModel": partial(_whisper, False),
        },
        _sides(4, 6, 1536)
        | {
            "vocab_size": 51865,
            "num_mel_bins": 80,
            "d_model": 384,
            "max_source_positions": 1500,
            "max_target_positions": 448,
        },
        ignored="""num_hidden_layers classifier_proj_size use_weighted_layer_sum median_filter_width
        apply_spec_augment mask_time_prob mask_time_length mask_time_min_masks mask_feature_prob
        mask_feature_length mask_feature_min_masks""",
    ),
}
