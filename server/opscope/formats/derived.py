"""What the records of formats share whose graphs are derived from a configuration."""

from opscope.formats.record import Conventions, Lazy
from opscope.operators import OperatorSet

OPERATOR_SETS: tuple[Lazy[OperatorSet], ...] = (
    Lazy("opscope.operators.onnx.set:OPERATORS"),
    Lazy("opscope.operators.derived.set:OPERATORS"),
)
CONVENTIONS = Conventions(has_effects=False, records_every_attribute=True)
