"""Scope trees as columns. Nodes have positions in depth-first order, so a scope is a range."""

from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np
from msgspec import Struct

from opscope.bundle.storage.arrays import Ints, ints, running_total
from opscope.bundle.storage.columns import OP, Columns
from opscope.operators import Category
from opscope.structure.tree import Block, Facts, Origin, Scope, Variety

CATEGORIES: tuple[Category, ...] = get_args(Category)
_OPEN, _CLOSE = -1, -2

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
    blocks: dict[int, tuple[Block, Facts]]  # of the scopes that were recognised
    varieties: dict[int, Variety]  # of the repeats whose members differ
    variants: dict[int, int]  # of their members: a position in `Variety.variants`
    params: list[float]  # floats, because declared sizes can pass 64 bits
    unknown_weights: Ints  # operators whose weights are missing from `params`

    def ancestry(self, scope: int) -> list[int]:
        """The scope and those around it, from the root inwards."""
        chain = []
        while scope >= 0:
            chain.append(scope)
            scope = self.parent.item(scope)
        return chain[::-1]


def build_tree(roots: Sequence[Scope], params: list[int], columns: Columns, format: str) -> Tree:
    scopes, steps = _depth_first(roots)
    opens, closes, leaves = (np.flatnonzero(mask) for mask in (steps == _OPEN, steps == _CLOSE, steps >= 0))
    nodes_before, scopes_before = running_total(steps >= 0), running_total(steps == _OPEN)
    level = scopes_before - running_total(steps == _CLOSE)  # how many scopes are open before each step
    depth = level[opens]

    # The scopes of one depth close in the order in which they open.
    by_depth = np.argsort(depth, kind="stable")
    close = np.empty_like(opens)
    close[by_depth] = closes[np.argsort(level[closes], kind="stable")]
    keys = (depth * len(steps) + opens)[by_depth]

    def around(at: Ints) -> Ints:
        last_opened = keys.searchsorted((level[at] - 1) * len(steps) + at) - 1
        return np.where(level[at] > 0, by_depth[last_opened], -1)

    node, start, end = steps[leaves], nodes_before[opens], nodes_before[close]
    unknown_before = running_total(columns.unknown_weights[node])
    return Tree(
        roots=np.flatnonzero(depth == 0).tolist(),
        node=node,
        owner=around(leaves),
        start=start,
        end=end,
        after=scopes_before[close],
        parent=around(opens),
        depth=depth,
        parallel=ints([scope.parallel for scope in scopes]),
        category=_main_categories(node, start, end, columns, format),
        names=[scope.name for scope in scopes],
        details=[scope.detail for scope in scopes],
        origins=[scope.origin for scope in scopes],
        blocks={at: (scope.block, scope.facts) for at, scope in enumerate(scopes) if scope.block},
        varieties={at: scope.variety for at, scope in enumerate(scopes) if scope.variety},
        variants=_variants(scopes),
        params=_params(params, node, start, end),
        unknown_weights=unknown_before[end] - unknown_before[start],
    )


def scopes_of(tree: Tree) -> list[Scope]:
    """The roots that the tree was built from."""
    fields = zip(tree.names, tree.origins, tree.details, tree.parallel.tolist(), strict=True)
    scopes = [Scope(name, origin, [], detail, bool(parallel)) for name, origin, detail, parallel in fields]
    for at, variety in tree.varieties.items():
        scopes[at].variety = variety
    for at, (block, facts) in tree.blocks.items():
        scopes[at].block, scopes[at].facts = block, dict(facts)
    children: list[Scope | int] = [*scopes, *tree.node.tolist()]
    parents = np.concatenate([tree.parent, tree.owner]).tolist()
    for child in np.argsort(np.concatenate([tree.start, np.arange(len(tree.node))])).tolist():
        if parents[child] >= 0:
            scopes[parents[child]].children.append(children[child])
    return [scopes[root] for root in tree.roots]


def _depth_first(roots: Sequence[Scope]) -> tuple[list[Scope], Ints]:
    """The scopes, and a step for each node and for the opening and closing of each scope."""
    scopes: list[Scope] = []
    steps: list[int] = []
    entered: list[Iterator[Scope | int]] = [iter(roots)]
    while entered:
        for item in entered[-1]:
            if isinstance(item, int):
                steps.append(item)
            else:
                scopes.append(item)
                steps.append(_OPEN)
                entered.append(iter(item.children))
                break
        else:
            entered.pop()
            steps.append(_CLOSE)
    return scopes, ints(steps[:-1])  # the roots lie in no scope


def _variants(scopes: list[Scope]) -> dict[int, int]:
    found = {
        scope.children[member]: number
        for scope in scopes
        if scope.variety
        for number, variant in enumerate(scope.variety.variants)
        for member in variant.members
    }
    return {at: found[scope] for at, scope in enumerate(scopes) if scope in found} if found else {}


def _params(params: list[int], node: Ints, start: Ints, end: Ints) -> list[float]:
    fits = sum(params) < 2**63
    before = np.zeros(len(node) + 1, np.int64 if fits else object)
    before[1:] = np.array(params, before.dtype)[node].cumsum()
    totals: list[float] = np.minimum(before[end] - before[start], 1e300).astype(np.float64).tolist()
    return totals


def _main_categories(node: Ints, start: Ints, end: Ints, columns: Columns, format: str) -> Ints:
    """For each range of positions, the category that does more than half of its work."""
    of_op = ints(CATEGORIES.index(meaning.category) for meaning in columns.meanings(format))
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
