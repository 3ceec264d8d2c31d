"""Keras models, from their JSON configuration alone."""

from opscope.formats import pasted
from opscope.formats.keras import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy, Lookalike

FORMAT = Format(
    name="keras",
    title="Keras",
    forms=(
        Form(recognition.is_archive, Lazy(f"{__name__}.forms:read_archive")),
        Form(recognition.is_json, Lazy(f"{__name__}.forms:read_json"), text=True, clean=pasted.clean),
    ),
    operator_sets=(
        Lazy("opscope.operators.keras.set:OPERATORS"),
        Lazy("opscope.operators.keras.set:CUSTOM"),
    ),
    weights=Lazy(f"{__name__}.weights:Keras"),
    conventions=Conventions(
        allows_cycles=True,  # a layer is one operator, even if it is called on its own result
        tolerated=("dtype-mismatch",),  # Keras works out every type anew
    ),
    lookalikes=(
        Lookalike(
            rb"\x89HDF\r\n",
            "this is an HDF5 (.h5) file, which is not read; load it in Keras and save it as a .keras file",
        ),
    ),
)
