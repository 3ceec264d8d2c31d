"""What a runtime refuses in one operator, beyond what its shape rule notices.

A check raises `Impossible`. Like a rule, it runs once for operators of one type, attributes and operands.
"""

from collections.abc import Callable

from opscope.operators.shapes import Op

Check = Callable[[Op], None]


def checks_for(format: str) -> tuple[Check, ...]:
    """Each format's are imported on first use, as its shape rules are."""
    if format == "onnx":
        from opscope.operators.onnx.checks import operands
        from opscope.operators.onnx.checks import quantization
        from opscope.operators.onnx.checks import signatures

        return signatures.checker(), operands.CHECKS.run, quantization.CHECKS.run
    if format in ("tensorflow", "tflite"):
        from opscope.operators.tensorflow import checks

        return ((checks.CHECKS if format == "tensorflow" else checks.LITE_CHECKS).run,)
    return ()
