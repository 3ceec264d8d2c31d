"""GGUF, the format of llama.cpp and the programs that are built on it."""

from opscope.formats import derived
from opscope.formats.gguf import recognition
from opscope.formats.record import Form, Format, Lazy, Lookalike

FORMAT = Format(
    name="gguf",
    title="GGUF",
    forms=(
        Form(
            recognition.is_gguf,
            Lazy(f"{__name__}.reader:read"),
            splits=True,
            header=Lazy(f"{__name__}.header:decode"),
        ),
    ),
    operator_sets=derived.OPERATOR_SETS,
    weights=Lazy(f"{__name__}.weights:Gguf"),
    conventions=derived.CONVENTIONS,
    lookalikes=(
        Lookalike(
            rb"(?:lmgg|fmgg|tjgg|algg)..\0\0",
            "this is one of the GGML formats that came before GGUF, which are not read; convert it to GGUF",
        ),
    ),
    first_part=recognition.first_part,
    offered=recognition.offered,
)
