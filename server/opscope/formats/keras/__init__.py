"""Keras models, from their JSON configuration, and their HDF5 files."""

from opscope.formats.common import pasted
from opscope.formats.common.tfjs import recognition as tfjs_files
from opscope.formats.keras import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy

FORMAT = Format(
    name="keras",
    title="Keras",
    forms=(
        Form(recognition.is_archive, Lazy(f"{__name__}.forms:read_archive"), splits=True, edition=1),
        Form(recognition.is_hdf5, Lazy(f"{__name__}.h5:read")),
        Form(
            recognition.is_json,
            Lazy(f"{__name__}.forms:read_json"),
            splits=True,
            text=True,
            clean=pasted.clean,
            edition=1,
        ),
        Form(
            tfjs_files.is_layers_model,
            Lazy(f"{__name__}.tfjs:read"),
            splits=True,
            text=True,
            clean=pasted.clean,
        ),
    ),
    operator_sets=(
        Lazy("opscope.operators.keras.set:OPERATORS"),
        Lazy("opscope.operators.keras.set:CUSTOM"),
    ),
    weights=Lazy(f"{__name__}.weights:Keras"),
    described_by=tfjs_files.described_by,
    conventions=Conventions(
        allows_cycles=True,  # a layer is one operator, even if it is called on its own result
        tolerated=("dtype-mismatch",),  # Keras works out every type anew
    ),
    serialise=Lazy(f"{__name__}.live:serialise"),
)
