"""Pairs two outlines: their layers by the sizes of their weights, then what lies between paired layers."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby, pairwise

from opscope.analysis.diff.across.outline import Kernel, Outline
from opscope.analysis.diff.alignment import in_common
from opscope.analysis.diff.matching import settle_graphs
from opscope.analysis.diff.pairs import NONE, Matching, Pairs
from opscope.ir import Value

Run = list[Kernel]  # one, or several that the other model has merged into one
Key = Callable[[Outline, int], Hashable]


class Pairing:
    def __init__(self, a: Outline, b: Outline) -> None:
        self.outlines = self._a, self._b = a, b
        self.matching = matching = Matching(a.side, b.side)
        # A word stands for what either model's operator set says that it means.
        self._meant = {
            each.side.types[index]: kind
            for each in (a, b)
            for index in each.order
            if (kind := each.kind(index)) and index not in each.whole and kind != "join"
        }
        self._ranks = [{index: at for at, index in enumerate(each.order)} for each in (a, b)]
        self.kernels = list(_pair_runs(a, b))
        # A fused attention goes with its last projection, and a merged layer with its first part.
        layers = self.layers()
        fused = [(x, y) for x, y in layers if "attention" in (a.meanings[x].category, b.meanings[y].category)]
        for x, y in (*reversed(fused), *layers):
            self._join(x, y)
        self._pair_ends()
        # Later rounds look only between the pairs of earlier ones.
        for key in (self._if_join, self._if_computing, self._kind):
            self._fill(key)
        settle_graphs(matching)
        self.kernels = [
            (p, q)
            for p, q in self.kernels
            if matching.graphs.get(a.side.nodes[p[0].node].graph) == b.side.nodes[q[0].node].graph
        ]
        self._pair_weights()

    def layers(self) -> Pairs:
        """One layer is in several pairs if it does the work of several."""
        return list({(p.node, q.node): None for left, right in self.kernels for p in left for q in right})

    def _join(self, x: int, y: int) -> None:
        if self.matching.are_free(x, y):
            self.matching.join(x, y)

    def _kind(self, outline: Outline, index: int) -> Hashable:
        if index in outline.kernels or outline.side.nodes[index].kind != "op":
            return None
        type = outline.side.types[index]
        return outline.kind(index) or self._meant.get(type, type), outline.whole.get(index, index) == index

    def _if_computing(self, outline: Outline, index: int) -> Hashable:
        is_part = outline.whole.get(index, index) != index
        return None if outline.glue(index) or is_part else self._kind(outline, index)

    def _if_join(self, outline: Outline, index: int) -> Hashable:
        is_join = outline.kind(index) in ("join", "attention")
        return self._if_computing(outline, index) if is_join else None

    def _pair_ends(self) -> None:
        """By name, or else inputs in the file's order and outputs in the outline's."""
        for key in (lambda side, index: side.nodes[index].name or None, lambda *_: True):
            waiting: dict[Hashable, list[int]] = defaultdict(list)
            for outline, partners in ((self._a, self.matching.in_b), (self._b, self.matching.in_a)):
                side = outline.side
                inputs = sorted(i for i in outline.order if outline.meanings[i].role == "input")
                for index in (*inputs, *(i for i in outline.order if side.nodes[i].kind == "output")):
                    if partners[index] != NONE or (found := key(side, index)) is None:
                        continue
                    alike = waiting[side.types[index], found, side.nodes[index].graph == side.model.main]
                    if outline is self._a:
                        alike.append(index)
                    elif alike:
                        self._join(alike.pop(0), index)

    def _fill(self, key: Key) -> None:
        a, b, matching = self._a, self._b, self.matching
        posts = [(-1, -1)]
        for at, x in enumerate(a.order):
            is_operator = a.side.nodes[x].kind == "op" and a.meanings[x].role != "input"
            if is_operator and (to := self._ranks[1].get(matching.in_b[x], -1)) > posts[-1][1]:
                posts.append((at, to))
        for (start_a, start_b), (end_a, end_b) in pairwise([*posts, (len(a.order), len(b.order))]):
            left = {
                x: k for x in a.order[start_a + 1 : end_a] if matching.in_b[x] == NONE and (k := key(a, x))
            }
            right = {
                y: k for y in b.order[start_b + 1 : end_b] if matching.in_a[y] == NONE and (k := key(b, y))
            }
            xs, ys = list(left), list(right)
            for i, j in in_common(list(left.values()), list(right.values())):
                self._join(xs[i], ys[j])

    def _pair_weights(self) -> None:
        a, b = self._a, self._b

        def join(p: Value | None, q: Value | None) -> None:
            if p and q and min(x := a.stored(p).producer, y := b.stored(q).producer) >= 0:
                graphs = a.side.nodes[x].graph, b.side.nodes[y].graph
                if a.side.stored[x] and b.side.stored[y] and self.matching.graphs.get(graphs[0]) == graphs[1]:
                    self._join(x, y)

        for left, right in self.kernels:
            join(left[0].value, right[0].value)
        for x, y in list(self.matching.pairs()):
            for p, q in zip(a.constants(x), b.constants(y), strict=False):
                if a.count(p) == b.count(q):
                    join(p, q)


def _size(run: Run) -> int | None:
    return sum(kernel.size or 0 for kernel in run) or None


def _runs(own: Outline, other: Outline) -> list[Run]:
    """Layers side by side are one run if only the other model has a weight of their joint size."""
    mine, theirs = ({k.size for each in o.kernels.values() for k in each} for o in (own, other))
    merged = theirs - mine - {None}
    kernels = [kernel for index in own.order for kernel in own.kernels.get(index, ())]
    runs: list[Run] = []
    for _, group in groupby(kernels, lambda kernel: own.past[kernel.node].depth):
        siblings, at = list(group), 0
        while at < len(siblings):
            fitting = (run for n in (3, 2) if _size(run := siblings[at : at + n]) in merged)
            runs.append(next(fitting, siblings[at : at + 1]))
            at += len(runs[-1])
    return runs


def _pair_runs(a: Outline, b: Outline) -> Iterator[tuple[Run, Run]]:
    """By size, and between those by category alone: such layers were resized, or their size is not known."""
    left, right = _runs(a, b), _runs(b, a)

    def categories(outline: Outline, runs: Sequence[Run]) -> list[str]:
        return [outline.meanings[run[0].node].category for run in runs]

    def sizes(outline: Outline, runs: list[Run]) -> list[Hashable]:
        # A converter may write a linear layer as a convolution, or fuse it into attention.
        kinds = (each if each in ("embedding", "recurrent") else "" for each in categories(outline, runs))
        return list(zip(kinds, map(_size, runs), strict=True))

    posts = [(-1, -1), *in_common(sizes(a, left), sizes(b, right)), (len(left), len(right))]
    for (start_a, start_b), (end_a, end_b) in pairwise(posts):
        xs, ys = left[start_a + 1 : end_a], right[start_b + 1 : end_b]
        yield from ((xs[i], ys[j]) for i, j in in_common(categories(a, xs), categories(b, ys)))
        if end_a < len(left):
            yield left[end_a], right[end_b]
