"""Rotary position embeddings: their settings, their tables, and the rotation."""

from dataclasses import dataclass

from opscope.checkpoints.builder import Builder
from opscope.checkpoints.description import NotDerivable
from opscope.checkpoints.parts.layers import positions
from opscope.checkpoints.settings import Settings
from opscope.ir import Json, Value
from opscope.operators.derived import DOMAIN
from opscope.parsing import values

_ORIGINAL = "original_max_position_embeddings"
# The settings of each way to stretch the frequencies.
_SCALINGS = {
    "default": "",
    "linear": "factor",
    "dynamic": f"factor {_ORIGINAL}",
    "llama3": f"factor low_freq_factor high_freq_factor {_ORIGINAL}",
    "yarn": f"factor attention_factor beta_fast beta_slow mscale mscale_all_dim truncate {_ORIGINAL}",
    "longrope": f"factor attention_factor short_factor long_factor {_ORIGINAL}",
}
_PER_PAIR = ("short_factor", "long_factor")
# Where a converter has stored the stretching as divisors of the frequencies.
_DIVISORS = ("rope_freqs.weight", "rope_factors_short.weight", "rope_factors_long.weight")


@dataclass(frozen=True)
class Rotary:
    cos: Value
    sin: Value
    dim: int  # of each head's channels, the first so many are rotated
    interleaved: bool

    def __call__(self, b: Builder, x: Value, heads: int, head_dim: int) -> Value:
        attributes: dict[str, Json] = {"num_heads": heads}
        if self.interleaved:
            attributes["interleaved"] = 1
        if self.dim != head_dim:
            attributes["rotary_embedding_dim"] = self.dim
        return b.op("RotaryEmbedding", x, self.cos, self.sin, **attributes)


def rope_settings(s: Settings) -> Settings:
    is_replaced = bool(s.get("rope_scaling"))
    s.ignore("rope_parameters")
    return s.inner("rope_scaling" if is_replaced else "rope_parameters", defaults={})


def frequencies(
    s: Settings, rope: Settings, theta: float, legacy: dict[str, str] | None = None
) -> dict[str, Json]:
    """The attributes of the tables. `legacy` has a family's older names for the kinds of scaling."""
    key = "rope_type" if rope.get("rope_type") else "type"
    rope.ignore("type")
    kind = rope.choice(key, _SCALINGS | (legacy or {})) if rope.get(key) else "default"
    kind = (legacy or {}).get(kind, kind)
    found: dict[str, Json] = {"theta": rope.number("rope_theta", theta)}
    context = s.size("max_position_embeddings")
    if kind == "default":
        rope.ignore(_ORIGINAL)
        s.ignore(_ORIGINAL)
        return found
    found |= {"scaling": kind, "max_position_embeddings": context}
    for name in _SCALINGS[kind].split():
        stated = rope.get(name)
        if name == _ORIGINAL:
            stated = s.get(name) or stated
        if stated is not None or (name == "factor" and kind not in ("yarn", "longrope")):
            if not _is_sound(name, stated):
                raise rope.refusal(name)
            found[name] = values.plain(stated)
    return found


def _is_sound(name: str, stated: Json) -> bool:
    if name in _PER_PAIR:
        return isinstance(stated, list) and all(type(each) in (int, float) for each in stated)
    return type(stated) in ((bool,) if name == "truncate" else (int, float))


def position_ids(b: Builder, ids: Value) -> Value:
    with b.scope("rotary_emb"):
        return b.op("Expand", positions(b, ids), b.op("Shape", ids))


def tables(
    b: Builder, places: Value, dim: int, attributes: dict[str, Json], interleaved: bool = False
) -> Rotary:
    if dim < 2 or dim % 2:
        raise NotDerivable(f"the settings rotate {dim} channels of each head, which do not form pairs")
    for name in _PER_PAIR:
        factors = attributes.get(name)
        if isinstance(factors, list) and len(factors) != dim // 2 <= values.MAX_ITEMS:  # more are abridged
            raise NotDerivable(f'"{name}" has {len(factors)} numbers for {dim // 2} pairs of channels')
    with b.scope("rotary_emb", "RotaryEmbedding"):
        stored = [name for name in _DIVISORS if b.binding.has_tensors and b.binding.find(name)]
        divisors = [b.stored(b.binding.take(name, (dim // 2,)), "fixed") for name in stored]
        cos, sin = b.ops(2, f"{DOMAIN}:RotaryTables", places, *divisors, dim=dim, to=b.dtype, **attributes)
    return Rotary(cos, sin, dim, interleaved or "rope-interleaved" in b.conversions)
