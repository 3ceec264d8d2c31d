"""The rules for one call of a layer, its result's dtype, and readers of its settings."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from opscope.operators.keras.meanings import meaning, policy_dtypes, without_rank
from opscope.operators.shapes import NOTHING, Op, Rule, Rules, Shape, Size, Tensor, Unknown

_CALL_RULES = Rules()
# These compute in their policy's dtype even if they are given integers.
_ALWAYS_FLOAT = ("convolution", "linear", "attention", "recurrent", "embedding", "normalization")


def rule(types: str, domain: str = "") -> Callable[[Rule], Rule]:
    """A decorator. Types are written without their rank, and a rule may leave a layer's dtype open."""
    return _CALL_RULES(types, domain)


def has_rule(layer: str) -> bool:
    return _CALL_RULES.find("", without_rank(layer)) is not None


def apply_rule(op: Op) -> list[Tensor]:
    found = _CALL_RULES.find(op.domain, without_rank(op.type))
    if found is None:
        raise Unknown
    result = found(op)
    made = [result] if isinstance(result, Tensor) else result
    return [Tensor(tensor.dtype or _layer_dtype(op), tensor.shape) for tensor in made]


def call_results(op: Op) -> list[Tensor]:
    """One for each of `op.declared`. The operands are those of one call, without weights."""
    made: list[Tensor] = []
    with suppress(Unknown):
        made = apply_rule(op)
    made += [NOTHING] * (op.output_count - len(made))
    # The dtype that Keras wrote stands: how it promotes depends on its version and backend.
    return [
        Tensor(said.dtype or tensor.dtype, tensor.shape)
        for said, tensor in zip(op.declared, made, strict=False)
    ]


def _layer_dtype(op: Op) -> str | None:
    if op.domain:
        return None
    category = meaning(op.type).category
    if category in _ALWAYS_FLOAT or is_float(op[0]):
        return compute_dtype(op)
    is_resampled = op.type.startswith(("Resizing", "CenterCrop", "UpSampling"))  # to floats, or not
    return op[0].dtype if category == "layout" and not is_resampled else None


def compute_dtype(op: Op) -> str | None:
    return policy_dtypes(op.attributes.get("dtype"))[1]


def is_float(tensor: Tensor) -> bool:
    return "float" in (tensor.dtype or "")


def sized(*sizes: Size) -> Tensor:
    return Tensor(None, sizes)


def members(op: Op) -> list[Tensor]:
    """The list that a layer joins. Constants in it are attributes, and their places are not known."""
    if any(name in op.attributes for name in ("arg0", "inputs", "xs")):
        raise Unknown
    return op.operands


def wrapped(op: Op, setting: str, operands: Sequence[Tensor | None]) -> Op:
    """A call of the layer that a wrapper holds."""
    config = op.attributes.get(setting)
    if not isinstance(config, dict):
        raise Unknown
    return replace(op, type=str(config.get("class_name")), attributes=config, inputs=operands, declared=())


def numbers(op: Op, name: str, count: int = 1, default: int | Sequence[int] | None = None) -> tuple[int, ...]:
    """A setting that is a list, or one number that stands for `count` of them."""
    given = op.attributes.get(name, default)
    if isinstance(given, int):
        return (given,) * count
    return op.integers(name, given if name not in op.attributes else None)


def is_on(op: Op, name: str) -> bool:
    return bool(op.integer(name, 0))


def is_channels_first(op: Op) -> bool:
    return op.string("data_format", "") == "channels_first"


def image(op: Op, batch: Shape, sizes: Sequence[Size], channels: Size) -> Tensor:
    return sized(*batch, channels, *sizes) if is_channels_first(op) else sized(*batch, *sizes, channels)
