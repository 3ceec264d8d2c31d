"""Reads an upload's outline, which either gives the model's graph or says what more it needs."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from opscope import bundle, loading, structure
from opscope.ir import Limits, ReadError
from opscope.ir.original import Absence
from opscope.loading import outlines
from opscope.loading.detect import HEAD_BYTES
from opscope.parsing import partial
from opscope.parsing.partial import Wanted
from opscope.parsing.pieces import CANNOT_SPLIT, MOST_BYTES, MOST_ROUNDS, TOO_LARGE, Pieces
from opscope.pipeline.messages import Sketch, Sketched, Summary


def perform(job: Sketch, limits: Limits) -> Sketched:
    source, target = Path(os.fsdecode(job.source)), Path(os.fsdecode(job.target))
    return sketch(source, job.name, limits, target)


def sketch(outline: Path, name: str, limits: Limits, target: Path | None) -> Sketched:
    """Writes the bundle to `target` if nothing is wanted. Raises ReadError if more would not help."""
    watch = partial.Watch()
    try:
        model = loading.read(outline, name=name, alone=True, limits=limits, watch=watch)
        tree = structure.build(model)  # which reads masks and tables
    except ReadError:
        if not watch.wanted:
            raise
    if watch.withholds and watch.wants_weights:
        raise ReadError(CANNOT_SPLIT, file=name)
    if watch.wanted:
        return Sketched(wanted=watch.wanted)
    if target:
        bundle.write(model, tree, target)
    ops = sum(graph.counts.get("op", 0) for graph in model.graphs)
    return Sketched(summary=Summary(model.format, ops), found=_only_model(watch))


def outline_of(
    files: Mapping[str, Path], entry: str, name: str, weights: Absence, limits: Limits, target: Path
) -> dict[str, Pieces]:
    """For the holder of the files, who then needs no round trip. `target` is the outline in the end."""
    pieces = {file: Pieces(path.stat().st_size) for file, path in files.items()}
    wanted = {file: Wanted([(0, HEAD_BYTES)]) for file in files}
    size = -1
    for _ in range(MOST_ROUNDS[weights]):
        for file, each in wanted.items():
            if pieces[file].size:
                with partial.mapped(files[file]) as data:
                    pieces[file].take(data, each)
        before, size = size, sum(each.held.size for each in pieces.values())
        if size == before:  # a walk has stopped short
            break
        if size > MOST_BYTES:
            raise ReadError(TOO_LARGE, file=name)
        outlines.write_upload(target, entry, pieces, weights)
        if not (wanted := sketch(target, name, limits, None).wanted):
            return pieces
    raise ReadError(CANNOT_SPLIT, file=name)


def _only_model(watch: partial.Watch) -> str:
    with watch.active(), suppress(partial.Lacking):
        found = list(loading.find_models(watch.entry)) if watch.entry.is_dir() else []
        if len(found) == 1 and found[0] != watch.entry:
            return found[0].relative_to(watch.entry).as_posix()
    return ""
