"""How many multiply-accumulates an operator does, per operator set. docs/costs.md has the definitions."""

import re
from collections.abc import Callable
from functools import lru_cache

from opscope.ir import Model, Value
from opscope.opsets import meaning
from opscope.opsets.costs import keras, mindspore, onnx, pt2, table, tensorflow, tflite, tosa
from opscope.opsets.costs.patterns import uncountable
from opscope.opsets.costs.site import Rule, Site, Size, UncountableError
from opscope.opsets.keras import without_rank

__all__ = [
    "Rule",
    "Site",
    "Size",
    "UncountableError",
    "assumed_dtype",
    "macs_rule",
    "rounds_in_cycles",
]

_RULES = {
    "onnx": onnx.RULES,
    "tensorflow": tensorflow.RULES,
    "mindspore": mindspore.RULES,
    "mindir": mindspore.RULES,
    "tosa": tosa.RULES,
    "tflite": tflite.RULES,
}
_MULTIPLYING = frozenset({"convolution", "linear", "attention", "recurrent"})
_SOUNDS_MULTIPLYING = re.compile(r"conv(?!ert)|matmul|gemm|attention|lstm|rnn|gru|[._b]mm\b", re.IGNORECASE)


@lru_cache(maxsize=4096)
def macs_rule(format: str, op: str) -> Rule | None:
    """None for an operator that does no multiply-accumulates."""
    if format == "pt2" or op.startswith("aten::"):
        rule = pt2.RULES.get(pt2.plain_name(op))
    elif format == "keras":
        rule = keras.RULES.get(without_rank(op))
    elif format == "table":
        rule = table.RULES.get(op.lower())
    else:
        rule = _RULES[format].get(op) if format in _RULES else None
    category = meaning(format, op).category
    multiplies = category in _MULTIPLYING or (category == "other" and _SOUNDS_MULTIPLYING.search(op))
    return rule or (uncountable if multiplies else None)


def rounds_in_cycles(model: Model, graph: int, size_of: Callable[[Value], Size]) -> dict[int, Size]:
    """How often each node runs that lies in a loop written as a cycle. `size_of` gives a scalar's value."""
    if model.format not in ("tensorflow", "table"):
        return {}
    from opscope.opsets.shapes.tensorflow.rounds import rounds  # with it come all of TensorFlow's rules

    return rounds(model, graph, size_of)


def assumed_dtype(format: str) -> str | None:
    """What to count bytes in, for a format that never states a dtype."""
    return "float32" if format == "table" else None
