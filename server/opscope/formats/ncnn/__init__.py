"""ncnn: a `.param`, with or without its `.bin`."""

from opscope.formats.ncnn import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy, Lookalike

FORMAT = Format(
    name="ncnn",
    title="ncnn",
    forms=(
        Form(
            recognition.is_text,
            Lazy(f"{__name__}.reader:read"),
            splits=True,
            text=True,
            clean=recognition.clean,
        ),
    ),
    operator_sets=(Lazy("opscope.operators.ncnn.set:OPERATORS"),),
    weights=Lazy(f"{__name__}.weights:Ncnn"),
    conventions=Conventions(resizable_inputs=True, has_effects=False, assumed_dtype="float32"),
    described_by=recognition.described_by,
    lookalikes=(
        Lookalike(
            rb"\xdd\x85\x76\x00",
            "this is the form without names that ncnn2mem writes; open the .param that it was made from",
        ),
    ),
)
