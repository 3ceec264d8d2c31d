"""What the process that runs a model does."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

import msgspec
import numpy as np

from opscope.export import cut
from opscope.export.request import ExportError
from opscope.formats.programs import Piece
from opscope.ir import Limits, ReadError, TensorType, Value
from opscope.ir.original import Original
from opscope.loading.opened import OpenModel, open_model
from opscope.pipeline.runs import messages, runtimes
from opscope.pipeline.runs.messages import Inputs, Job, ModelFile, Run, RunDiff
from opscope.running import given, inputs, single, sizes, statistics
from opscope.running.subject import Subject, Values

Progress = Callable[[float], None]


def perform(job: Job, limits: Limits, work: Path, progress: Progress) -> None:
    """Raises ReadError or RunError."""
    files = job.models if isinstance(job, RunDiff) else (job.model,)
    originals = [Original(_path(each.source), limits, each.name, each.alone) for each in files]
    with ExitStack() as stack:
        opened = [stack.enter_context(_open(each, limits)) for each in files]
        try:
            match job:
                case Run():
                    _run(_subjects(opened, files, job.inputs)[0], job, work, progress)
                case RunDiff():
                    _compare(_subjects(opened, files, job.inputs), originals, job, work, progress)
        except ExportError as error:
            raise messages.RunError(f"{files[0].name}: {error}") from None
        except ReadError as error:
            error.file = error.file or " or ".join(each.name for each in files)
            raise
    if changed := [each.name for each in originals if each.has_changed()]:
        raise ReadError("the file changed while it was in use; try again", file=changed[0])


def _path(encoded: bytes) -> Path:
    return Path(os.fsdecode(encoded))


def _open(file: ModelFile, limits: Limits) -> AbstractContextManager[OpenModel]:
    return open_model(_path(file.source), name=file.name, alone=file.alone, limits=limits)


def _subjects(opened: list[OpenModel], files: Sequence[ModelFile], asked: Inputs) -> list[Subject]:
    for each, file in zip(opened, files, strict=True):
        runtimes.require(each.model.format, file.name)
        if each.files.has_gaps:
            raise messages.RunError(f"{file.name}: {messages.NOT_HERE}")
    if (
        asked.is_strict
        and asked.dims
        and (mistake := sizes.mistake([each.model for each in opened], asked.dims))
    ):
        raise messages.RunError(f"{files[0].name}: {mistake}")
    return [Subject(each) for each in opened]


def _given(subject: Subject, asked: Inputs) -> Values:
    return given.read(
        subject, [given.InputFile(_path(each.source), each.name, each.input) for each in asked.files]
    )


def _run(subject: Subject, job: Run, work: Path, progress: Progress) -> None:
    feeds = inputs.prepare(subject, _given(subject, job.inputs), job.inputs.dims, job.inputs.seed)
    piece = job.case and cut.choose(subject.wiring, job.case, job.inputs.dims, is_run=True)
    border = {*piece.inputs, *piece.outputs} if piece else set()
    if piece and any(subject.model.nodes[value.producer].graph != subject.model.main for value in border):
        raise ExportError("a run sees no tensors inside a branch, loop or function; choose what calls it")
    document, kept = single.run(subject, feeds, job.inputs.seed, progress, {*border, *subject.defaults})
    (work / messages.DOCUMENT).write_bytes(msgspec.json.encode(document))
    if piece:
        _write_case(subject, piece, kept, work)


def _write_case(subject: Subject, piece: Piece, kept: Values, work: Path) -> None:
    """A part that the runtime refuses has inputs, and no outputs."""
    if missing := [value for value in piece.inputs if value not in kept]:
        raise ExportError(f"the run failed before it reached {missing[0].name}, which this part reads")
    (folder := work / "case").mkdir()
    # A default that was replaced is an input of the case.
    fed = {value: value.type for value in subject.defaults if value in kept and value.producer in piece.nodes}
    piece = Piece(
        [index for index in piece.nodes if all(value.producer != index for value in fed)],
        _as_run({**piece.inputs, **fed}, kept),
        _as_run(piece.outputs, kept),
    )
    files = subject.cutter.write(piece, folder / f"model.{subject.model.format}")
    is_complete = all(value in kept for value in piece.outputs)
    taken, made = (
        {value.name: kept[value] for value in each}
        for each in (piece.inputs, piece.outputs if is_complete else ())
    )
    cut.zip_up([*files, *subject.cutter.write_sample(folder, taken, made)], folder, work / messages.ZIP)


def _as_run(types: Mapping[Value, TensorType], kept: Values) -> dict[Value, TensorType]:
    """The run settles what inference could not."""
    found = dict(types)
    for value, type in types.items():
        is_known = type.container or (type.dtype and type.shape is not None)
        if isinstance(data := kept.get(value), np.ndarray) and not is_known:
            found[value] = TensorType(type.dtype or statistics.measure("", data)["dtype"], data.shape)
    return found


def _compare(
    subjects: list[Subject], originals: list[Original], job: RunDiff, work: Path, progress: Progress
) -> None:
    from opscope.running import comparing, distance

    asked, tolerance = job.inputs, distance.Tolerance(job.rtol, job.atol)
    values = _given(subjects[0], asked)
    document = comparing.compare(subjects, originals, values, asked.dims, asked.seed, tolerance, progress)
    (work / messages.DOCUMENT).write_bytes(msgspec.json.encode(document))
