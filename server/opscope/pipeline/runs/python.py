"""What `LoadedModel.run`, `LoadedModel.cut` and `opscope.diff` do, once they are called."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from opscope.export import cut as cutting
from opscope.export.request import Selection
from opscope.ir.original import Original
from opscope.loading.opened import open_original
from opscope.pipeline.runs import local
from opscope.pipeline.runs.messages import ATOL, RTOL, Inputs, Run, RunDiff, RunError
from opscope.settings import RunSettings


def selection(scope: str | None, between: tuple[str, str] | None) -> Selection:
    if scope is not None and between:
        raise ValueError("give either scope or between")
    return Selection(scope, between)


def run(
    file: Original | None,
    dims: Mapping[str, int],
    given: local.Given,
    seed: int,
    case: local.PathLike | None,
    part: Selection,
) -> Any:
    if not (part.is_whole or case):
        raise ValueError("scope and between choose what save_case saves")
    if case and Path(case).suffix.lower() != ".zip":
        raise ValueError("save_case writes a zip file, so its name must end in .zip")
    with local.folder() as work:
        job = Run(local.model_file(_usable(file)), _inputs(given, dims, seed, work), part if case else None)
        document = local.perform(job, RunSettings(), work)
        if case:
            local.save_case(work, case)
        return document


def compare(
    files: tuple[Original | None, Original | None],
    dims: Mapping[str, int],
    given: local.Given,
    seed: int,
    rtol: float | None,
    atol: float | None,
) -> Any:
    rtol, atol = RTOL if rtol is None else rtol, ATOL if atol is None else atol
    if not (0 <= rtol < math.inf and 0 <= atol < math.inf):
        raise ValueError("rtol and atol must be finite and not negative")
    a, b = (local.model_file(_usable(file)) for file in files)
    with local.folder() as work:
        job = RunDiff((a, b), _inputs(given, dims, seed, work), float(rtol), float(atol))
        return local.perform(job, RunSettings(), work)


def cut(
    file: Original | None, dims: Mapping[str, int], part: Selection, target: local.PathLike
) -> list[Path]:
    with open_original(_usable(file)) as opened:
        return cutting.write(opened, part, dims, Path(target))


def _usable(file: Original | None) -> Original:
    if file is None:
        raise RunError("this model has no file to read its weights from")
    if file.has_changed():
        raise RunError(f"{file.name}: the file has changed since it was loaded; load it again")
    return file


def _inputs(given: local.Given, dims: Mapping[str, int], seed: int, work: Path) -> Inputs:
    if not 0 <= seed < 2**63:
        raise ValueError(f"seed must be from 0 to 2**63 - 1, but is {seed}")
    return Inputs(local.input_files(given, work), dict(dims), int(seed))
