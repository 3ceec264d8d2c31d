"""Scope trees as columns. Nodes have positions in depth-first order, so a scope is a range."""

from collections.abc import Iterator
from itertools import accumulate
from typing import get_args

import numpy as np
from msgspec import Struct

from opscope.bundle.arrays import Ints, ints, running_total
from opscope.bundle.columns import OP, Columns
from opscope.opsets import Category, meaning
from opscope.structure.tree import Origin, Scope

CATEGORIES: tuple[Category, ...] = get_args(Category)

# How much one operator says about what its scope does. Those not listed count 1.
_WORK: dict[Category, int] = {
    "attention": 80,
    "recurrent": 80,
    "convolution": 20,
    "linear": 10,
    "embedding": 10,
    "loss": 10,
    "optimizer": 10,
    "normalization": 4,
    "pooling": 4,
    "softmax": 4,
    "activation": 2,
    "data": 0,
}


class Tree(Struct):
    """The trees of all graphs, one after another. Scopes are numbered parents first."""

    roots: list[int]  # per graph
    # Per position:
    node: Ints
    owner: Ints  # the innermost scope
    # Per scope:
    start: Ints
    end: Ints
    after: Ints  # the first scope that is not it or below it
    parent: Ints  # -1 for a root
    depth: Ints
    parallel: Ints
    category: Ints  # an index into CATEGORIES, or -1
    names: list[str]
    details: list[str]
    origins: list[Origin]
    params: list[float]  # floats, because declared sizes can pass 64 bits

    def ancestry(self, scope: int) -> list[int]:
        """The scope and those around it, from the root inwards."""
        chain = []
        while scope >= 0:
            chain.append(scope)
            scope = self.parent.item(scope)
        return chain[::-1]


def build_tree(roots: list[Scope], params: list[int], columns: Columns, format: str) -> Tree:
    scopes: list[Scope] = []
    order: list[int] = []
    owner: list[int] = []
    rows: list[list[int]] = []  # start, end, after, parent, depth
    stack: list[tuple[int, Iterator[Scope | int]]] = [(-1, iter(roots))]
    while stack:
        current, children = stack[-1]
        for child in children:
            if isinstance(child, int):
                order.append(child)
                owner.append(current)
            else:
                rows.append([len(order), 0, 0, current, len(stack) - 1])
                stack.append((len(scopes), iter(child.children)))
                scopes.append(child)
                break
        else:
            stack.pop()
            if current >= 0:
                rows[current][1:3] = len(order), len(scopes)
    start, end, after, parent, depth = np.array(rows, np.int64).reshape(-1, 5).T
    params_before = list(accumulate(map(params.__getitem__, order), initial=0))
    node = ints(order)
    return Tree(
        roots=np.flatnonzero(parent < 0).tolist(),
        node=node,
        owner=ints(owner),
        start=start,
        end=end,
        after=after,
        parent=parent,
        depth=depth,
        parallel=ints([scope.parallel for scope in scopes]),
        category=_main_categories(node, start, end, columns, format),
        names=[scope.name for scope in scopes],
        details=[scope.detail for scope in scopes],
        origins=[scope.origin for scope in scopes],
        params=[float(min(params_before[row[1]] - params_before[row[0]], 1e300)) for row in rows],
    )


def _main_categories(node: Ints, start: Ints, end: Ints, columns: Columns, format: str) -> Ints:
    """For each range of positions, the category that does more than half of its work."""
    of_op = ints(CATEGORIES.index(meaning(format, op).category) for op in columns.ops)
    category = of_op[columns.op[node]]
    counts = (columns.kind == OP) & (columns.folded == 0) & (columns.noise == 0)
    work = ints(_WORK.get(name, 1) for name in CATEGORIES)[category] * counts[node]
    before = running_total(work)
    whole = before[end] - before[start]
    main = np.full(len(start), -1, np.int64)
    for code in set(of_op.tolist()) - {CATEGORIES.index("other")}:
        before = running_total(work * (category == code))
        main[2 * (before[end] - before[start]) > whole] = code
    return main
