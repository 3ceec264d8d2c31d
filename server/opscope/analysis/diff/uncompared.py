"""Gathers what decides behaviour and could not be compared. With any of it, two models are not "the same"."""

from collections.abc import Iterator
from functools import cache

from opscope.analysis.diff.pairs import Matching
from opscope.analysis.diff.report import Uncompared
from opscope.analysis.diff.values import Values
from opscope.analysis.diff.versions import Versions
from opscope.analysis.diff.wording import label, shortened
from opscope.parsing.values import is_abridged

# Findings of a reader which say that it passed over part of the file.
_PASSED_OVER = frozenset({"unreadable-attribute", "unknown-field", "unknown-operator"})


def gather(matching: Matching, values: Values, versions: Versions) -> list[Uncompared]:
    if matching.b.across:
        return [of_formats(matching)]
    return [*_unread(values), *_versions(matching, versions), *_passed_over(matching, values), *_rest(values)]


def of_formats(matching: Matching) -> Uncompared:
    a, b = matching.a.model, matching.b.model
    cause = "operator sets differ" if a.format == b.format else f"formats differ ({a.format} and {b.format})"
    text = (
        f"The {cause}, so operators were matched by what they do. "
        "Attributes, result types and weight values were not compared."
    )
    return Uncompared("format", 1, text)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _unread(values: Values) -> Iterator[Uncompared]:
    if causes := values.unread_weights:
        text = f"The values of {_counted(len(causes), 'weight')} were not compared: {causes[0].rstrip('.')}."
        yield Uncompared("values", len(causes), text)
    if causes := values.unread_attributes:
        text = f"{_counted(len(causes), 'attribute')} could not be compared: {causes[0].rstrip('.')}."
        yield Uncompared("attributes", len(causes), text)


def _versions(matching: Matching, versions: Versions) -> Iterator[Uncompared]:
    for domain, nodes in versions.unknown.items():
        before, after = (version or "none" for version in versions.moved[domain])
        text = (
            f"It is not known whether {_counted(len(nodes), 'operator')}, such as "
            f"{shortened(matching.b.nodes[nodes[0]].op)}, mean{'s' * (len(nodes) == 1)} the same in versions "
            f"{before} and {after} of the {domain or 'default'} operator set."
        )
        yield Uncompared("versions", len(nodes), text)


def _passed_over(matching: Matching, values: Values) -> Iterator[Uncompared]:
    """What the readers left out, unless both read the very same bytes."""
    b = matching.b
    causes = [
        finding.message
        for side in (matching.a, b)
        for finding in side.model.findings
        if finding.code in _PASSED_OVER
    ]
    if not b.format.conventions.records_every_attribute:
        first_of: dict[int, int] = {}
        abridged = cache(lambda y: [key for key, value in b.settings(y).items() if is_abridged(value)])
        causes += [
            f'Only the type or size of the attribute {key} of "{shortened(label(b, y))}" is read.'
            for _, y in matching.pairs()
            for key in abridged(first_of.setdefault(b.labels[y], y))
            if key not in (b.nodes[y].unshown or ())
        ]
    if causes and not values.have_equal_files():
        yield Uncompared(
            "attributes", len(causes), f"The files differ, and not all of them is read. {causes[0]}"
        )


def _rest(values: Values) -> Iterator[Uncompared]:
    if causes := values.unequal_rest():
        text = f"Not compared: {causes[0].rstrip('.')}" + f", and {len(causes) - 1:,} more" * (
            len(causes) > 1
        )
        yield Uncompared("files", len(causes), f"{text}.")
