"""A worker's jobs on values: a model's own weights, and a user's data."""

import os
from contextlib import closing
from pathlib import Path

import msgspec

from opscope.analysis import own_data
from opscope.bundle import Bundle
from opscope.export.request import ExportError
from opscope.ir import Limits, ReadError
from opscope.ir.original import Fetch, Original
from opscope.ir.stored import NoValues
from opscope.loading.opened import open_model
from opscope.parsing.assembly import quoted
from opscope.pipeline import scan, weights
from opscope.pipeline.messages import Cut, MatchData, ReadWeight, ScanValues, WeightAnswer


def read_weight(job: ReadWeight, limits: Limits, fetch: Fetch | None) -> WeightAnswer:
    target = _path(job.target)
    with open_model(_path(job.source), name=job.name, alone=job.alone, limits=limits, fetch=fetch) as opened:
        value = weights.with_id(opened.model, job.node)
        if value is None:
            return WeightAnswer(absent=f"The model has no weight with the id {quoted(job.node)}.")
        try:
            tensor = opened.tensor(value)
            with target.open("wb") as file:
                if job.as_npy:
                    weights.write_npy(tensor, file, limits.max_inflated_bytes)
                else:
                    file.write(msgspec.json.encode(weights.summary(opened, value)))
        except NoValues as error:
            return WeightAnswer(absent=error.cause)
    return WeightAnswer(tensor.name)


def scan_values(job: ScanValues, limits: Limits) -> None:
    found = scan.of_file(Original(_path(job.source), limits, job.name, job.alone))
    _path(job.target).write_bytes(msgspec.json.encode(found))


def cut(job: Cut, limits: Limits) -> str:
    from opscope.export import cut  # late, so that a first view never waits for it

    with open_model(_path(job.source), name=job.name, alone=job.alone, limits=limits) as opened:
        try:
            return cut.write_as_one(opened, job.part, job.dims, _path(job.target))
        except ExportError as error:
            raise ReadError(str(error)) from None


def match_data(job: MatchData) -> None:
    with closing(Bundle(_path(job.bundle))) as bundle:
        matched = own_data.match(bundle.model_and_structure()[0], _path(job.source).read_bytes())
        _path(job.target).write_bytes(msgspec.json.encode(bundle.projection(job.tree).own_data(matched)))


def _path(encoded: bytes) -> Path:
    return Path(os.fsdecode(encoded))
