"""MindSpore's ANF graphs: JSON, binary and summary event files."""

from opscope.formats.common import pasted
from opscope.formats.mindspore import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy, Lookalike

FORMAT = Format(
    name="mindspore",
    title="MindSpore",
    forms=(
        Form(
            recognition.is_json, Lazy(f"{__name__}.forms:read_json"), text=True, clean=pasted.clean, edition=1
        ),
        Form(recognition.is_summary, Lazy(f"{__name__}.forms:read_summary"), edition=1),
        Form(recognition.is_binary, Lazy(f"{__name__}.forms:read_binary"), splits=True, edition=1),
    ),
    operator_sets=(Lazy("opscope.operators.mindspore.set:OPERATORS"),),
    weights=Lazy(f"{__name__}.weights:MindSpore"),
    lookalikes=(
        Lookalike(
            rb"\n.{1,5}\n.{1,300}?\x12.{1,60}?\x12.(?:B?Float|U?Int)\d\d?\x1a",  # a name, sizes and a dtype
            "this is a MindSpore checkpoint, which holds no graph; export the network as MindIR",
        ),
    ),
    conventions=Conventions(
        # Its files describe a model, maybe in part, and are never run.
        tolerated=("dangling-input", "dangling-output", "duplicate-output", "missing-operator-type"),
        has_notes=True,
    ),
)
