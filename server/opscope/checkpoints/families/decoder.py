"""Llama's decoder, and the ways in which its relatives depart from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from opscope.checkpoints.builder import Builder
from opscope.checkpoints.parts import rotary
from opscope.checkpoints.parts.attention import Attention, lengths
from opscope.checkpoints.parts.delta import delta_net
from opscope.checkpoints.parts.latent import latent_attention
from opscope.checkpoints.parts.layers import ACTIVATIONS, FeedForward, Norm, embedding
from opscope.checkpoints.settings import Settings
from opscope.ir import Value

FULL, SLIDING, LINEAR = "full_attention", "sliding_attention", "linear_attention"
_MOST_LAYERS = 2**18  # to look through for their kinds, before the limit on operators is asked

# From the input of a layer's feed-forward block to its result. None for a layer without experts.
Mixture = Callable[[Builder, Settings, FeedForward, int, Value], Value | None]


@dataclass(frozen=True)
class Decoder:
    """A setting counts only if the family's defaults have it, so most differences are in those."""

    name: str
    # The kind of a layer where the configuration does not list them. Without a window, none slides.
    pattern: Callable[[Settings, int], str] = lambda _s, _layer: SLIDING
    mixture: Mixture | None = None
    mixer: Literal["plain", "gated", "sinks", "latent"] = "plain"
    activation: str = "hidden_act"  # the setting
    qkv_bias: bool = False
    is_fused: bool = False  # queries, keys and values in one matrix, and gate and up in another
    has_qk_norm: bool = False
    has_offset_norms: bool = False
    has_outer_norms: bool = False  # after each block too
    scales_embedding: bool = False
    rope_names: tuple[tuple[str, str], ...] = ()
    activation_names: tuple[tuple[str, str], ...] = ()

    def __call__(
        self, b: Builder, s: Settings, ids: Value, merge: Callable[[Value], Value] | None = None
    ) -> Value:
        """`merge` puts other inputs among the embeddings."""
        s.ignore("is_decoder")  # it is one either way
        # Other families' switches. Even one that is off must agree with what is built.
        s.expect(use_rope=True, use_qk_norm=self.has_qk_norm)
        width, count = s.size("hidden_size"), s.size("num_hidden_layers")
        norm = Norm(width, s.number("rms_norm_eps"), True, self.has_offset_norms)
        activation = s.choice(self.activation, ACTIVATIONS)
        dense = FeedForward(
            width,
            s.size("intermediate_size"),
            dict(self.activation_names).get(activation, activation),
            bias=s.own("mlp_bias"),
        )
        dense = replace(dense, gate="gate_up_proj", up="gate_up_proj") if self.is_fused else dense
        b.model.metadata["Context length"] = f"{s.size('max_position_embeddings'):,}"
        if s.own("num_nextn_predict_layers"):  # for speculative decoding
            extra = range(count, count + min(s.size("num_nextn_predict_layers"), 8))
            b.binding.spare(rf"layers\.({'|'.join(map(str, extra))})\.")
        b.binding.spare(r"mtp\.")

        x = embedding(b, "embed_tokens", ids, s.size("vocab_size"), width, width**0.5 * self.scales_embedding)
        x = merge(x) if merge else x
        mix = self._mixer(b, s, ids, norm)
        for layer in b.layers("layers", count, f"{self.name}DecoderLayer"):
            mixed = mix(norm(b, "input_layernorm", x), layer)
            x = b.op("Add", x, norm(b, "post_attention_layernorm", mixed) if self.has_outer_norms else mixed)
            given = norm(
                b, "pre_feedforward_layernorm" if self.has_outer_norms else "post_attention_layernorm", x
            )
            fed = self.mixture and self.mixture(b, s, dense, layer, given)
            fed = fed or dense(b, "mlp", given, f"{self.name}MLP")
            x = b.op("Add", x, norm(b, "post_feedforward_layernorm", fed) if self.has_outer_norms else fed)
        return norm(b, "norm", x)

    def _mixer(self, b: Builder, s: Settings, ids: Value, norm: Norm) -> Callable[[Value, int], Value]:
        """Writes what the layers share, and gives what writes one layer's attention."""
        kind = f"{self.name}Attention"
        places = rotary.position_ids(b, ids)
        if self.mixer == "latent":
            rope = rotary.rope_settings(s)
            s.ignore("head_dim")
            angles = rotary.frequencies(s, rope, s.number("rope_theta"))
            turn = rotary.tables(b, places, s.size("qk_rope_head_dim"), angles, s.flag("rope_interleave"))

            def latent(x: Value, layer: int) -> Value:
                with b.scope("self_attn", kind):
                    return latent_attention(b, s, rope, x, turn, f"present.{layer}")

            return latent

        full = self._attention(b, s, ids, norm)
        is_windowed = s.own("sliding_window") and (
            s.own("use_sliding_window") or not s.knows("use_sliding_window")
        )
        window = s.size("sliding_window") if is_windowed else None
        kind_of = self._kinds(s)
        if s.knows("rope_local_base_freq"):
            kinds = {kind_of(layer) for layer in range(min(s.size("num_hidden_layers"), _MOST_LAYERS))}
            turns = {each: self._tables(b, s, places, full.head_dim, each) for each in sorted(kinds)}
        else:
            turns = dict.fromkeys((FULL, SLIDING), self._tables(b, s, places, full.head_dim, FULL))

        def mix(x: Value, layer: int) -> Value:
            if (layer_kind := kind_of(layer)) == LINEAR:
                with b.scope("linear_attn", f"{self.name}GatedDeltaNet"):
                    return delta_net(b, s, x, f"recurrent_state.{layer}")
            attention = replace(
                full, rotary=turns[layer_kind], window=window if layer_kind == SLIDING else None
            )
            return attention(b, "self_attn", x, kind, cache=f"present.{layer}")

        return mix

    def _attention(self, b: Builder, s: Settings, ids: Value, norm: Norm) -> Attention:
        heads, bias = s.size("num_attention_heads"), s.own("attention_bias")
        qkv_bias = bias or self.qkv_bias or s.own("qkv_bias")
        return Attention(
            norm.width,
            heads,
            s.size("head_dim", norm.width // heads),
            s.size("num_key_value_heads", heads),
            ("qkv_proj",) if self.is_fused else Attention.projections,
            "o_proj",
            (qkv_bias, qkv_bias, qkv_bias, bias),
            is_gated=self.mixer == "gated",
            norm=norm if self.has_qk_norm else None,
            is_causal=True,
            scale=s.number("query_pre_attn_scalar") ** -0.5 if s.knows("query_pre_attn_scalar") else None,
            softcap=s.number("attn_logit_softcapping") if s.own("attn_logit_softcapping") else None,
            lengths=lengths(b, ids) if self.mixer == "sinks" else None,
        )

    def _kinds(self, s: Settings) -> Callable[[int], str]:
        if not s.own("layer_types"):
            return lambda layer: self.pattern(s, layer)
        listed = s.get("layer_types")
        allowed = (FULL, LINEAR if s.knows("linear_key_head_dim") else SLIDING)
        fits = isinstance(listed, list) and len(listed) == s.size("num_hidden_layers")
        if not fits or any(kind not in allowed for kind in listed):
            raise s.refusal("layer_types")
        return lambda layer: str(listed[layer])

    def _tables(self, b: Builder, s: Settings, places: Value, head_dim: int, kind: str) -> rotary.Rotary:
        theta = s.number("rope_theta")
        if s.knows("rope_local_base_freq"):  # each kind of layer has its own
            local = s.number("rope_local_base_freq")
            theta = local if kind == SLIDING else theta
            rope = _by_kind(s, kind)
        else:
            rope = rotary.rope_settings(s)
        share = 1.0
        if s.knows("partial_rotary_factor"):
            share = min(rope.number("partial_rotary_factor", s.number("partial_rotary_factor")), 1)
        else:
            s.expect(partial_rotary_factor=1)
            rope.expect(partial_rotary_factor=1)
        return rotary.tables(
            b, places, int(head_dim * share), rotary.frequencies(s, rope, theta, dict(self.rope_names))
        )


def _by_kind(s: Settings, kind: str) -> Settings:
    """The older `rope_scaling` applies to the layers that see everything."""
    groups = s.inner("rope_parameters", defaults=dict.fromkeys((FULL, SLIDING)))
    if s.get("rope_scaling") and kind == FULL:
        newer = groups.inner(kind, defaults={"rope_type": None})
        return s.inner("rope_scaling", defaults={"rope_theta": newer.get("rope_theta")})
    return groups.inner(kind, defaults={})
