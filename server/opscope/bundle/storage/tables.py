"""A stored model, loaded part by part as it is needed. Nothing here depends on the switches."""

import re
from functools import cached_property

import numpy as np
from msgspec import Struct

from opscope import formats
from opscope.bundle.page_types import FindingView, NoiseName, TreeName
from opscope.bundle.storage.arrays import Grouped, Ints, Mask
from opscope.bundle.storage.changes import Changes
from opscope.bundle.storage.columns import KINDS, Columns, Names
from opscope.bundle.storage.draft import Draft
from opscope.bundle.storage.edges import Edges, with_captures
from opscope.bundle.storage.store import Store
from opscope.bundle.storage.trees import Tree
from opscope.ir import Kind, Node, Provenance, Value, node_id
from opscope.operators import Meaning

_NODE_ID = re.compile(r"(?:g([0-9]{1,8})\.)?([a-z])([0-9]{1,9})")
_KIND_OF_LETTER = {node_id(Node(kind, ""))[0]: kind for kind in KINDS}


class Header(Struct):
    """What is known of a model without its nodes."""

    format: str
    main: int
    graphs: list[tuple[str, str]]  # id and name
    ops: int
    params: int
    metadata: dict[str, str]
    opsets: dict[str, int]
    findings: list[FindingView]
    default_hide: tuple[NoiseName, ...]
    is_comparison: bool = False
    provenance: Provenance = "file"
    provenance_reason: str = ""
    architecture: list[str] = []
    saved_as: str = ""


class Tables:
    def __init__(self, store: Store | Draft) -> None:
        self.store = store
        self.node = store.node
        self.header = store.json("header", Header)
        self.changes = Changes(store) if self.header.is_comparison else None
        self._trees: dict[TreeName, Tree] = {}

    @cached_property
    def columns(self) -> Columns:
        return self.store.columns("columns", Columns)

    @cached_property
    def names(self) -> Names:
        return self.store.columns("names", Names)

    def tree(self, name: TreeName) -> Tree:
        if name not in self._trees:
            self._trees[name] = self.store.columns(name, Tree)
        return self._trees[name]

    @property
    def size(self) -> int:
        return len(self.columns.kind)

    def meaning(self, node: int) -> Meaning:
        return self.meanings[self.columns.op.item(node)]

    @cached_property
    def meanings(self) -> list[Meaning]:
        return self.columns.meanings(self.header.format)

    @cached_property
    def format(self) -> formats.Format:
        return formats.named(self.header.format)

    # Ids

    def id(self, node: int) -> str:
        columns = self.columns
        kind = KINDS[columns.kind.item(node)]
        return node_id(Node(kind, "", graph=columns.graph.item(node), ordinal=columns.ordinal.item(node)))

    def find(self, id: str) -> int | None:
        """The node that has this id."""
        match = _NODE_ID.fullmatch(id)
        if not match or match[2] not in _KIND_OF_LETTER or int(match[1] or 0) >= len(self.header.graphs):
            return None
        nodes = self.of_kind(int(match[1] or 0), _KIND_OF_LETTER[match[2]])
        ordinal = int(match[3])
        return nodes.item(ordinal) if ordinal < len(nodes) and self.id(nodes.item(ordinal)) == id else None

    def of_kind(self, graph: int, kind: Kind) -> Ints:
        """A graph's operators, inputs, outputs or weights, by ordinal."""
        key = graph * len(KINDS) + KINDS.index(kind)
        return self._by_kind.between(key, key + 1)

    @cached_property
    def _by_kind(self) -> Grouped:
        keys = self.columns.graph * len(KINDS) + self.columns.kind
        return Grouped(keys, len(self.header.graphs) * len(KINDS))

    @cached_property
    def graph_of_id(self) -> dict[str, int]:
        return {id: graph for graph, (id, _) in enumerate(self.header.graphs)}

    # Tensors

    @cached_property
    def producer(self) -> Ints:
        return np.repeat(np.arange(self.size), np.diff(self.columns.first_tensor))

    @cached_property
    def port(self) -> Ints:
        """Per tensor; -1 stands for control edges."""
        return np.arange(len(self.producer)) - self.columns.first_tensor[self.producer] - 1

    def tensor(self, node: int, port: int) -> int:
        return self.columns.first_tensor.item(node) + 1 + port

    def value(self, tensor: int) -> Value:
        node, port = self.node(self.producer.item(tensor)), self.port.item(tensor)
        return node.outputs[port] if port >= 0 else Value(node.name)

    # Edges

    @cached_property
    def reads(self) -> Edges:
        """The edges that the file states."""
        columns = self.columns
        tensor = columns.read_tensor
        return Edges(tensor, tensor, self.producer[tensor], columns.reader, columns.read_slot, tensor * 0)

    @cached_property
    def edges(self) -> Edges:
        """`reads`, and what calling operators read for their graphs."""
        return with_captures(self.reads, self.columns, self.callers)

    @cached_property
    def edges_into(self) -> Grouped:
        return Grouped(self.edges.target, self.size)

    @cached_property
    def readers(self) -> Grouped:
        """The nodes that read each tensor, once per read."""
        return Grouped(self.reads.tensor, len(self.producer), self.reads.target)

    # Calls

    @cached_property
    def callers(self) -> Grouped:
        """Per graph."""
        return Grouped(self.columns.called, len(self.header.graphs), self.columns.caller)

    @cached_property
    def callees(self) -> Grouped:
        """The graphs that each graph calls."""
        return Grouped(self.columns.graph[self.columns.caller], len(self.header.graphs), self.columns.called)

    # Folded nodes

    @cached_property
    def folded(self) -> Mask:
        return self.columns.folded.astype(np.bool_)

    @cached_property
    def rows(self) -> Edges:
        """The reads of folded nodes by boxes."""
        reads = self.reads
        return reads.pick(
            self.folded[reads.source] & ~self.folded[reads.target] & (self.port[reads.tensor] >= 0)
        )

    @cached_property
    def row_of(self) -> Ints:
        """For a folded node, the one whose row stands for it: itself, or one that it feeds."""
        reads = self.reads
        inner = reads.pick(self.folded[reads.source] & self.folded[reads.target])
        sources, first = np.unique(inner.source, return_index=True)
        onward = np.arange(self.size)
        onward[sources] = inner.target[first]
        onward[self.rows.source] = self.rows.source
        for _ in range(len(sources).bit_length()):  # each round doubles the distance covered
            onward = onward[onward]
        return onward
