"""How many multiply-accumulates an operator does, per operator set. docs/costs.md has the definitions."""

import re
from collections.abc import Callable
from functools import lru_cache

from opscope.ir import Model, Value
from opscope.operators import meaning
from opscope.operators.aten import costs as pt2
from opscope.operators.costs.patterns import uncountable
from opscope.operators.costs.site import Rule, Site, Size, UncountableError
from opscope.operators.keras import costs
from opscope.operators.keras.meanings import without_rank
from opscope.operators.mindspore import costs as mindspore
from opscope.operators.onnx import costs as onnx
from opscope.operators.table import costs as table
from opscope.operators.tensorflow import costs as tensorflow
from opscope.operators.tflite import costs as tflite
from opscope.operators.tosa import costs as tosa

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
        rule = costs.RULES.get(without_rank(op))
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
    from opscope.operators.tensorflow.shapes.rounds import rounds  # with it come all of TensorFlow's rules

    return rounds(model, graph, size_of)


def assumed_dtype(format: str) -> str | None:
    """What to count bytes in, for a format that never states a dtype."""
    return "float32" if format == "table" else None
