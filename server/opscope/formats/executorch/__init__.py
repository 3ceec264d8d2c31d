"""ExecuTorch programs."""

from opscope.formats.executorch import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy, Lookalike

FORMAT = Format(
    name="executorch",
    title="ExecuTorch",
    forms=(Form(recognition.is_program, Lazy(f"{__name__}.reader:read")),),
    operator_sets=(
        Lazy("opscope.operators.executorch.set:OPERATORS"),
        Lazy("opscope.operators.xnnpack.set:OPERATORS"),
    ),
    weights=Lazy(f"{__name__}.weights:ExecuTorch"),
    conventions=Conventions(paths_are_placements=True),
    described_by=recognition.programs_of,
    lookalikes=(
        Lookalike(
            rb"(?s).{4}FT01FH01",
            "it is an ExecuTorch data file (.ptd), which holds weights and no graph. Open the .pte beside it",
        ),
    ),
)
