"""What a reader is given."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from mmap import mmap
from pathlib import Path
from typing import IO

from opscope.ir import Limits
from opscope.parsing.gaps import Gaps

Read = Callable[[int, int], bytes]  # part of a file, by offset and length


def reading(file: IO[bytes]) -> Read:
    def read(offset: int, length: int) -> bytes:
        file.seek(offset)
        return file.read(length)

    return read


def ignore_progress(_done: float) -> None:
    pass


@dataclass
class Source:
    """One file. `data` may be a mapping that closes after reading, so keep no view of it."""

    name: str
    data: bytes | mmap
    # For a text file, its content, less what its form sets aside. Every line keeps its number.
    text: str | None = None
    # The file as it was given, beside which the model's other files lie; None if it came alone.
    path: Path | None = None
    limits: Limits = field(default_factory=Limits)
    progress: Callable[[float], None] = ignore_progress  # takes the share that is done
    for_values: bool = False  # stored values will be read, so fill `Weight.record`


@dataclass(frozen=True)
class Origin:
    """The file that a model was parsed from, as it was just before that."""

    path: Path
    given: Path | None  # as `Source.path`
    status: os.stat_result
    gaps: Gaps | None = None  # if it was unpacked from an outline
