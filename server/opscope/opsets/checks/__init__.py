"""What a runtime refuses in one operator, beyond what its shape rule notices.

A check raises `Impossible`. Like a rule, it runs once for operators of one type, attributes and operands.
"""

from collections.abc import Callable

from opscope.opsets.checks import onnx_operands, onnx_quantization, onnx_signatures, tensorflow
from opscope.opsets.shapes import Op

Check = Callable[[Op], None]

_BY_FORMAT: dict[str, tuple[Check, ...]] = {
    "onnx": (onnx_signatures.check, onnx_operands.CHECKS.run, onnx_quantization.CHECKS.run),
    "tensorflow": (tensorflow.CHECKS.run,),
    "tflite": (tensorflow.LITE_CHECKS.run,),
}


def checks_for(format: str) -> tuple[Check, ...]:
    return _BY_FORMAT.get(format, ())
