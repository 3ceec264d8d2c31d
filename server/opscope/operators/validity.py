"""What each operator set allows: which operators exist, which may close a cycle, which act unread."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

from opscope.ir import Node
from opscope.operators import Meaning, meaning
from opscope.operators.onnx.checks import signatures
from opscope.operators.shapes import rules_for

# "foreign" is an operator that is not described here; "undefined" is one that its own standard lacks.
Standing = Literal["known", "foreign", "undefined"]

_ONNX_DOMAINS = ("", "ai.onnx.ml", "ai.onnx.preview", "ai.onnx.preview.training")
_ONNXRUNTIME_DOMAINS = ("com.microsoft", "com.ms.internal")
_ONNX_LOAD_FAULTS = (
    "dtype-mismatch",
    "invalid-attribute",
    "mixed-dtypes",
    "operand-count",
    "unknown-operator",
    "unsupported-dtype",
)
_PYTORCH_PREFIXES = (
    "torch.ops.aten.",
    "torch.ops.higher_order.",
    "torch.sym_",
    "_operator.",
    "aten::",
    "prim::",
)
_EFFECTS = re.compile(
    r"assign|write|print|assert|summary|send|import|enqueue|scatter_?update|_\.", re.IGNORECASE
)
_LOOKUPS = re.compile(r"gather|scatter|embedding_lookup", re.IGNORECASE)
_CHOICES = re.compile(r"where|select(_?v2)?$|masked_?fill|pad|scatter|index_put", re.IGNORECASE)
_COMPARISONS = re.compile(r"equal|is_?nan|nan_to_num|aten\.(eq|ne)\.", re.IGNORECASE)


def standing(format: str, op: str, domain: str) -> Standing:
    is_described = meaning(format, op) != Meaning()
    if format == "onnx":
        if domain in _ONNX_DOMAINS:
            return "known" if is_described or signatures.history(domain, op) else "undefined"
        is_described &= domain.startswith(_ONNXRUNTIME_DOMAINS)
    elif format == "tflite":  # its reader lists every built-in operator, and reports those that are newer
        is_described = not domain
    elif format == "keras":  # its reader reports the layers that are not Keras's own
        is_described = True
    elif format == "tensorflow" and (rules := rules_for(format)):
        is_described |= ("", op) in rules.by_type
    return "known" if is_described or op.startswith(_PYTORCH_PREFIXES) else "foreign"


def is_held_to_standard(format: str, domain: str, opsets: Mapping[str, int]) -> bool:
    """Whether the declared operator set is known in full, so that what it lacks is an error."""
    return format == "onnx" and signatures.is_settled(domain, opsets.get(domain, 0))


def stops_loading(format: str, code: str) -> bool:
    """Whether a runtime refuses the whole model for this fault, even in a branch that is never taken."""
    return format == "onnx" and code in _ONNX_LOAD_FAULTS


def tolerated(format: str) -> tuple[str, ...]:
    """The codes of faults that do not keep a model of this format from running."""
    if format in ("mindspore", "table"):  # these describe a model, maybe in part, and are never run
        return "dangling-input", "dangling-output", "duplicate-output", "missing-operator-type"
    return ("dtype-mismatch",) if format == "keras" else ()  # Keras works out every type anew


def runs_only_what_main_calls(format: str) -> bool:
    """In other formats any graph may be an entry point."""
    return format == "onnx"


def calls_by_position(format: str) -> bool:
    """Whether each operand and result of a function's call must have its counterpart in the function."""
    return format == "onnx"


def needs_distinct_names(format: str) -> bool:
    """TensorFlow does too, but there names are edges, so its reader reports them."""
    return format == "onnx"


def loop_ends(format: str) -> tuple[str, ...]:
    """The operators that hand a value to a loop's next round."""
    return ("NextIteration", "RefNextIteration") if format in ("tensorflow", "table") else ()


def allows_cycles(format: str) -> bool:
    # A Keras layer is one operator for all its calls, so calling it on its own result looks like a cycle.
    # A TOSA variable is a tensor that is read before it is written.
    return format in ("keras", "tosa")


def leftovers(format: str) -> tuple[str, ...]:
    """The codes for what tracing leaves in healthy files. An exported program keeps every module's state."""
    return {"tensorflow": ("dead-operator",), "pt2": ("dead-operator", "unused-weight")}.get(format, ())


def may_recurse(format: str) -> bool:
    return format != "onnx"


def has_effect(format: str, node: Node) -> bool:
    """Whether an operator can be of use although nothing reads its results."""
    if format == "onnx":
        return not node.outputs
    return not node.outputs or bool(node.calls) or _EFFECTS.search(node.op) is not None


@lru_cache(maxsize=1024)
def looks_up(op: str) -> bool:
    """Whether one of its operands holds indices into another."""
    return _LOOKUPS.search(op) is not None


def may_pass_over(op: str, slot: int) -> bool:
    """Whether this operand is only compared, or only reaches the result where a condition or place says."""
    return bool(_COMPARISONS.search(op) or (slot and _CHOICES.search(op)))


def takes_only_the_type(op: str, slot: int) -> bool:
    return (op, slot) == ("CastLike", 1) or (slot == 0 and op != "CastLike" and "like" in op.lower())
