"""Layer tables: one row per layer, as Markdown, CSV or TSV."""

from opscope.formats.common import pasted
from opscope.formats.record import Conventions, Form, Format, Lazy
from opscope.formats.table import recognition

FORMAT = Format(
    name="table",
    title="Layer table",
    forms=(
        Form(recognition.is_table, Lazy(f"{__name__}.forms:read"), text=True, clean=pasted.clean, edition=1),
    ),
    operator_sets=(Lazy("opscope.operators.table.set:OPERATORS"),),
    weights=Lazy(f"{__name__}.weights:Table"),
    conventions=Conventions(
        # Its files describe a model, maybe in part, and are never run.
        tolerated=("dangling-input", "dangling-output", "duplicate-output", "missing-operator-type"),
        assumed_dtype="float32",
        has_notes=True,
    ),
    writers={"csv": Lazy(f"{__name__}.writer:as_csv"), "md": Lazy(f"{__name__}.writer:as_markdown")},
)
