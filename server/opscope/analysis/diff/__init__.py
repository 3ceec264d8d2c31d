"""Compares two models. docs/reference/compare.md says what counts as a change."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

from opscope import formats, structure
from opscope.analysis import Analysis
from opscope.analysis.diff import across, edits, uncompared, weight_pairs
from opscope.analysis.diff.changes import Changes
from opscope.analysis.diff.drift import Drift
from opscope.analysis.diff.matching import match
from opscope.analysis.diff.merged import Merged
from opscope.analysis.diff.moved import Moved
from opscope.analysis.diff.originals import Reopened
from opscope.analysis.diff.pairs import Matching
from opscope.analysis.diff.replaced import inherited_paths, successors
from opscope.analysis.diff.report import Change, ChangeLists, Difference, Group, Uncompared, Verdict
from opscope.analysis.diff.scopes import ScopeChange, ScopeDrift, changed_scopes, drift_by_scope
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
class Movement:
    """By the learned weights of the second model."""

    drifts: dict[int, Drift]
    partners: dict[int, int]
    cause: str  # why some were not measured, unless they only lack a partner

    @property
    def total(self) -> Drift:
        return sum(self.drifts.values(), Drift())


@dataclass(frozen=True)
class Result:
    matching: Matching
    structures: tuple[Structure, Structure]
    analyses: tuple[Analysis, Analysis]
    changes: ChangeLists
    groups: list[Group]  # empty if no difference was found
    uncompared: list[Uncompared]
    structure_only: bool
    movement: Movement | None  # None if no pair of weights differs in its values, its type or its format
    layers: across.Layers | None = None  # of two graphs in different formats

    @property
    def verdict(self) -> Verdict:
        if self.groups:
            return "different"
        return "unknown" if self.uncompared and not self.structure_only else "same"

    @property
    def notes(self) -> list[str]:
        a, b = self.models
        if self.layers:
            return [self.layers.text()] * any(self.layers.counts)
        return [
            f"The {domain or 'default'} operator set went from version {version} to {b.opsets[domain]}."
            for domain, version in a.opsets.items()
            if a.format == b.format and b.opsets.get(domain, version) != version
        ]

    @property
    def models(self) -> tuple[Model, Model]:
        return self.matching.a.model, self.matching.b.model

    @cached_property
    def _placed(self) -> Structure:
        """The second model's, with each replacement in the scope of what it replaces."""
        paths = inherited_paths(self.matching, self.groups)
        return structure.build(self.models[1], paths) if paths else self.structures[1]

    def scopes(self) -> list[ScopeChange]:
        replaced_by = successors(self.matching, self.groups)
        return changed_scopes(self.matching, (self.structures[0], self._placed), self.analyses, replaced_by)

    def scope_drifts(self) -> list[ScopeDrift]:
        root = self._placed.full[self.models[1].main]
        return drift_by_scope(root, self.movement.drifts) if self.movement else []


def compare(a: Subject, b: Subject, structure_only: bool = False) -> Result:
    """The models are not changed. `structure_only` leaves out names and the values of learned weights."""
    # There a tensor's name says what it is, and a derived graph is the same in any format.
    are_checkpoints = "file" not in (a.model.provenance, b.model.provenance)
    is_across = _are_written_apart(a.model, b.model) and not are_checkpoints
    labels: Labels = {}
    left, right = (Side(each.model, each.analysis.shapes, labels, is_across) for each in (a, b))
    structures, analyses = (a.structure, b.structure), (a.analysis, b.analysis)
    if is_across and all(each.model.graphs and each.model.provenance != "names" for each in (a, b)):
        matching, listed, groups, layers = across.compare(left, right, analyses)
        gaps = [uncompared.of_formats(matching)]
        return Result(matching, structures, analyses, listed, groups, gaps, structure_only, None, layers)
    with ExitStack() as files:
        first, second = (Reopened(each.model, each.original, files) for each in (a, b))
        values = Values(first, second)
        moved = Moved(first, second, values)
        pairs, certain = weight_pairs.by_name(left, right) if are_checkpoints else ([], [])
        matching = match(left, right, lambda: values.alike(left, right), certain)
        moved.settle([] if structure_only else pairs)
        versions = Versions(left, right)
        changes = Changes(matching, values, versions, structure_only)
        movement = None
        if not (structure_only or is_across):
            weights = weight_pairs.learned(right)
            if b.model.provenance == "file":  # a stored mask holds numbers that would dwarf all weights
                weights = [y for y in weights if y not in b.structure.stored.tables]
            pairs = pairs if are_checkpoints else weight_pairs.by_matching(matching, weights)
            if changes.values or a.model.format != b.model.format or moved.has_other_types(pairs):
                movement = Movement(moved.drifts(pairs, weights), moved.partners, moved.cause)
        gaps = uncompared.gather(matching, values, versions)
    groups = edits.groups(matching, changes)
    return Result(matching, structures, analyses, changes, groups, gaps, structure_only, movement)


def _are_written_apart(a: Model, b: Model) -> bool:
    """In two formats, or in one but with no operator set in common, as after lowering to another dialect."""
    if a.format != b.format:
        return True
    operators = formats.named(a.format).operators
    first, second = (
        {
            operators(domain)
            for op, domain in {(node.op, node.domain) for node in model.nodes}
            if operators(domain).meaning(op).category in ("convolution", "linear", "attention", "recurrent")
        }
        for model in (a, b)
    )
    return bool(first and second) and first.isdisjoint(second)
