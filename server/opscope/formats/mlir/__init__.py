"""MLIR: text in any dialect, and StableHLO's portable bytecode."""

from opscope.formats.mlir import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy, Lookalike

FORMAT = Format(
    name="mlir",
    title="MLIR",
    forms=(
        Form(recognition.is_text, Lazy(f"{__name__}.reader:read_text"), text=True, clean=recognition.clean),
        Form(recognition.is_bytecode, Lazy(f"{__name__}.reader:read_bytecode")),
    ),
    operator_sets=(
        Lazy("opscope.operators.stablehlo.set:OPERATORS"),
        Lazy("opscope.operators.tosa.dialect:OPERATORS"),
        Lazy("opscope.operators.mlir.set:OPERATORS"),
    ),
    weights=Lazy(f"{__name__}.weights:Mlir"),
    conventions=Conventions(calls_by_position=True, leftovers=("dead-operator",)),
    lookalikes=(
        Lookalike(
            rb"\s*HloModule ",
            "this is XLA's HLO text, which is not read; save StableHLO instead, "
            "as `jax.jit(f).lower(x).as_text()` gives it",
        ),
    ),
)
