"""Compares two models. docs/compare.md says what counts as a change."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

from opscope import analysis
from opscope.analysis import Analysis
from opscope.analysis.diff import edits
from opscope.analysis.diff.changes import Changes
from opscope.analysis.diff.matching import Matching, match
from opscope.analysis.diff.merged import Merged
from opscope.analysis.diff.report import Change, Difference, Group
from opscope.analysis.diff.side import Labels, Side
from opscope.analysis.diff.values import Opener, Values
from opscope.ir import Model
from opscope.structure import Structure

__all__ = ["Change", "Difference", "Group", "Merged", "Result", "Subject", "compare"]


@dataclass(frozen=True)
class Subject:
    model: Model
    structure: Structure
    dims: Mapping[str, int]
    open: Opener  # reads it again, for its weights' values


@dataclass(frozen=True)
class Result:
    matching: Matching
    analyses: tuple[Analysis, Analysis]
    changes: Changes
    groups: list[Group]  # empty if the models are the same
    notes: list[str]

    @property
    def models(self) -> tuple[Model, Model]:
        return self.matching.a.model, self.matching.b.model

    @cached_property
    def merged(self) -> Merged:
        return Merged(self.matching, self.analyses)


def compare(a: Subject, b: Subject) -> Result:
    """The models are not changed."""
    across = a.model.format != b.model.format
    labels: Labels = {}
    matching = match(Side(a.model, labels, across), Side(b.model, labels, across))
    before, after = (analysis.run(each.model, each.structure, each.dims) for each in (a, b))
    with ExitStack() as files:
        values = Values((a.model, b.model), (a.open, b.open), files)
        changes = Changes(matching, (before.shapes, after.shapes), values)
    notes = _notes(a.model, b.model, values)
    return Result(matching, (before, after), changes, edits.groups(matching, changes), notes)


def _notes(a: Model, b: Model, values: Values) -> list[str]:
    if a.format != b.format:
        return [
            f"The formats differ ({a.format} and {b.format}), so operators were matched by what they do. "
            "Attributes, result types and weight values were not compared."
        ]
    notes = [
        f"The operator set {domain or 'of the format'} went from version {version} to {b.opsets[domain]}."
        for domain, version in a.opsets.items()
        if b.opsets.get(domain, version) != version
    ]
    if count := values.unread:
        notes.append(
            f"The values of {count:,} weight{'s' * (count > 1)} were not compared: {values.first_cause}"
        )
    return notes
