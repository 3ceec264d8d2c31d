"""A mixture of experts: routers, and the experts in each of the ways that they are stored."""

from dataclasses import dataclass

from opscope.checkpoints.builder import Builder
from opscope.checkpoints.description import NotDerivable
from opscope.checkpoints.parts.layers import activate, linear
from opscope.ir import Value
from opscope.operators.derived import DOMAIN

Routing = tuple[Value, Value]  # the weights and the indices of each token's experts
_EXCLUDED = -65504.0  # a score that is never chosen, and that every dtype holds


@dataclass(frozen=True)
class Experts:
    width: int
    hidden: int
    count: int
    top_k: int
    activation: str = "silu"
    clamp: tuple[float, float] | None = None  # the limit and the slope of gpt-oss, whose experts have biases

    def __post_init__(self) -> None:
        if self.top_k > self.count:
            raise NotDerivable(f"the settings choose {self.top_k} of {self.count} experts")

    def route_by_softmax(self, b: Builder, x: Value, normalises: bool) -> Routing:
        with b.scope("gate", "Router"):
            weights, indices = _top(b, b.op("Softmax", self._scores(b, x), axis=-1), self.top_k)
            return _normalised(b, weights) if normalises else weights, indices

    def route_then_softmax(self, b: Builder, x: Value) -> Routing:
        with b.scope("router", "Router"):
            scores, indices = _top(b, self._scores(b, x, bias=True), self.top_k)
            return b.op("Softmax", scores, axis=-1), indices

    def route_in_groups(
        self, b: Builder, x: Value, groups: int, top_groups: int, normalises: bool, factor: float
    ) -> Routing:
        """A bias steers the choice, which is made among the groups whose two best experts score highest."""
        with b.scope("gate", "Router"):
            scores = b.op("Sigmoid", self._scores(b, x))
            steered = b.op("Add", scores, b.weight("e_score_correction_bias", self.count, purpose="fixed"))
            if top_groups < groups:
                grouped = b.regroup(steered, groups, self.count // groups)
                best = b.op("ReduceSum", _top(b, grouped, 2)[0], b.integers(-1), keepdims=0)
                marks = b.op(
                    "OneHot", _top(b, best, top_groups)[1], b.integer(groups), b.integers(0, 1), axis=2
                )
                allowed = b.cast(b.op("ReduceMax", marks, b.integers(-1)), "bool")
                steered = b.regroup(b.op("Where", allowed, grouped, b.real(_EXCLUDED)), self.count)
            indices = _top(b, steered, self.top_k)[1]
            weights = b.op("GatherElements", scores, indices, axis=-1)
            weights = _normalised(b, weights) if normalises else weights
            return b.op("Mul", weights, b.real(factor)), indices

    def __call__(self, b: Builder, x: Value, routing: Routing) -> Value:
        weights, indices = routing
        with b.scope("experts", "Experts"):
            is_fused = b.has("gate_up_proj") or bool(self.clamp and not b.binding.has_tensors)
            if is_fused:
                gate, up = self._halves(
                    b, self._fused(b, "gate_up_proj", x, indices, self.width, 2 * self.hidden)
                )
            else:
                gate, up = (
                    self._apart(b, n, x, indices, self.width, self.hidden) for n in ("gate_proj", "up_proj")
                )
            project = self._fused if is_fused else self._apart
            x = project(b, "down_proj", self._gated(b, gate, up), indices, self.hidden, self.width)
            x = b.op("Mul", x, b.op("Unsqueeze", weights, b.integers(-1)))
            return b.op("ReduceSum", x, b.integers(-2), keepdims=0)

    def _scores(self, b: Builder, x: Value, bias: bool = False) -> Value:
        return linear(b, "", x, self.width, self.count, bias)

    def _gated(self, b: Builder, gate: Value, up: Value) -> Value:
        if not self.clamp:
            return b.op("Mul", activate(b, gate, self.activation), up)
        limit, slope = self.clamp
        gate = b.op("Swish", b.op("Clip", gate, None, b.real(limit)), alpha=slope)
        return b.op("Mul", gate, b.op("Add", b.op("Clip", up, b.real(-limit), b.real(limit)), b.real(1.0)))

    def _halves(self, b: Builder, both: Value) -> list[Value]:
        if not self.clamp:
            return b.split(both, self.hidden, self.hidden)
        rest = b.integers(2 * self.hidden), b.integers(-1), b.integers(2)  # they alternate
        return [b.op("Slice", both, b.integers(first), *rest) for first in (0, 1)]

    def _apart(self, b: Builder, name: str, x: Value, indices: Value, into: int, out: int) -> Value:
        """One tensor for each expert, or one for them all."""
        if b.has(f"0.{name}.weight"):
            matrices = b.stacked((f"{number}.{name}.weight" for number in range(self.count)), out, into)
        else:
            matrices = b.weight(f"{name}.weight", self.count, out, into, is_matrix=True)
        bias = b.weight(f"{name}.bias", self.count, out) if self.clamp else None
        with b.scope(name):
            return self._product(b, x, b.turned(matrices), indices, bias)

    def _fused(self, b: Builder, name: str, x: Value, indices: Value, into: int, out: int) -> Value:
        """gpt-oss stores its matrices as they are multiplied, unless they are packed."""
        shape = self.count, out, into
        if self.clamp and not b.binding.is_packed(b.name(name), shape):
            matrices = b.weight(name, self.count, into, out)
        else:
            matrices = b.turned(b.weight(name, *shape, is_matrix=True))
        bias = b.weight(f"{name}_bias", self.count, out) if self.clamp else None
        with b.scope(name):
            return self._product(b, x, matrices, indices, bias)

    def _product(self, b: Builder, x: Value, matrices: Value, indices: Value, bias: Value | None) -> Value:
        operands = [x, matrices, indices, *([bias] if bias else [])]
        return b.op(f"{DOMAIN}:ExpertMatMul", *operands, experts=self.count, top_k=self.top_k)


def _top(b: Builder, scores: Value, count: int) -> list[Value]:
    return b.ops(2, "TopK", scores, b.integers(count), axis=-1)


def _normalised(b: Builder, weights: Value) -> Value:
    return b.op("Div", weights, b.op("ReduceSum", weights, b.integers(-1)))
