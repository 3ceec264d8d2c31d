"""ViT, CLIP, and Gemma 3 with its image encoder."""

from collections.abc import Callable
from functools import partial

from opscope.checkpoints.builder import Builder
from opscope.checkpoints.families.decoders import GEMMA3, GEMMA3_DEFAULTS
from opscope.checkpoints.families.family import Build, Family
from opscope.checkpoints.families.language import Language
from opscope.checkpoints.parts.attention import Attention
from opscope.checkpoints.parts.layers import (
    ACTIVATIONS,
    FeedForward,
    Norm,
    activate,
    convolution,
    embedding,
    linear,
    positions,
    token,
)
from opscope.checkpoints.settings import Settings
from opscope.ir import Json, Value
from opscope.operators.derived import DOMAIN


def _norm(s: Settings) -> Norm:
    return Norm(s.size("hidden_size"), s.number("layer_norm_eps"))


def _pixels(b: Builder, s: Settings) -> Value:
    side = s.size("image_size")
    return b.input("pixel_values", b.dtype, "batch", s.size("num_channels"), side, side)


def _grid(s: Settings) -> int:
    if s.size("patch_size") > s.size("image_size"):
        raise s.refusal("patch_size")
    return s.size("image_size") // s.size("patch_size")


def _patches(b: Builder, s: Settings, name: str, pixels: Value, bias: bool = True) -> Value:
    patch, width = s.size("patch_size"), s.size("hidden_size")
    x = convolution(
        b, name, pixels, (width, s.size("num_channels"), patch, patch), bias, strides=[patch, patch]
    )
    return b.op("Transpose", b.regroup(x, _grid(s) ** 2), perm=[0, 2, 1])


def _after_class_token(b: Builder, learned: Value, patches: Value) -> Value:
    shape = b.op("Concat", b.op("Shape", patches, end=1), b.integers(1, 1), axis=0)
    return b.op("Concat", b.op("Expand", learned, shape), patches, axis=1)


def _vit(b: Builder, s: Settings, base: str) -> Value:
    norm, size, bias = _norm(s), s.share("hidden_size", "num_attention_heads"), s.flag("qkv_bias")
    width, hidden, activation = norm.width, s.size("intermediate_size"), s.choice("hidden_act", ACTIVATIONS)
    attention = Attention(
        width, width // size, size, 0, ("query", "key", "value"), None, (bias, bias, bias, True)
    )
    pixels = _pixels(b, s)
    b.binding.spare(r"pooler\.")
    with b.scope(base, "ViTModel"):
        with b.scope("embeddings", "ViTEmbeddings"):
            x = _patches(b, s, "patch_embeddings.projection", pixels)
            x = _after_class_token(b, b.weight("cls_token", 1, 1, width), x)
            x = b.op("Add", x, b.weight("position_embeddings", 1, _grid(s) ** 2 + 1, width))
        with b.scope("encoder", "ViTEncoder"):
            for _ in b.layers("layer", s.size("num_hidden_layers"), "ViTLayer"):
                given = norm(b, "layernorm_before", x)
                with b.scope("attention", "ViTAttention"):
                    attended = linear(b, "output.dense", attention(b, "attention", given), width, width)
                x = b.op("Add", attended, x)
                given = norm(b, "layernorm_after", x)
                with b.scope("intermediate", "ViTIntermediate"):
                    fed = activate(b, linear(b, "dense", given, width, hidden), activation)
                x = b.op("Add", linear(b, "output.dense", fed, hidden, width), x)
        return norm(b, "layernorm", x)


def _vit_classify(b: Builder, s: Settings) -> None:
    x = token(b, _vit(b, s, "vit"), 0)
    b.output("logits", linear(b, "classifier", x, s.size("hidden_size"), s.labels()))


def _vit_bare(b: Builder, s: Settings) -> None:
    x, width = _vit(b, s, ""), s.size("hidden_size")
    b.output("last_hidden_state", x)
    if b.has("pooler.dense.weight") or not b.binding.has_tensors:
        with b.scope("pooler", "ViTPooler"):
            x = linear(b, "dense", token(b, x, 0), width, s.size("pooler_output_size", width))
            b.output("pooler_output", activate(b, x, s.choice("pooler_act", ACTIVATIONS)))


