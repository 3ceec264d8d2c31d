"""Of two operators of one type that lie close together, the wrong one may have been left unmatched.

It shows as a rewiring nearby. Around each, this tries the other, and keeps what explains more.
"""

from itertools import islice, product

from opscope.analysis.diff.pairs import NONE, Matching, Pairs
from opscope.analysis.diff.side import Side

_REACH = 2  # edges, from a rewired operator
_MOST_EDGES = 12  # followed from one node
_MOST_PLACES = 1000
_MOST_TRIALS = 5000
_LONGEST_DETOUR = 8


def swap_where_better(matching: Matching) -> Pairs:
    """Returns the new pairs, whose weights are free again."""
    doubtful = list(islice((pair for pair in matching.pairs() if rewirings(matching, *pair)), _MOST_PLACES))
    found = []
    trials = 0
    for place in doubtful:
        for view, start in zip((matching, matching.mirrored()), place, strict=True):
            side = view.a
            near = [index for index in _near(side, start) if not side.stored[index]]
            for free, held in product([index for index in near if view.in_b[index] == NONE], near):
                is_open = view.in_b[free] == NONE and view.in_b[held] != NONE
                if (
                    is_open
                    and side.types[free] == side.types[held]
                    and (trials := trials + 1) <= _MOST_TRIALS
                ):
                    partner = view.in_b[held]
                    if _try(view, free, held):
                        found.append((free, partner) if view is matching else (partner, free))
    return [(x, y) for x, y in found if matching.in_b[x] == y]


def rewirings(matching: Matching, x: int, y: int) -> int:
    """How many operands differ, other than by an operator that was put into their edge or taken out."""
    a, b = matching.a, matching.b
    if matching.in_terms_of_b(a.reads[x]) == b.reads[y]:
        return 0
    before = {(slot, _origin(a, matching.in_b, source)) for slot, source, _ in a.reads[x]}
    after = {(slot, _origin(b, matching.in_a, source)) for slot, source, _ in b.reads[y]}
    was = {(slot, matching.in_b[source]) for slot, source in before if source != NONE}
    now = {(slot, source) for slot, source in after if source != NONE}
    return max(len(was - now), len(now - was))


def _origin(side: Side, partners: list[int], index: int) -> int:
    """The matched node behind some unmatched ones, by their first operands. A stored one does not count."""
    for _ in range(_LONGEST_DETOUR):
        if partners[index] != NONE or not side.reads[index]:
            break
        index = side.reads[index][0][1]
    return NONE if partners[index] == NONE or side.stored[index] else index


def _near(side: Side, start: int) -> list[int]:
    found = {start: None}
    for _ in range(_REACH):
        for index in list(found):
            edges = side.reads[index][:_MOST_EDGES] + side.readers[index][:_MOST_EDGES]
            found.update((other, None) for _, other, _ in edges)
    return list(found)


def _try(matching: Matching, free: int, held: int) -> bool:
    """Gives the partner of `held` to `free`, unless that is no better."""
    a, b, partner = matching.a, matching.b, matching.in_b[held]
    readers = {reader for index in (free, held) for _, reader, _ in a.readers[index][:_MOST_EDGES]}
    readers.update(matching.in_a[reader] for _, reader, _ in b.readers[partner][:_MOST_EDGES])

    def cost() -> int:
        pairs = ((x, matching.in_b[x]) for x in {free, held, *readers} - {NONE})
        return sum(rewirings(matching, x, y) + (a.labels[x] != b.labels[y]) for x, y in pairs if y != NONE)

    before = cost()
    matching.part(held, partner)
    matching.join(free, partner)
    if cost() >= before:
        matching.part(free, partner)
        matching.join(held, partner)
        return False
    for _, source, _ in a.reads[held]:
        if a.stored[source] and len(a.readers[source]) == 1 and matching.in_b[source] != NONE:
            matching.part(source, matching.in_b[source])
    return True
