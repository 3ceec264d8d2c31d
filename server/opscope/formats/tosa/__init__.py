"""TOSA, as FlatBuffers and as flatc's JSON."""

from opscope.formats.common import pasted
from opscope.formats.record import Conventions, Form, Format, Lazy
from opscope.formats.tosa import recognition

FORMAT = Format(
    name="tosa",
    title="TOSA",
    forms=(
        Form(recognition.is_binary, Lazy(f"{__name__}.binary:read"), edition=1),
        Form(recognition.is_json, Lazy(f"{__name__}.text:read"), text=True, clean=pasted.clean, edition=1),
    ),
    operator_sets=(Lazy("opscope.operators.tosa.set:OPERATORS"),),
    weights=Lazy(f"{__name__}.weights:Tosa"),
    conventions=Conventions(allows_cycles=True),  # a variable is read before it is written
)
