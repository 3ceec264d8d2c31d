"""Gathers changes into edits, and equal edits into the lines of a summary."""

from collections import Counter

from opscope.analysis.diff.counterparts import counterparts
from opscope.analysis.diff.pairs import NONE, Matching
from opscope.analysis.diff.report import Change, ChangeLists, Difference, Edit, Group, Kind
from opscope.analysis.diff.side import Side
from opscope.analysis.diff.wording import noun, shortened

_MOST_LISTED = 5  # operators, and differences, in one line
_MOST_VARIANTS = 4  # lines that differ only in their values


def groups(matching: Matching, changes: ChangeLists) -> list[Group]:
    """The most frequent first, and then changed values and renames."""
    a, b = matching.a, matching.b
    found: dict[str, Group] = {}

    def note(text: str, kind: Kind, members: list[Change]) -> None:
        found.setdefault(text, Group(text, kind, [])).edits.append(Edit(members))

    was = counterparts(a, b, changes.removed, changes.added)
    gone = _runs(a, changes.removed, set(was.values()))
    came = _runs(b, changes.added, set(was))
    end_of = {x: end for end, run in gone.items() for x in run}
    replaced = {end: gone.pop(end_of[was[y]]) for end, run in came.items() for y in run if y in was}
    ends_at = {
        (slot, matching.in_b[reader]): end
        for end in gone
        for slot, reader, _ in a.readers[end]
        if matching.in_b[reader] != NONE
    }
    for end, run in came.items():
        members = [changes.added[y] for y in sorted(run, key=was.__contains__)[::-1]]
        places = (ends_at.get((slot, reader), NONE) for slot, reader, _ in b.readers[end])
        if old := replaced.get(end) or gone.pop(
            next((place for place in places if place in gone), NONE), None
        ):
            members += [changes.removed[x] for x in reversed(old)]
            note(f"{_listed(a, old)} became {_listed(b, run)}", "changed", members)
        else:
            note(f"{_listed(b, run)} added", "added", members)
    for run in gone.values():
        note(f"{_listed(a, run)} removed", "removed", [changes.removed[x] for x in reversed(run)])
    for change, text in zip(changes.changed.values(), _changed_texts(matching, changes.changed), strict=True):
        note(text, "changed", [change])
    structural = sorted(found.values(), key=lambda group: -len(group.edits))
    apart = [
        Group("Weight values changed", "values", [Edit([change]) for change in changes.values]),
        Group("Renamed", "renamed", [Edit([change]) for change in changes.renamed]),
    ]
    return structural + [group for group in apart if group.edits]


def _runs(side: Side, members: dict[int, Change], cores: set[int]) -> dict[int, list[int]]:
    """Splits nodes, given in data order, by the last node that all their results pass through.

    An operator that only prepares an old tensor, and somewhere does so for several runs, stands alone
    everywhere. Otherwise one edit would read in two ways, with it and without. A run has at most one of
    the `cores`, which have counterparts, and the conversions between their runs stand alone too.
    """

    def converts(index: int) -> bool:
        return side.format.meaning(side.nodes[index]).category == "quantization"

    def ends_with(alone: set[int]) -> dict[int, int]:
        ends: dict[int, int] = {}
        with_core: set[int] = set()  # ends
        for index in reversed(members):
            onward = {ends.get(reader, index) for _, reader, _ in side.readers[index]}
            end = onward.pop() if len(onward) == 1 and index not in alone else index
            is_core = index in cores
            if (is_core and (end in with_core or converts(end))) or (end in with_core and converts(index)):
                end = index
            ends[index] = end
            if is_core:
                with_core.add(end)
        return ends

    ends = ends_with(set())
    first = [i for i in members if all(side.stored[s] or s not in members for _, s, _ in side.reads[i])]
    shared = {
        side.types[index]
        for index in first
        if ends[index] == index and not side.stored[index] and side.readers[index]
        if all(reader in members for _, reader, _ in side.readers[index])
    }
    if shared:
        ends = ends_with({index for index in first if side.types[index] in shared})
    runs: dict[int, list[int]] = {}
    for index in members:
        runs.setdefault(ends[index], []).append(index)
    return runs


def _listed(side: Side, run: list[int]) -> str:
    nouns = [noun(side, index) for index in run if not side.stored[index]] or [noun(side, run[-1])]
    if len(nouns) <= _MOST_LISTED:
        return ", ".join(reversed(dict.fromkeys(reversed(nouns))))
    common = [word for word, _ in Counter(sorted(nouns)).most_common()]
    return f"{len(nouns):,} operators ({', '.join(common[:3])}{', …' * (len(common) > 3)})"


def _changed_texts(matching: Matching, changed: dict[int, Change]) -> list[str]:
    """Where one setting takes many new values, as scales do after calibration, the values are left out."""
    texts = [
        [_changed(matching, y, change.differences, with_values) for with_values in (False, True)]
        for y, change in changed.items()
    ]
    variants = Counter(general for general, _ in set(map(tuple, texts)))
    return [general if variants[general] > _MOST_VARIANTS else exact for general, exact in texts]


def _changed(matching: Matching, y: int, differences: list[Difference], with_values: bool) -> str:
    if differences[0].aspect == "type":
        return f"{differences[0].before} became {differences[0].after}"
    # Results differ from place to place, and follow from the rest.
    told = [each for each in differences if not each.what.startswith("output ")] or differences
    parts = list(dict.fromkeys(_phrase(each, with_values) for each in told))
    if all(each.aspect == "wiring" and each.what.startswith("input ") for each in told):
        reads = matching.in_terms_of_b(matching.a.reads[matching.in_a[y]]), matching.b.reads[y]
        before, after = (sorted(edge[1:] for edge in edges) for edges in reads)
        parts = ["inputs reordered"] if before == after and len(told) > 1 else parts
    return f"{noun(matching.b, y)}: {', '.join(parts[:_MOST_LISTED])}{', …' * (len(parts) > _MOST_LISTED)}"


def _phrase(difference: Difference, with_values: bool) -> str:
    what = difference.what.removeprefix("attribute ")
    if difference.aspect == "wiring" and what not in ("position", "outputs", "can be fed"):
        return f"{what} {'added' if not difference.before else 'rewired' if difference.after else 'removed'}"
    if not with_values or (difference.before is None and difference.after is None):
        return f"{what} changed"
    before, after = (
        "unset" if text is None else shortened(text) for text in (difference.before, difference.after)
    )
    return f"{what} {before} → {after}"
