"""Darknet: a `.cfg`, with or without its `.weights`."""

from opscope.formats.darknet import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy

FORMAT = Format(
    name="darknet",
    title="Darknet",
    forms=(
        Form(
            recognition.is_text,
            Lazy(f"{__name__}.reader:read"),
            splits=True,
            text=True,
            clean=recognition.clean,
        ),
    ),
    operator_sets=(Lazy("opscope.operators.darknet.set:OPERATORS"),),
    conventions=Conventions(resizable_inputs=True, has_effects=False),
    described_by=recognition.described_by,
)
