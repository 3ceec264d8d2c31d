"""What a reader is given, and what a reader is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from mmap import mmap
from pathlib import Path

from opscope.ir import Limits, Model


def ignore_progress(_done: float) -> None:
    pass


@dataclass
class Source:
    """One file. `data` may be a mapping that closes after reading, so keep no view of it."""

    name: str
    data: bytes | mmap
    # For a text file, its content without pasted page text. Every line keeps its number.
    text: str | None = None
    # The file as it was given, beside which the model's other files lie; None if it came alone.
    path: Path | None = None
    limits: Limits = field(default_factory=Limits)
    progress: Callable[[float], None] = ignore_progress  # takes the share that is done
    for_values: bool = False  # stored values will be read, so fill `Weight.record`


@dataclass(frozen=True)
class Reader:
    """One form of one format. A text reader is asked only about sources that have `text`."""

    name: str  # for messages, such as "ONNX text proto"
    recognises: Callable[[Source], bool]  # by content, quickly; true of a damaged file of its kind too
    read: Callable[[Source], Model]  # raises ReadError, with the line for text
    text: bool = False
