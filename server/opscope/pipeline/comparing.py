"""`opscope.diff`. The stages are imported on first use, so that `import opscope` stays cheap."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, cast

from opscope.ir.collector import collector_off
from opscope.pipeline.load import LoadedModel

if TYPE_CHECKING:
    from opscope.analysis.diff import Result
    from opscope.pipeline.runs.local import Given


class Diff:
    """What changed from one model to another. `opscope.diff` makes one."""

    def __init__(self, result: Result, run: dict[str, Any] | None = None) -> None:
        self._result = result
        self.run = run  # the numerical diff, if it was asked for, with a `verdict` of its own

    @property
    def verdict(self) -> str:
        """`"same"`, `"different"`, or `"unknown"` if nothing differs but not all could be compared."""
        return self._result.verdict

    def to_dict(self) -> dict[str, Any]:
        """The diff JSON, as a new dictionary of plain values."""
        from opscope.bundle.documents import diff_json

        with collector_off():
            document = cast("dict[str, Any]", diff_json.document(self._result))
        return document | {"run": copy.deepcopy(self.run)} if self.run else document

    def __repr__(self) -> str:
        lists = ("added", "removed", "changed", "renamed", "values")
        counts = (f"{name}={len(getattr(self._result.changes, name))}" for name in lists)
        return f"<opscope.Diff {self.verdict} {' '.join(counts)}>"


def diff(
    a: LoadedModel,
    b: LoadedModel,
    *,
    structure_only: bool = False,
    run: bool = False,
    inputs: Given = None,
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
) -> Diff:
    """Compare two models that `opscope.load` returned. Their files are read again for the weights' values.

    `structure_only` leaves out names and the values of learned weights. `run` also runs both on the same
    inputs, as `LoadedModel.run` does, and finds the operators that change the outputs.
    """
    for model in (a, b):
        if not isinstance(model, LoadedModel):
            raise TypeError(f"diff takes two models from opscope.load, not {type(model).__name__}")
    if not run:
        if seed or any(each is not None for each in (inputs, rtol, atol)):
            raise ValueError("inputs, seed, rtol and atol need run=True")
        return Diff(compare(a, b, structure_only))

    from opscope.pipeline.runs import python

    numbers = python.compare((a._original, b._original), {**b._dims, **a._dims}, inputs, seed, rtol, atol)
    return Diff(compare(a, b, structure_only), numbers)


def compare(a: LoadedModel, b: LoadedModel, structure_only: bool = False) -> Result:
    from opscope.analysis import diff

    with collector_off():
        first, second = (diff.Subject(m._model, m._structure, m._analysis, m._original) for m in (a, b))
        return diff.compare(first, second, structure_only)
