"""Runs for the commands and for Python, which wait for the answer."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from opscope.ir.original import Original
from opscope.pipeline.capacity import default_worker_bytes
from opscope.pipeline.runs import messages
from opscope.pipeline.runs.messages import Caps, InputFile, Job, ModelFile
from opscope.pipeline.runs.process import Process
from opscope.settings import RunSettings

PathLike = str | os.PathLike[str]
Given = PathLike | Sequence[PathLike] | Mapping[str, Any] | None  # files, or arrays by name


def caps_of(settings: RunSettings, workers: int = 0) -> Caps:
    """`workers` are those of the server, if the run is one of its processes."""
    memory_bytes = int(settings.max_run_bytes or default_worker_bytes(workers, with_runs=workers > 0))
    return Caps(settings.limits, settings.max_run_seconds, memory_bytes)


def model_file(original: Original) -> ModelFile:
    if original.fetch:
        raise messages.RunError(f"{original.name}: {messages.NOT_HERE}")
    return ModelFile(_label(original.name), os.fsencode(original.path), original.alone)


def input_file(path: PathLike, input: str | None = None) -> InputFile:
    return InputFile(_label(os.fspath(path)), os.fsencode(Path(path).absolute()), input)


def input_files(given: Given, work: Path) -> list[InputFile]:
    """Arrays are written to `work`."""
    if not isinstance(given, Mapping):
        return [
            input_file(path) for path in ([given] if isinstance(given, str | os.PathLike) else given or ())
        ]

    import numpy as np

    files = []
    for number, (name, values) in enumerate(given.items()):
        array = np.asarray(values)
        np.save(path := work / f"input{number}.npy", array.astype(str) if array.dtype.hasobject else array)
        files.append(InputFile("inputs", os.fsencode(path), name))
    return files


@contextmanager
def folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="opscope-") as work:
        yield Path(work)


def document_in(work: Path) -> Any:
    return msgspec.json.decode((work / messages.DOCUMENT).read_bytes())


def perform(
    job: Job, settings: RunSettings, work: Path, on_progress: Callable[[float], None] = lambda _: None
) -> Any:
    """The job's document. Raises RunError or ReadError."""
    with Process(job, caps_of(settings), work) as process:
        process.wait(on_progress)
    return document_in(work)


def save_case(work: Path, target: PathLike) -> None:
    shutil.copyfile(work / messages.ZIP, target)


def _label(name: str) -> str:
    return name.encode(errors="replace").decode()
