"""ONNX Runtime's own format: an optimised ONNX graph in a FlatBuffer."""

from opscope.formats.record import Conventions, Form, Format, Lazy
from opscope.parsing.source import Source


def _is_ort(source: Source) -> bool:
    # The root's offset before the mark is small. In ONNX, the length of the producer's name lies there.
    return source.data[3:8] == b"\0ORTM"


FORMAT = Format(
    name="ort",
    title="ONNX Runtime",
    forms=(Form(_is_ort, Lazy(f"{__name__}.reader:read")),),
    operator_sets=(Lazy("opscope.operators.onnx.set:OPERATORS"),),
    weights=Lazy(f"{__name__}.weights:Ort"),
    conventions=Conventions(
        allows_recursion=False,
        runs_only_what_main_calls=True,
        has_effects=False,
        records_every_attribute=True,
    ),
)
