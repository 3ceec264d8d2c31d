"""Projections, norms, embeddings and feed-forward blocks."""

from dataclasses import dataclass

from opscope.checkpoints.builder import Builder
from opscope.ir import Json, Value

_TANH: tuple[str, dict[str, Json]] = ("Gelu", {"approximate": "tanh"})
ACTIVATIONS: dict[str, tuple[str, dict[str, Json]]] = {
    "gelu": ("Gelu", {}),
    "gelu_python": ("Gelu", {}),
    "gelu_new": _TANH,
    "gelu_fast": _TANH,
    "gelu_pytorch_tanh": _TANH,
    "quick_gelu": ("Swish", {"alpha": 1.702}),
    "silu": ("Swish", {}),
    "swish": ("Swish", {}),
    "relu": ("Relu", {}),
    "mish": ("Mish", {}),
    "sigmoid": ("Sigmoid", {}),
    "tanh": ("Tanh", {}),
}


def activate(b: Builder, x: Value, activation: str) -> Value:
    op, attributes = ACTIVATIONS[activation]
    return b.op(op, x, **attributes)


def linear(
    b: Builder, name: str, x: Value, into: int, out: int, bias: bool = True, in_out: bool = False
) -> Value:
    """`in_out` is for the few families that store the matrix as it is multiplied."""
    with b.scope(name, "Linear"):
        if (
            in_out
            and "linear-out-in" not in b.conversions
            and not b.binding.is_packed(b.name("weight"), (out, into))
        ):
            x = b.op("MatMul", x, b.weight("weight", into, out))
        else:
            x = b.op("MatMul", x, b.turned(b.weight("weight", out, into, is_matrix=True)))
        return b.op("Add", x, b.weight("bias", out)) if bias else x


def convolution(
    b: Builder, name: str, x: Value, kernel: tuple[int, ...], bias: bool = True, **attributes: Json
) -> Value:
    with b.scope(name, f"Conv{len(kernel) - 2}d"):
        weights = [b.weight("weight", *kernel), *([b.weight("bias", kernel[0])] if bias else [])]
        return b.op("Conv", x, *weights, kernel_shape=list(kernel[2:]), **attributes)


def embedding(b: Builder, name: str, ids: Value, rows: int, width: int, scale: float | None = None) -> Value:
    with b.scope(name, "Embedding"):
        x = b.op("Gather", b.weight("weight", rows, width), ids)
        return b.op("Mul", x, b.real(scale)) if scale else x


def positions(b: Builder, ids: Value, first: int = 0) -> Value:
    """One for each token of a sequence that has no padding."""
    end = b.op("Gather", b.op("Shape", ids), b.integer(1))
    end = b.op("Add", end, b.integer(first)) if first else end
    return b.op("Range", b.integer(first), end, b.integer(1))


def token(b: Builder, x: Value, position: int) -> Value:
    return b.op("Gather", x, b.integer(position), axis=1)


@dataclass(frozen=True)
class Norm:
    width: int
    epsilon: float
    is_rms: bool = False
    has_offset: bool = False  # it scales by `1 + weight`

    def __call__(self, b: Builder, name: str, x: Value) -> Value:
        with b.scope(name, "RMSNorm" if self.is_rms else "LayerNorm"):
            scale = b.weight("weight", self.width)
            if self.has_offset and "norms-offset" not in b.conversions:
                scale = b.op("Add", scale, b.real(1.0))
            if self.is_rms:
                return b.op("RMSNormalization", x, scale, axis=-1, epsilon=self.epsilon)
            return b.op(
                "LayerNormalization", x, scale, b.weight("bias", self.width), axis=-1, epsilon=self.epsilon
            )


@dataclass(frozen=True)
class FeedForward:
    width: int
    hidden: int
    activation: str
    up: str = "up_proj"
    down: str = "down_proj"
    gate: str | None = "gate_proj"  # equal to `up` where one matrix holds both
    bias: bool = False
    in_out: bool = False

    def __call__(self, b: Builder, name: str, x: Value, kind: str = "") -> Value:
        def project(name: str, out: int) -> Value:
            return linear(b, name, x, self.width, out, self.bias, self.in_out)

        with b.scope(name, kind):
            if self.gate is None:
                hidden = activate(b, project(self.up, self.hidden), self.activation)
            elif self.gate == self.up:
                gate, up = b.split(project(self.up, 2 * self.hidden), self.hidden, self.hidden)
                hidden = b.op("Mul", activate(b, gate, self.activation), up)
            else:
                gate = activate(b, project(self.gate, self.hidden), self.activation)
                hidden = b.op("Mul", gate, project(self.up, self.hidden))
            return linear(b, self.down, hidden, self.hidden, self.width, self.bias, self.in_out)
