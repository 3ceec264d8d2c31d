"""Whether an operator still means the same in another version of its operator set."""

from opscope.analysis.diff.report import Difference
from opscope.analysis.diff.side import Side
from opscope.operators.operator_set import Versioned


class Versions:
    def __init__(self, a: Side, b: Side) -> None:
        self._a, self._b = a, b
        before, after = a.model.opsets, b.model.opsets
        self.moved = {
            domain: (before.get(domain), after.get(domain))
            for domain in (() if a.across else before | after)
            if before.get(domain) != after.get(domain)
        }
        self.unknown: dict[str, list[int]] = {}  # nodes of b that may mean something else, by domain

    def differences(self, x: int, y: int) -> list[Difference]:
        p, q = self._a.nodes[x], self._b.nodes[y]
        by_domain = self._b.format.operators().versions_by_domain
        domain = q.domain if by_domain else next(iter(self.moved), "")
        if domain not in self.moved or q.kind != "op" or self._a.types[x] != self._b.types[y]:
            return []
        if by_domain and any(call.role == "function" for call in q.calls):  # its body says what it means
            return []
        before, after = self.moved[domain]
        how = self._revision(x, y, before, after) if by_domain and before and after else None
        if how is None:
            self.unknown.setdefault(domain, []).append(y)
        if not (how and before and after):
            return []
        texts = [str(before), str(after)]
        texts[after > before] += f" ({p.op} {how})"
        return [Difference("version", "operator set", *texts)]

    def _revision(self, x: int, y: int, before: int, after: int) -> str | None:
        """What the later version does otherwise; empty if nothing, and None if that is not known."""
        (first, old, at_old), (last, new, at_new) = sorted(
            [(before, self._a, x), (after, self._b, y)], key=lambda each: each[0]
        )
        node = new.nodes[at_new]
        types = [new.shapes.of(value).type if value else None for value in (*node.inputs, *node.outputs)]
        versions = Versioned(old.nodes[at_old], first), Versioned(node, last)
        return new.format.operators(node.domain).revision(*versions, types)
