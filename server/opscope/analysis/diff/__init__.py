"""Compares two models. docs/compare.md says what counts as a change."""

from contextlib import ExitStack
from dataclasses import dataclass

from opscope.analysis import Analysis
from opscope.analysis.diff import edits
from opscope.analysis.diff.changes import Changes
from opscope.analysis.diff.matching import match
from opscope.analysis.diff.merged import Merged
from opscope.analysis.diff.originals import Reopened
from opscope.analysis.diff.pairs import Matching
from opscope.analysis.diff.report import Change, Difference, Group
from opscope.analysis.diff.scopes import ScopeChange, changed_scopes
from opscope.analysis.diff.side import Labels, Side
from opscope.analysis.diff.values import Values
from opscope.ir import Model
from opscope.ir.original import Original
from opscope.structure import Structure

__all__ = ["Change", "Difference", "Group", "Merged", "Result", "Subject", "compare"]


@dataclass(frozen=True)
class Subject:
    model: Model
    structure: Structure
    analysis: Analysis
    original: Original | None  # for its weights' values; None if it is not on this machine


@dataclass(frozen=True)
class Result:
    matching: Matching
    structures: tuple[Structure, Structure]
    analyses: tuple[Analysis, Analysis]
    changes: Changes
    groups: list[Group]  # empty if the models are the same
    notes: list[str]

    @property
    def models(self) -> tuple[Model, Model]:
        return self.matching.a.model, self.matching.b.model

    def scopes(self) -> list[ScopeChange]:
        return changed_scopes(self.matching, self.structures, self.analyses)


def compare(a: Subject, b: Subject) -> Result:
    """The models are not changed."""
    across = a.model.format != b.model.format
    labels: Labels = {}
    left, right = (Side(each.model, each.analysis.shapes, labels, across) for each in (a, b))
    with ExitStack() as files:
        values = Values(*(Reopened(each.model, each.original, files) for each in (a, b)))
        matching = match(left, right, lambda: values.alike(left, right))
        changes = Changes(matching, values)
    groups, notes = edits.groups(matching, changes), _notes(a.model, b.model, values)
    return Result(matching, (a.structure, b.structure), (a.analysis, b.analysis), changes, groups, notes)


def _notes(a: Model, b: Model, values: Values) -> list[str]:
    if a.format != b.format:
        return [
            f"The formats differ ({a.format} and {b.format}), so operators were matched by what they do. "
            "Attributes, result types and weight values were not compared."
        ]
    notes = [
        f"The {domain or 'default'} operator set went from version {version} to {b.opsets[domain]}."
        for domain, version in a.opsets.items()
        if b.opsets.get(domain, version) != version
    ]
    if count := values.unread:
        notes.append(
            f"The values of {count:,} weight{'s' * (count > 1)} were not compared: "
            f"{values.first_cause.rstrip('.')}."
        )
    return notes
