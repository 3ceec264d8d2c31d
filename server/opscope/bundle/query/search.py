"""Finding nodes and scopes by words, filters and connected patterns."""

from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from opscope.bundle.page_types import Hit, SearchResult
from opscope.bundle.query.boxes import link
from opscope.bundle.query.filters import NodeIndex, select
from opscope.bundle.query.search_syntax import Term, parse
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.arrays import Ints, Mask, running_total
from opscope.bundle.storage.columns import OP
from opscope.bundle.storage.frames import Place
from opscope.bundle.storage.texts import Deadline, Expression, Texts
from opscope.bundle.storage.trees import Tree

MAX_HITS = 200


class Found(NamedTuple):
    nodes: Mask
    scopes: Mask
    # Lower is better:
    node_rank: Ints
    scope_rank: Ints

    @property
    def total(self) -> int:
        return int(np.count_nonzero(self.nodes) + np.count_nonzero(self.scopes))


class Search:
    def __init__(self, visible: Visible, index: NodeIndex) -> None:
        self._visible = visible
        self._index = index
        # The page asks for the list of hits, and then for marks each time a scope opens.
        self.find = lru_cache(4)(self._find)

    def result(self, query: str, regex: bool) -> SearchResult:
        found = self.find(query, regex)
        visible = self._visible
        tables, tree = visible.tables, visible.tree
        nodes, scopes = np.flatnonzero(found.nodes), np.flatnonzero(found.scopes)
        numbers = np.concatenate([scopes, nodes])
        position = np.concatenate([tree.start[scopes], visible.position[nodes]])
        rank = np.concatenate([found.scope_rank[scopes], found.node_rank[nodes]])
        unseen = np.concatenate([visible.per_scope(visible.boxes_before)[scopes] == 0, ~visible.shown[nodes]])
        graph = tables.columns.graph[tree.node[position]]
        order = ((rank * 2 + unseen) * 2 + (graph != tables.header.main)) * tables.size + position
        hits = [
            self._hit(Place(visible.frames.first_site(graph.item(row)), row < len(scopes), numbers.item(row)))
            for row in np.argsort(order, kind="stable")[:MAX_HITS].tolist()
        ]
        return {"total": found.total, "hits": hits}

    def _hit(self, place: Place) -> Hit:
        visible = self._visible
        header, tree = visible.tables.header, visible.tree
        around = tree.parent.item(place.number) if place.is_scope else visible.owner(place.number)
        names = [tree.names[scope] for scope in tree.ancestry(around)[1:] if tree.origins[scope] != "repeat"]
        if place.frame.graph != header.main:
            names.insert(0, header.graphs[place.frame.graph][1])
        return {"link": link(visible, place), "scope": "/".join(names)}

    def _find(self, query: str, regex: bool) -> Found:
        steps = parse(query, regex)
        tables, tree = self._visible.tables, self._visible.tree
        found = Found(
            np.zeros(tables.size, np.bool_),
            np.zeros(len(tree.names), np.bool_),
            np.full(tables.size, 3),
            np.full(len(tree.names), 2),
        )
        if len(steps) == 1:
            self._find_terms(steps[0], regex, found)
        elif steps:
            self._find_pattern(steps, regex, found)
        else:
            self._prepare()
        return found

    def _prepare(self) -> None:
        """The page sends an empty query when its search box gets the focus."""
        for texts in (self._scope_names, self._scope_details, self._declared_names):
            select(texts, "")
        self._index.by_word("")
        self._in_scope("")

    def _find_terms(self, terms: list[Term], regex: bool, found: Found) -> None:
        index, tree, deadline = self._index, self._visible.tree, Deadline()
        found.nodes[:] = True
        found.scopes[:] = tree.parent >= 0
        labelled = found.scopes.copy()
        # Alone or with words it finds the blocks; with another filter, operators inside them.
        finds_scopes = all(term.filter in ("", "block") for term in terms)
        for term in terms:
            deadline.check()
            if term.filter == "block" and finds_scopes:
                blocks = self._blocks(term.text, deadline)
                found.nodes[:] &= self._inside(blocks) & any(not other.filter for other in terms)
                found.scopes[:] &= blocks
                labelled &= blocks
                continue
            if term.filter:
                found.nodes[:] &= self._filter(term, deadline)
                found.scopes[:] = labelled[:] = False
                continue
            word = Expression(term.text, deadline) if regex else term.text
            named = select(self._scope_names, word)
            found.nodes[:] &= index.by_word(word) | self._by_dissolved_scope(word, named)
            found.scopes[:] &= named
            labelled &= named | select(self._scope_details, word)
            found.node_rank[index.of_types(index.ops.equal_to(term.text))] = 1
            found.node_rank[index.names.equal_to(term.text)] = 0
            found.scope_rank[self._scope_names.equal_to(term.text)] = 0
        if labelled.any():
            self._add_labelled(labelled, " ".join(term.text for term in terms), found)

    def _add_labelled(self, labelled: Mask, query: str, found: Found) -> None:
        """Scopes found by their second line. That often lists operators, which are better hits themselves."""
        tree = self._visible.tree
        hits_before = running_total(found.nodes[tree.node])
        holds_no_hit = hits_before[tree.end] == hits_before[tree.start]
        is_type = self._index.ops.equal_to(query).any()
        is_whole = self._scope_details.equal_to(query) & (not is_type)
        found.scopes[:] |= labelled & (is_whole | holds_no_hit)

    def _by_dissolved_scope(self, word: str | Expression, named: Mask) -> Mask:
        """Operators that show their scope's name as a label, since no scope around them has it."""
        tables, tree = self._visible.tables, self._visible.tree
        declared = tables.tree("declared")
        found = np.zeros(tables.size, np.bool_)
        if tree is not declared:
            found[declared.node] = (select(self._declared_names, word) & (declared.parent >= 0))[
                declared.owner
            ]
            found &= ~self._inside(named)
        found &= (tables.columns.kind == OP) & ~tables.folded
        return found

    def _find_pattern(self, steps: list[list[Term]], regex: bool, found: Found) -> None:
        """Every node on a whole match, with those that begin one ranked first."""
        deadline = Deadline()
        masks = [
            np.logical_and.reduce([self._step(term, regex, deadline) for term in step]) for step in steps
        ]
        source, target = self._data_edges
        for near, far, ordered in ((source, target, masks), (target, source, masks[::-1])):
            for earlier, later in pairwise(ordered):
                reached = np.zeros_like(later)
                reached[far[earlier[near]]] = True
                later &= reached
        found.nodes[:] = np.logical_or.reduce(masks)
        found.node_rank[masks[0]] = 0

    def _step(self, term: Term, regex: bool, deadline: Deadline) -> Mask:
        """In a pattern a word is an operator type, unless the model has no such type."""
        index = self._index
        deadline.check()
        if term.filter:
            return self._filter(term, deadline)
        if term.text == "*":
            return np.ones(self._visible.tables.size, np.bool_)
        word = Expression(term.text, deadline) if regex else term.text
        typed = index.of_types(select(index.ops, word) if regex else index.ops.named(term.text, deadline))
        return typed if typed.any() else index.by_word(word)

    def _filter(self, term: Term, deadline: Deadline) -> Mask:
        index, analysed = self._index, self._visible.analysed
        types = analysed.overlay.types if analysed else self._visible.tables.columns
        match term.filter:
            case "op":
                return index.of_types(index.ops.named(term.text, deadline))
            case "dtype":
                return index.by_dtype(types, term.text, deadline)
            case "shape":
                return index.by_shape(types, term.text, deadline)
            case "attr":
                return index.by_attribute(term.text, deadline)
            case "block":
                return self._inside(self._blocks(term.text, deadline))
        return self._in_scope(term.text.strip("/"))

    def _blocks(self, text: str, deadline: Deadline) -> Mask:
        tree = self._visible.tree
        named = Texts.of(block for block, _ in tree.blocks.values()).named(text, deadline)
        found = np.zeros(len(tree.names), np.bool_)
        found[list(tree.blocks)] = named
        return found

    def _inside(self, scopes: Mask) -> Mask:
        size, tree = self._visible.tables.size, self._visible.tree
        starts, ends = (np.bincount(at[scopes], minlength=size + 1) for at in (tree.start, tree.end))
        found = np.zeros(size, np.bool_)
        found[tree.node] = (starts - ends).cumsum()[:-1] > 0
        return found

    def _in_scope(self, path: str) -> Mask:
        """By whole names if any scope has them, so that `layer.1` is not also `layer.10`."""
        found = np.zeros(self._visible.tables.size, np.bool_)
        for text in (f"/{path}/", path):
            for tree, paths in self._scope_paths:
                found[tree.node[paths.containing(text)[tree.owner]]] = True
            if found.any():
                break
        return found

    @cached_property
    def _scope_names(self) -> Texts:
        return Texts.of(self._visible.tree.names)

    @cached_property
    def _scope_details(self) -> Texts:
        return Texts.of(self._visible.tree.details)

    @cached_property
    def _declared_names(self) -> Texts:
        return Texts.of(self._visible.tables.tree("declared").names)

    @cached_property
    def _scope_paths(self) -> list[tuple[Tree, Texts]]:
        """Of the tree on show and of the file's own, which has scopes that the other dissolves."""
        header = self._visible.tables.header
        found = []
        for tree in (self._visible.tree, self._visible.tables.tree("declared")):
            graphs = iter(enumerate(header.graphs))
            paths: list[str] = []
            for name, parent in zip(tree.names, tree.parent.tolist(), strict=True):
                if parent >= 0:
                    paths.append(f"{paths[parent]}{name}/")
                else:
                    graph, (_, title) = next(graphs)
                    paths.append("/" if graph == header.main else f"/{title}/")
            found.append((tree, Texts.of(paths)))
        return found

    @cached_property
    def _data_edges(self) -> tuple[Ints, Ints]:
        """Those of the file and those on show, so a pattern may name hidden nodes or skip them."""
        tables = self._visible.tables
        both = [edges.pick(tables.port[edges.tensor] >= 0) for edges in (tables.edges, self._visible.edges)]
        return np.concatenate([e.source for e in both]), np.concatenate([e.target for e in both])
