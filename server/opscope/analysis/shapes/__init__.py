"""Symbolic shapes and dtypes for every value of a model."""

from collections.abc import Mapping

from opscope.analysis.shapes.engine import Engine
from opscope.analysis.shapes.frames import Frame, Known
from opscope.analysis.shapes.results import Shapes
from opscope.ir import Model
from opscope.operators.shapes import UNKNOWN, Size, Tensor
from opscope.operators.shapes.sizes import is_known, product, total, written

__all__ = [
    "UNKNOWN",
    "Frame",
    "Known",
    "Shapes",
    "Size",
    "Tensor",
    "infer",
    "is_known",
    "product",
    "total",
    "written",
]


def infer(model: Model, dims: Mapping[str, int] | None = None) -> Shapes:
    """Work out what the file leaves unsaid, with `dims` bound. The model is not changed."""
    engine = Engine(model, dims or {})
    roots = engine.run()
    return Shapes(
        model,
        roots,
        engine.declarations,
        engine.inputs.symbols,
        engine.labels,
        engine.run_time_sizes,
        engine.given,
    )
