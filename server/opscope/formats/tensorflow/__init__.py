"""TensorFlow's GraphDef, MetaGraphDef, SavedModel and event files."""

from opscope.formats.common import pasted
from opscope.formats.common.tfjs import recognition as tfjs_files
from opscope.formats.record import Conventions, Form, Format, Lazy
from opscope.formats.tensorflow import recognition

FORMAT = Format(
    name="tensorflow",
    title="TensorFlow",
    forms=(
        Form(recognition.is_event_file, Lazy(f"{__name__}.events:read"), edition=1),
        Form(recognition.is_binary, Lazy(f"{__name__}.forms:read_binary"), splits=True, edition=1),
        Form(
            recognition.is_text, Lazy(f"{__name__}.forms:read_text"), text=True, clean=pasted.clean, edition=1
        ),
        Form(
            tfjs_files.is_graph_model,
            Lazy(f"{__name__}.tfjs:read"),
            splits=True,
            text=True,
            clean=pasted.clean,
        ),
    ),
    operator_sets=(
        Lazy("opscope.operators.tensorflow.set:OPERATORS"),
        # For the modules that JAX embeds:
        Lazy("opscope.operators.stablehlo.set:OPERATORS"),
        Lazy("opscope.operators.mlir.set:OPERATORS"),
    ),
    weights=Lazy(f"{__name__}.weights:TensorFlow"),
    described_by=tfjs_files.described_by,
    conventions=Conventions(leftovers=("dead-operator",), has_notes=True),
    folder_marks=recognition.GRAPH_FILES,
    companions=recognition.companions,
)
