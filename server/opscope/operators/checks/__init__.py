"""What a runtime refuses in one operator, beyond what its shape rule notices.

A check raises `Impossible`. Like a rule, it runs once for operators of one type, attributes and operands.
"""

from collections.abc import Callable

from opscope.opsets.shapes import Op

Check = Callable[[Op], None]


def checks_for(format: str) -> tuple[Check, ...]:
    """Each format's are imported on first use, as its shape rules are."""
    if format == "onnx":
        from opscope.opsets.checks import onnx_operands, onnx_quantization, onnx_signatures

        return onnx_signatures.checker(), onnx_operands.CHECKS.run, onnx_quantization.CHECKS.run
    if format in ("tensorflow", "tflite"):
        from opscope.opsets.checks import tensorflow

        return ((tensorflow.CHECKS if format == "tensorflow" else tensorflow.LITE_CHECKS).run,)
    return ()