def _tower(b: Builder, s: Settings, x: Value, kind: str, is_causal: bool = False) -> Value:
    norm, size = _norm(s), s.share("hidden_size", "num_attention_heads")
    attention = Attention(norm.width, norm.width // size, size, is_causal=is_causal)
    activation = s.choice("hidden_act", ACTIVATIONS)
    feed = FeedForward(norm.width, s.size("intermediate_size"), activation, "fc1", "fc2", None, True)
    s.ignore("projection_dim")
    with b.scope("encoder", f"{kind}Encoder"):
        for _ in b.layers("layers", s.size("num_hidden_layers"), f"{kind}EncoderLayer"):
            x = b.op("Add", x, attention(b, "self_attn", norm(b, "layer_norm1", x), f"{kind}Attention"))
            x = b.op("Add", x, feed(b, "mlp", norm(b, "layer_norm2", x), f"{kind}MLP"))
    return x


def _clip_text(b: Builder, s: Settings) -> tuple[Value, Value]:
    """All positions, and that of the closing token."""
    width, ids = s.size("hidden_size"), b.input("input_ids", "int64", "batch", "sequence")
    with b.scope("text_model", "CLIPTextTransformer"):
        with b.scope("embeddings", "CLIPTextEmbeddings"):
            x = embedding(b, "token_embedding", ids, s.size("vocab_size"), width)
            places = embedding(
                b, "position_embedding", positions(b, ids), s.size("max_position_embeddings"), width
            )
            x = b.op("Add", x, places)
        x = _norm(s)(b, "final_layer_norm", _tower(b, s, x, "CLIP", is_causal=True))
        with b.scope("pooler"):
            # Older configurations say 2, and mean the highest id.
            if (closing := s.size("eos_token_id", least=0)) != 2:
                ids = b.cast(b.op("Equal", ids, b.integer(closing)), "int64")
            return x, b.op("GatherND", x, b.op("ArgMax", ids, axis=1), batch_dims=1)


def _clip_vision(b: Builder, s: Settings) -> tuple[Value, Value]:
    norm, pixels = _norm(s), _pixels(b, s)
    with b.scope("vision_model", "CLIPVisionTransformer"):
        with b.scope("embeddings", "CLIPVisionEmbeddings"):
            x = _patches(b, s, "patch_embedding", pixels, bias=False)
            x = _after_class_token(b, b.weight("class_embedding", norm.width), x)
            x = b.op("Add", x, b.weight("position_embedding.weight", _grid(s) ** 2 + 1, norm.width))
        x = _tower(b, s, norm(b, "pre_layrnorm", x), "CLIP")
        return x, norm(b, "post_layernorm", token(b, x, 0))


Tower = Callable[[Builder, Settings], tuple[Value, Value]]


def _clip(b: Builder, s: Settings) -> None:
    def embedded(tower: Tower, name: str, projection: str, defaults: dict[str, Json]) -> Value:
        own = s.inner(f"{name}_config", f"{name}_config_dict", defaults=defaults)
        x = linear(b, projection, tower(b, own)[1], own.size("hidden_size"), s.size("projection_dim"), False)
        return b.op("LpNormalization", x)

    image = embedded(_clip_vision, "vision", "visual_projection", _CLIP_VISION)
    text = embedded(_clip_text, "text", "text_projection", _CLIP_TEXT)
    with b.scope("similarity"):
        scale = b.op("Exp", b.bound(b.binding.take("logit_scale", ())))
        scores = b.op("Mul", b.op("MatMul", text, b.op("Transpose", image, perm=[1, 0])), scale)
        b.output("logits_per_image", b.op("Transpose", scores, perm=[1, 0]))
    for name, value in (("logits_per_text", scores), ("text_embeds", text), ("image_embeds", image)):
        b.output(name, value)


def _one_tower(tower: Tower, projection: str, result: str, b: Builder, s: Settings) -> None:
    x, pooled = tower(b, s)
    b.output("last_hidden_state", x)
    if projection:
        pooled = linear(b, projection, pooled, s.size("hidden_size"), s.size("projection_dim"), False)
    b.output(result, pooled)


def _towers(name: str, tower: Tower, projection: str, result: str) -> dict[str, Build]:
    return {
        name: partial(_one_tower, tower, "", "pooler_output"),
        f"{name}WithProjection": partial(_one_tower, tower, projection, result),
    }


def _gemma3(b: Builder, s: Settings) -> None:
    """With one image for each sequence."""
    text, seen = s.inner("text_config", defaults=GEMMA3_DEFAULTS), s.inner("vision_config", defaults=_SIGLIP)
    if seen.flag("vision_use_head"):
        raise seen.refusal("vision_use_head")
    norm, grid, tokens = _norm(seen), _grid(seen), s.size("mm_tokens_per_image")
    side = round(tokens**0.5)
    if side**2 != tokens or grid % side:
        raise s.refusal("mm_tokens_per_image")
    if s.flag("tie_word_embeddings"):
        b.binding.tie("language_model.embed_tokens.weight", "lm_head.weight")
    ids, pixels = b.input("input_ids", "int64", "batch", "sequence"), _pixels(b, seen)

    with b.scope("vision_tower", "SiglipVisionModel"):
        with b.scope("embeddings", "SiglipVisionEmbeddings"):
            x = _patches(b, seen, "patch_embedding", pixels)
            x = b.op("Add", x, b.weight("position_embedding.weight", grid**2, norm.width))
        x = norm(b, "post_layernorm", _tower(b, seen, x, "Siglip"))
    with b.scope("multi_modal_projector", "Gemma3MultiModalProjector"):
        x, window = b.regroup(b.op("Transpose", x, perm=[0, 2, 1]), grid, grid), [grid // side] * 2
        x = b.regroup(b.op("AveragePool", x, kernel_shape=window, strides=window), tokens)
        x = Norm(norm.width, norm.epsilon, True, True)(
            b, "mm_soft_emb_norm", b.op("Transpose", x, perm=[0, 2, 1])
        )
        features = b.op(
            "MatMul", x, b.weight("mm_input_projection_weight", norm.width, text.size("hidden_size"))
        )

    def merge(x: Value) -> Value:
        marks = b.op("Equal", ids, b.integer(s.size("image_token_index", least=0)))
        return b.op(f"{DOMAIN}:MaskedScatter", x, marks, features)

    with b.scope("language_model", "Gemma3TextModel"):
        x = GEMMA3(b, text, ids, merge)
    text.expect(final_logit_softcapping=None)  # which this class would not apply
    b.output("logits", Language("Gemma3", GEMMA3).logits(b, text, x))


_IMAGES = {
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
    "image_size": 224,
    "patch_size": 16,
    "num_channels": 3,
}
_CLIP = {"hidden_act": "quick_gelu", "layer_norm_eps": 1e-5, "projection_dim": 512}
_CLIP_VISION = _IMAGES | _CLIP | {"patch_size": 32}
_CLIP_TEXT = _CLIP | {
    "vocab_size": 49408,
    "hidden_size": 512,
    "intermediate_size": 2048,
    "num_hidden_layers": 12,
    "num_attention_heads": 8,
    "max_position_embeddings": 77,
    "eos_token_id": 49407,
}
_SIGLIP = _IMAGES | {"hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6, "vision_use_head": True}

FAMILIES = {
    "vit": Family(
        "vit",
        {"ViTModel": _vit_bare, "ViTForImageClassification": _vit_classify},
        _IMAGES | {"hidden_act": "gelu", "layer_norm_eps": 1e-12, "qkv_bias": True, "pooler_act": "tanh"},
        ignored="encoder_stride pooler_act pooler_output_size",
    ),
    "clip": Family("clip", {"CLIPModel": _clip}, {"projection_dim": 512}, ignored="logit_scale_init_value"),
    "clip_text_model": Family(
        "text_model", _towers("CLIPTextModel", _clip_text, "text_projection", "text_embeds"), _CLIP_TEXT
    ),
    "clip_vision_model": Family(
        "vision_model",
        _towers("CLIPVisionModel", _clip_vision, "visual_projection", "image_embeds"),
        _CLIP_VISION,
    ),
    "gemma3": Family(
        "model",
        {"Gemma3ForConditionalGeneration": _gemma3},
        {"mm_tokens_per_image": 256, "image_token_index": 262144, "tie_word_embeddings": True},
        renames=(
            (r"^language_model\.lm_head\.", "lm_head."),
            (r"^language_model\.model\.", "language_model."),
            (r"vision_tower\.vision_model\.", "vision_tower."),
        ),
    ),
}
