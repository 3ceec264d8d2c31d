"""Attention with any grouping of heads, and the cache that it leaves."""

from dataclasses import dataclass, replace

from opscope.checkpoints.builder import Builder
from opscope.checkpoints.description import NotDerivable
from opscope.checkpoints.parts.layers import Norm, linear, positions
from opscope.checkpoints.parts.rotary import Rotary
from opscope.ir import Json, Value
from opscope.operators.derived import DOMAIN

_END = 2**31 - 1


@dataclass(frozen=True)
class Attention:
    width: int
    heads: int
    head_dim: int
    kv_heads: int = 0  # as many as `heads`
    projections: tuple[str, ...] = ("q_proj", "k_proj", "v_proj")  # or one for all three
    out: str | None = "out_proj"  # None where it belongs to another module
    bias: tuple[bool, bool, bool, bool] = (True, True, True, True)  # of queries, keys, values and the result
    in_out: bool = False
    head_by_head: bool = False  # one projection gives each head's query, key and value in turn
    is_gated: bool = False  # each head's query comes with a gate for its result
    norm: Norm | None = None  # of each head's query and key
    rotary: Rotary | None = None
    is_causal: bool = False
    window: int | None = None  # the positions that a token sees, its own included
    scale: float | None = None
    softcap: float | None = None
    lengths: tuple[Value, Value] | None = None  # with these, each head has a sink

    def __call__(
        self,
        b: Builder,
        name: str,
        x: Value,
        kind: str = "",
        *,
        source: Value | None = None,
        score_bias: Value | None = None,
        cache: str = "",
    ) -> Value:
        """Keys and values come from `source`, if given. `cache` names the outputs that keep them."""
        groups, size = self.kv_heads or self.heads, self.head_dim
        if self.heads % groups:
            raise NotDerivable(f"{self.heads} heads cannot share {groups} heads of keys and values")
        with b.scope(name, kind):
            q, k, v = self._project(b, x, source or x, groups)
            gate = None
            if self.is_gated:
                q, gate = (
                    b.regroup(half, -1) for half in b.split(b.regroup(q, self.heads, 2 * size), size, size)
                )
            if self.norm:
                norm = replace(self.norm, width=size)
                q = b.regroup(norm(b, "q_norm", b.regroup(q, self.heads, size)), self.heads * size)
                k = b.regroup(norm(b, "k_norm", b.regroup(k, groups, size)), groups * size)
            if self.rotary:
                q, k = self.rotary(b, q, self.heads, size), self.rotary(b, k, groups, size)
            x, *present = self._attend(b, [q, k, v], score_bias, groups, 3 if cache and b.has_cache else 1)
            for part, value in zip(("key", "value"), present, strict=False):
                b.keep(f"{cache}.{part}", self._still_seen(b, value))
            if gate:
                x = b.op("Mul", x, b.op("Sigmoid", gate))
            return (
                linear(b, self.out, x, self.heads * size, self.width, self.bias[3], self.in_out)
                if self.out
                else x
            )

    def _project(self, b: Builder, x: Value, source: Value, groups: int) -> list[Value]:
        size = self.head_dim
        sizes = (self.heads * size * (2 if self.is_gated else 1), groups * size, groups * size)
        if len(self.projections) == 3:
            parts = zip(self.projections, (x, source, source), sizes, self.bias, strict=False)
            return [linear(b, name, given, self.width, out, bias) for name, given, out, bias in parts]
        fused = linear(b, self.projections[0], x, self.width, sum(sizes), self.bias[0], self.in_out)
        if not self.head_by_head or "qkv-in-thirds" in b.conversions:
            return b.split(fused, *sizes)
        by_head = b.split(b.regroup(fused, self.heads, 3 * size), size, size, size)
        return [b.regroup(part, self.heads * size) for part in by_head]

    def _attend(
        self, b: Builder, qkv: list[Value], score_bias: Value | None, groups: int, results: int
    ) -> list[Value]:
        attributes: dict[str, Json] = {"kv_num_heads": groups}
        attributes |= {
            key: value for key, value in (("scale", self.scale), ("softcap", self.softcap)) if value
        }
        if self.lengths:  # the standard operator has no sinks
            attributes |= {"local_window_size": self.window} if self.window else {}
            operands = [
                *qkv,
                None,
                None,
                *self.lengths,
                None,
                None,
                None,
                None,
                b.weight("sinks", self.heads),
            ]
            return b.ops(
                results, "com.microsoft:GroupQueryAttention", *operands, num_heads=self.heads, **attributes
            )
        attributes |= {"is_causal": 1} if self.is_causal else {}
        attributes |= {"left_window_size": self.window - 1} if self.window else {}
        qkv += [score_bias] if score_bias else []
        return b.ops(results, "Attention", *qkv, q_num_heads=self.heads, **attributes)

    def _still_seen(self, b: Builder, present: Value) -> Value:
        """What the next token's window reaches."""
        if not self.window:
            return present
        first = 1 - self.window if self.window > 1 else _END
        return b.op("Slice", present, b.integers(first), b.integers(_END), b.integers(2))


def lengths(b: Builder, ids: Value) -> tuple[Value, Value]:
    """Each sequence's last position, and their common length."""
    length = b.cast(b.op("Gather", b.op("Shape", ids), b.integer(1)), "int32")
    last = b.op("Sub", length, b.integer(1, "int32"))
    return b.op("Expand", last, b.op("Shape", ids, end=1)), length


def relative_bias(b: Builder, ids: Value, table: str, heads: int, **buckets: int) -> Value:
    """A learned score for each head and each bucket of distances, which all layers share."""
    entry = b.binding.take(b.name(table), (buckets["num_buckets"], heads))
    with b.scope("relative_attention_bias", "Embedding"):
        indices = b.op(f"{DOMAIN}:RelativeBuckets", positions(b, ids), **buckets)
        return b.op("Transpose", b.op("Gather", b.bound(entry), indices), perm=[2, 0, 1])
