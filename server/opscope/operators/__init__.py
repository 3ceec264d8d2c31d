"""What operators mean, per operator set."""

from functools import lru_cache
from importlib import import_module

from opscope.operators.meaning import Category
from opscope.operators.meaning import Meaning
from opscope.operators.meaning import Role

__all__ = ["Category", "Meaning", "Role", "meaning"]

_MODULES = {
    "onnx": "onnx",
    "tensorflow": "tensorflow",
    "mindspore": "mindspore",
    "mindir": "mindspore",
    "tosa": "tosa",
    "table": "table",
    "tflite": "tflite",
    "pt2": "pt2",
    "keras": "keras",
}


@lru_cache(maxsize=4096)
def _module_meaning(module: str, op: str) -> Meaning:
    found: Meaning = import_module(f"opscope.opsets.{module}").meaning(op)
    return found


def meaning(format: str, op: str) -> Meaning:
    """What `op` means in a model of this format. Unknown operators are plain computation."""
    module = _MODULES.get(format)
    return _module_meaning(module, op) if module else Meaning()
