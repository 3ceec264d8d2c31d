"""Compares two models. docs/compare.md says what counts as a change."""

from contextlib import ExitStack
from dataclasses import dataclass

from opscope.analysis import Analysis
from opscope.analysis.diff import edits, uncompared
from opscope.analysis.diff.changes import Changes
from opscope.analysis.diff.matching import match
from opscope.analysis.diff.merged import Merged
from opscope.analysis.diff.originals import Reopened
from opscope.analysis.diff.pairs import Matching
from opscope.analysis.diff.report import Change, Difference, Group, Uncompared, Verdict
from opscope.analysis.diff.scopes import ScopeChange, changed_scopes
from opscope.analysis.diff.side import Labels, Side
from opscope.analysis.diff.values import Values
from opscope.analysis.diff.versions import Versions
from opscope.ir import Model
from opscope.ir.original import Original
from opscope.structure import Structure

__all__ = ["Change", "Difference", "Group", "Merged", "Result", "Subject", "compare"]


@dataclass(frozen=True)
class Subject:
    model: Model
    structure: Structure
    analysis: Analysis
    original: Original | None  # for its weights' values


@dataclass(frozen=True)
class Result:
    matching: Matching
    structures: tuple[Structure, Structure]
    analyses: tuple[Analysis, Analysis]
    changes: Changes
    groups: list[Group]  # empty if no difference was found
    uncompared: list[Uncompared]
    structure_only: bool

    @property
    def verdict(self) -> Verdict:
        if self.groups:
            return "different"
        return "unknown" if self.uncompared and not self.structure_only else "same"

    @property
    def version_notes(self) -> list[str]:
        a, b = self.models
        return [
            f"The {domain or 'default'} operator set went from version {version} to {b.opsets[domain]}."
            for domain, version in a.opsets.items()
            if a.format == b.format and b.opsets.get(domain, version) != version
        ]

    @property
    def models(self) -> tuple[Model, Model]:
        return self.matching.a.model, self.matching.b.model

    def scopes(self) -> list[ScopeChange]:
        return changed_scopes(self.matching, self.structures, self.analyses)


def compare(a: Subject, b: Subject, structure_only: bool = False) -> Result:
    """The models are not changed. `structure_only` leaves out names and the values of learned weights."""
    across = a.model.format != b.model.format
    labels: Labels = {}
    left, right = (Side(each.model, each.analysis.shapes, labels, across) for each in (a, b))
    with ExitStack() as files:
        values = Values(*(Reopened(each.model, each.original, files) for each in (a, b)))
        matching = match(left, right, lambda: values.alike(left, right))
        versions = Versions(left, right)
        changes = Changes(matching, values, versions, structure_only)
        gaps = uncompared.gather(matching, values, versions)
    groups = edits.groups(matching, changes)
    structures, analyses = (a.structure, b.structure), (a.analysis, b.analysis)
    return Result(matching, structures, analyses, changes, groups, gaps, structure_only)
