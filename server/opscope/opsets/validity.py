"""What each operator set allows: which operators exist, which may close a cycle, which act unread."""

import re
from typing import Literal

from opscope.ir import Node
from opscope.opsets import Meaning, meaning
from opscope.opsets.shapes import rules_for

# "foreign" is an operator that is not described here; "undefined" is one that its own standard lacks.
Standing = Literal["known", "foreign", "undefined"]

_ONNX_DOMAINS = ("", "ai.onnx.ml", "ai.onnx.preview", "ai.onnx.preview.training")
_ONNXRUNTIME_DOMAINS = ("com.microsoft", "com.ms.internal")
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


def standing(format: str, op: str, domain: str) -> Standing:
    is_described = meaning(format, op) != Meaning()
    if format == "onnx":
        if domain in _ONNX_DOMAINS:
            return "known" if is_described or _onnx_defines(op, domain) else "undefined"
        is_described &= domain.startswith(_ONNXRUNTIME_DOMAINS)
    elif format == "tflite":  # its reader lists every built-in operator, and reports those that are newer
        is_described = not domain
    elif format == "keras":  # its reader reports the layers that are not Keras's own
        is_described = True
    elif format == "tensorflow" and (rules := rules_for(format)):
        is_described |= ("", op) in rules.by_type
    return "known" if is_described or op.startswith(_PYTORCH_PREFIXES) else "foreign"


def _onnx_defines(op: str, domain: str) -> bool:
    from onnx import defs  # takes a second, and most models never get here

    return bool(defs.has(op, domain))


def loop_ends(format: str) -> tuple[str, ...]:
    """The operators that hand a value to a loop's next round."""
    return ("NextIteration", "RefNextIteration") if format in ("tensorflow", "table") else ()


def allows_cycles(format: str) -> bool:
    # A Keras layer is one operator for all its calls, so calling it on its own result looks like a cycle.
    # A TOSA variable is a tensor that is read before it is written.
    return format in ("keras", "tosa")


def may_be_excerpt(format: str) -> bool:
    """Whether files of this format describe a model, maybe in part, and are never run."""
    return format in ("mindspore", "table")


def has_leftovers(format: str) -> bool:
    """Whether healthy files are full of dead operators, which tracing leaves and the runtime prunes."""
    return format == "tensorflow"


def may_recurse(format: str) -> bool:
    return format != "onnx"


def has_effect(format: str, node: Node) -> bool:
    """Whether an operator can be of use although nothing reads its results."""
    if format == "onnx":
        return not node.outputs
    return not node.outputs or bool(node.calls) or _EFFECTS.search(node.op) is not None
