"""Where the operators that took the place of others belong."""

from collections.abc import Iterator

from opscope.analysis.diff.pairs import Matching
from opscope.analysis.diff.report import Group
from opscope.structure.strays import Path, common_path


def _replacements(matching: Matching, groups: list[Group]) -> Iterator[tuple[list[int], list[int]]]:
    """The operators that went and those that came, for each edit that has both."""
    a, b = matching.a, matching.b
    for edit in (edit for group in groups for edit in group.edits if len(edit.changes) > 1):
        went = [c.a for c in edit.changes if c.b is None and c.a is not None and not a.stored[c.a]]
        came = [c.b for c in edit.changes if c.a is None and c.b is not None and not b.stored[c.b]]
        if went and came:
            yield went, came


def successors(matching: Matching, groups: list[Group]) -> dict[int, int]:
    """For each replaced operator, the new one of its kind, or else the first."""
    a, b = matching.a, matching.b
    found: dict[int, int] = {}
    for went, came in _replacements(matching, groups):
        by_kind = {b.format.meaning(b.nodes[y]).category: y for y in reversed(came)}
        found |= {x: by_kind.get(a.format.meaning(a.nodes[x]).category, came[0]) for x in went}
    return found


def inherited_paths(matching: Matching, groups: list[Group]) -> dict[int, Path]:
    """For new operators that the second model gives no scope, that of the operators which they replace."""
    a, b = matching.a.nodes, matching.b.nodes
    found: dict[int, Path] = {}
    for went, came in _replacements(matching, groups):
        if paths := [a[x].path for x in went if a[x].path]:
            found |= dict.fromkeys((y for y in came if not b[y].path), common_path(paths))
    if not found:
        return {}
    agrees = [a[x].path == b[y].path for x, y in matching.pairs() if a[x].path]
    return found if 2 * sum(agrees) > len(agrees) else {}  # or the two do not share their scopes' names
