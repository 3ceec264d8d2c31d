"""Compares graphs of two formats, and says what a converter did to get from one to the other."""

from typing import NamedTuple

from opscope.analysis import Analysis
from opscope.analysis.diff import edits
from opscope.analysis.diff.across.account import Account
from opscope.analysis.diff.across.outline import Outline
from opscope.analysis.diff.across.pairing import Pairing
from opscope.analysis.diff.pairs import Matching, Pairs
from opscope.analysis.diff.report import ChangeLists, Group
from opscope.analysis.diff.side import Side


class Layers(NamedTuple):
    """Those that have weights."""

    counts: tuple[int, int]
    pairs: Pairs

    @property
    def paired(self) -> tuple[int, int]:
        return len({x for x, _ in self.pairs}), len({y for _, y in self.pairs})

    def text(self) -> str:
        (p, q), (m, n) = self.paired, self.counts
        return f"Layers paired: {p:,} of {m:,} in the first model, {q:,} of {n:,} in the second."


def compare(
    a: Side, b: Side, analyses: tuple[Analysis, Analysis]
) -> tuple[Matching, ChangeLists, list[Group], Layers]:
    first, second = Outline(a, analyses[0]), Outline(b, analyses[1])
    pairing = Pairing(first, second)
    account = Account(pairing)
    groups = account.groups() + edits.groups(pairing.matching, account.unexplained())
    counts = [sum(index in each.kernels for index in each.order) for each in (first, second)]
    return pairing.matching, account.changes, groups, Layers((counts[0], counts[1]), pairing.layers())
