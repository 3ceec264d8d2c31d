"""Hugging Face folders, their configurations, and safetensors files."""

from opscope.formats import derived
from opscope.formats.common import pasted
from opscope.formats.huggingface import recognition
from opscope.formats.record import Form, Format, Lazy

FORMAT = Format(
    name="huggingface",
    title="Hugging Face",
    forms=(
        Form(
            recognition.is_safetensors,
            Lazy(f"{__name__}.reader:read_weights"),
            splits=True,
            header=Lazy(f"{__name__}.safetensors:read_ahead"),
        ),
        Form(
            recognition.is_json,
            Lazy(f"{__name__}.reader:read_json"),
            splits=True,
            text=True,
            clean=pasted.clean,
        ),
    ),
    operator_sets=derived.OPERATOR_SETS,
    weights=Lazy(f"{__name__}.weights:HuggingFace"),
    conventions=derived.CONVENTIONS,
    folder_model=recognition.folder_model,
    first_part=recognition.first_part,
    offered=recognition.offered,
)
