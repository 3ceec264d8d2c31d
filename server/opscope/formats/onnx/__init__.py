"""ONNX, in each of the forms that it is saved in."""

from opscope.formats.common import pasted
from opscope.formats.onnx import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy, Runtime

FORMAT = Format(
    name="onnx",
    title="ONNX",
    forms=(
        Form(recognition.is_binary, Lazy(f"{__name__}.forms:read_binary"), splits=True, edition=1),
        Form(
            recognition.is_text_proto,
            Lazy(f"{__name__}.forms:read_text_proto"),
            text=True,
            clean=pasted.clean,
            edition=1,
        ),
        Form(
            recognition.is_json, Lazy(f"{__name__}.forms:read_json"), text=True, clean=pasted.clean, edition=1
        ),
        Form(
            recognition.is_syntax,
            Lazy(f"{__name__}.forms:read_syntax"),
            text=True,
            clean=pasted.clean,
            edition=1,
        ),
    ),
    operator_sets=(Lazy("opscope.operators.onnx.set:OPERATORS"),),
    weights=Lazy(f"{__name__}.weights:Onnx"),
    conventions=Conventions(
        allows_recursion=False,
        needs_distinct_names=True,
        runs_only_what_main_calls=True,
        calls_by_position=True,
        has_effects=False,
        load_faults=(
            "dtype-mismatch",
            "invalid-attribute",
            "mixed-dtypes",
            "operand-count",
            "unknown-operator",
            "unsupported-dtype",
        ),
        records_every_attribute=True,
    ),
    serialise=Lazy(f"{__name__}.forms:serialise"),
    cutter=Lazy(f"{__name__}.cutter:Cutter"),
    runtime=Runtime("onnxruntime", "run", Lazy(f"{__name__}.runner:Runner")),
)
