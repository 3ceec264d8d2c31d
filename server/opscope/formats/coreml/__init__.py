"""Core ML: an .mlmodel, alone or in an .mlpackage."""

from opscope.formats.coreml import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy, Lookalike

FORMAT = Format(
    name="coreml",
    title="Core ML",
    forms=(Form(recognition.is_model, Lazy(f"{__name__}.reader:read"), splits=True),),
    operator_sets=(
        Lazy("opscope.operators.coreml.set:PROGRAM"),
        Lazy("opscope.operators.coreml.set:LAYERS"),
        Lazy("opscope.operators.coreml.set:MODELS"),
    ),
    weights=Lazy(f"{__name__}.weights:CoreMl"),
    conventions=Conventions(records_every_attribute=True),
    lookalikes=(
        Lookalike(
            rb"program\(\d+\.\d+\)\s",
            "this is part of a compiled Core ML model (.mlmodelc); "
            "open the .mlpackage or .mlmodel that it was compiled from",
        ),
        Lookalike(
            rb'\{\s*"fileFormatVersion"',
            "this is only the manifest of a Core ML package; open the .mlpackage folder that holds it",
        ),
    ),
    folder_model=recognition.package,
    described_by=lambda name: ["model.mlmodel"] if name == "weight.bin" else [],
    described_above=recognition.model_above,
)
