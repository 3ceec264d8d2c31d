"""PyTorch's exported programs, from their JSON alone."""

from opscope.formats.common import pasted
from opscope.formats.pt2 import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy

FORMAT = Format(
    name="pt2",
    title="PyTorch",
    forms=(
        Form(recognition.is_archive, Lazy(f"{__name__}.forms:read_archive"), splits=True, edition=1),
        Form(
            recognition.is_json,
            Lazy(f"{__name__}.forms:read_json"),
            splits=True,
            text=True,
            clean=pasted.clean,
            edition=1,
        ),
    ),
    operator_sets=(Lazy("opscope.operators.aten.set:OPERATORS"),),
    weights=Lazy(f"{__name__}.weights:Pt2"),
    # An exported program keeps every module's state.
    conventions=Conventions(leftovers=("dead-operator", "unused-weight")),
)
