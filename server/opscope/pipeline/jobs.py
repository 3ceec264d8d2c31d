"""What a worker does. Importing this module imports every stage."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import msgspec

from opscope import bundle, loading, structure
from opscope.analysis import Scan
from opscope.bundle import Bundle
from opscope.bundle.page_types import Overview
from opscope.export.request import ExportError, Request
from opscope.ir import Limits, ReadError
from opscope.ir.original import Original
from opscope.loading import outlines
from opscope.pipeline import comparing, sketching, value_jobs, weight_spans
from opscope.pipeline.fetching import Ask, through_server
from opscope.pipeline.load import LoadedModel
from opscope.pipeline.messages import (
    MOST_FIRST_VIEW_BYTES,
    Analyse,
    Build,
    Compare,
    Cut,
    Done,
    Export,
    FindModels,
    FirstView,
    Job,
    LocateWeights,
    MatchData,
    ReadWeight,
    Reply,
    Report,
    ScanValues,
    Sketch,
    Summary,
    WriteOutline,
)

Send = Callable[[Reply], None]
_REPORT_SECONDS = 0.1


def perform(job: Job, limits: Limits, send: Send, ask: Ask) -> None:
    """Each job sends its own `Done`, so that the answer does not wait while a large model is freed."""
    # Archives unpack beside the target, which the server clears even if this process is killed.
    if not isinstance(job, FindModels | LocateWeights):
        tempfile.tempdir = str(_path(job.target).parent)
    match job:
        case Build():
            _build(job, limits, send)
        case Analyse():
            _analyse(job, send)
        case Compare():
            _compare(job, limits, send, ask)
        case Cut():
            send(Done(value_jobs.cut(job, limits)))
        case Export():
            _export(job)
            send(Done(None))
        case ReadWeight():
            send(Done(value_jobs.read_weight(job, limits, through_server(ask) if job.may_fetch else None)))
        case ScanValues():
            value_jobs.scan_values(job, limits)
            send(Done(None))
        case LocateWeights():
            send(Done(weight_spans.locate(job, limits)))
        case MatchData():
            value_jobs.match_data(job)
            send(Done(None))
        case WriteOutline():
            outlines.write(_path(job.target), job.label, job.entry, job.sizes, through_server(ask), limits)
            send(Done(None))
        case Sketch():
            send(Done(sketching.perform(job, limits)))
        case FindModels():
            send(Done([os.fsencode(path) for path in loading.find_models(_path(job.folder))]))


def _build(job: Build, limits: Limits, send: Send) -> None:
    reported = time.monotonic()

    def progress(done: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _REPORT_SECONDS:
            reported = time.monotonic()
            send(Report("reading", done))

    send(Report("reading"))
    model = loading.read(_path(job.source), name=job.name, alone=job.alone, limits=limits, progress=progress)
    send(Report("structuring"))
    tree = structure.build(model)
    ops = sum(graph.counts.get("op", 0) for graph in model.graphs)
    summary = Summary(model.format, ops, model.named_files)

    def hand_over(overview: Overview) -> None:
        if len(encoded := msgspec.json.encode(overview)) <= MOST_FIRST_VIEW_BYTES:
            send(Report("writing", first_view=FirstView(msgspec.Raw(encoded), summary)))

    send(Report("writing"))
    bundle.write(model, tree, _path(job.target), hand_over)
    send(Done(summary))


def _analyse(job: Analyse, send: Send) -> None:
    with contextlib.closing(bundle.Bundle(_path(job.bundle))) as opened:
        scan = msgspec.json.decode(job.scan or b"{}", type=Scan)
        if job.product == "overlay":
            # Freed only after the answer is sent, because that takes a while for a large model.
            _kept = opened.analyse(job.dims, _path(job.target), scan)
        else:
            loaded = LoadedModel(*opened.model_and_structure(), job.dims)
            loaded._scan = scan  # it has no file to read its own from
            write = {"graph": loaded.to_dict, "summary": loaded.summary, "check": loaded.check}[job.product]
            _path(job.target).write_bytes(msgspec.json.encode(write()))
    send(Done(None))


def _compare(job: Compare, limits: Limits, send: Send, ask: Ask) -> None:
    from opscope.bundle.compare import writer  # late, so that a first view never waits for them
    from opscope.bundle.documents import diff_json  # late, so that a first view never waits for them

    def loaded(number: int) -> LoadedModel:
        side = job.sides[number]
        fetch = through_server(ask, number) if side.may_fetch else None
        original = Original(_path(side.source), limits, side.name, side.alone, fetch)
        with contextlib.closing(bundle.Bundle(_path(side.bundle))) as opened:
            return LoadedModel(*opened.model_and_structure(), job.dims, original)

    target = _path(job.target)
    result = comparing.compare(loaded(0), loaded(1), job.structure_only)
    if job.product == "bundle":
        writer.write_comparison(result, target)
    else:
        target.write_bytes(msgspec.json.encode(diff_json.document(result)))
    send(Done(None))


def _path(encoded: bytes) -> Path:
    return Path(os.fsdecode(encoded))


def _export(job: Export) -> None:
    from opscope.export import files  # late, so that a first view never waits for it

    request = msgspec.convert(job.request, Request)
    source, target = Path(os.fsdecode(job.bundle)), Path(os.fsdecode(job.target))
    with closing(Bundle(source)) as opened:
        model, structure = opened.model_and_structure()
    try:
        target.write_bytes(files.write(job.name, model, structure, request, target.parent))
    except ExportError as error:
        raise ReadError(str(error)) from None  # the one refusal that a worker passes on
