"""TFLite, also called LiteRT."""

from opscope.formats.record import Form, Format, Lazy
from opscope.formats.tflite import recognition

FORMAT = Format(
    name="tflite",
    title="TFLite",
    forms=(Form(recognition.is_binary, Lazy(f"{__name__}.model:read"), edition=1),),
    operator_sets=(
        Lazy("opscope.operators.tflite.set:OPERATORS"),
        Lazy("opscope.operators.tflite.set:CUSTOM"),
    ),
    weights=Lazy(f"{__name__}.weights:TfLite"),
)
