"""What the switches hide, and the edges that are left between the boxes."""

from collections.abc import Collection
from itertools import islice

import numpy as np

from opscope.bundle.page_types import NoiseName
from opscope.bundle.storage.arrays import Mask
from opscope.bundle.storage.columns import OP, Columns
from opscope.bundle.storage.edges import EdgeRow, Edges, with_captures
from opscope.bundle.storage.tables import Tables
from opscope.ir.topology import post_order
from opscope.structure.tree import Noise

SWITCHES: dict[NoiseName, Noise] = {
    "plumbing": Noise.PLUMBING,
    "shape": Noise.SHAPE,
    "quantize": Noise.QUANTIZE,
    "training": Noise.TRAINING,
}
SMALL_MODEL = 40  # boxes

# Hiding a node with m sources and n readers turns m + n edges into m × n. Past these it stays.
_MAX_SHARED_SOURCES = 16
_MAX_SOURCES = 1024
_MAX_SHAPE_SOURCES = 4

Sources = dict[int, int]  # visible tensors, by the tensor that labels each


def default_switches(columns: Columns, main: int) -> tuple[NoiseName, ...]:
    """None for a small model, or for one that would have no operator left."""
    switches: tuple[NoiseName, ...] = ("plumbing", "shape", "quantize", "training")
    drawn = columns.folded == 0
    left = drawn & ~_switched_off(columns, switches) & (columns.kind == OP) & (columns.graph == main)
    return switches if drawn.sum() > SMALL_MODEL and left.any() else ()


def hide(tables: Tables, switches: Collection[NoiseName]) -> tuple[Mask, Edges]:
    """Which nodes are boxes, and the edges between them."""
    columns, reads = tables.columns, tables.reads
    hidden = ~tables.folded & _switched_off(columns, switches)
    shown = ~tables.folded & ~hidden
    edges = reads.pick(shown[reads.source] & shown[reads.target])
    if (hidden[reads.source] & shown[reads.target]).any():
        joiner = _Joiner(tables, shown, hidden)
        edges = edges.plus(joiner.across_plumbing())
        edges = edges.plus(joiner.across_shapes(edges))
    return shown, with_captures(edges, columns, tables.callers)


def _switched_off(columns: Columns, switches: Collection[NoiseName]) -> Mask:
    return np.isin(columns.noise, [SWITCHES[name].value for name in switches])


class _Joiner:
    """Finds what lies behind hidden nodes. It sets `shown` for those that must stay."""

    def __init__(self, tables: Tables, shown: Mask, hidden: Mask) -> None:
        self.tables = tables
        self.reads = reads = tables.reads
        self.shown = shown
        noise = tables.columns.noise
        self.passes = hidden & ((noise == Noise.PLUMBING) | (noise == Noise.QUANTIZE))
        self.measures = hidden & (noise == Noise.SHAPE)
        self.first_read = np.searchsorted(reads.target, np.arange(tables.size + 1))
        self.read_count = np.bincount(reads.tensor, minlength=len(tables.producer))
        self.behind: dict[int, Sources] = {}  # by hidden tensor
        self.todo: list[int] = np.flatnonzero(self.passes[reads.source] & shown[reads.target]).tolist()

    def across_plumbing(self) -> list[EdgeRow]:
        rows: list[EdgeRow] = []
        seen: set[int] = set()
        for read in self.todo:
            if self.passes[source := self.reads.source.item(read)]:
                for node in post_order(source, self._passing_before, seen):
                    self._look_behind(node)
            rows += self._rows(read, self._sources(read))
        return rows

    def across_shapes(self, edges: Edges) -> list[EdgeRow]:
        """Edges for the boxes that would otherwise have no input, from the tensors they measure."""
        reads, port = self.reads, self.tables.port
        starved = self.shown.copy()
        starved[edges.target[port[edges.tensor] >= 0]] = False
        bridges = self.passes | self.measures
        measured: dict[int, Sources] = {}
        seen: set[int] = set()

        def before(node: int) -> list[int]:
            return [source for read in self._operands(node) if bridges[source := reads.source.item(read)]]

        rows: list[EdgeRow] = []
        lacking = starved[reads.target] & bridges[reads.source] & (port[reads.tensor] >= 0)
        for lost in np.flatnonzero(lacking).tolist():
            for node in post_order(reads.source.item(lost), before, seen):
                found: Sources = {}
                for read in self._operands(node):
                    source, tensor = reads.source.item(read), reads.tensor.item(read)
                    found |= {tensor: tensor} if self.shown[source] else measured.get(source, {})
                measured[node] = dict(islice(found.items(), _MAX_SHAPE_SOURCES))
            rows += self._rows(lost, measured[reads.source.item(lost)])
        return rows

    def _rows(self, read: int, sources: Sources) -> list[EdgeRow]:
        reads, producer = self.reads, self.tables.producer
        own, target, slot = reads.tensor.item(read), reads.target.item(read), reads.slot.item(read)
        return [
            (tensor, label, producer.item(tensor), target, slot, int(tensor != own))
            for label, tensor in sources.items()
        ]

    def _reads(self, node: int) -> range:
        return range(self.first_read.item(node), self.first_read.item(node + 1))

    def _is_control(self, tensor: int) -> bool:
        return self.tables.port.item(tensor) < 0

    def _operands(self, node: int) -> list[int]:
        """The reads of data that can reach a hidden node's outputs."""
        forwards = self.tables.meaning(node).forwards if self.passes[node] else None
        return [
            read
            for read in self._reads(node)
            if not self._is_control(self.reads.tensor.item(read))
            and (forwards is None or self.reads.slot.item(read) in forwards)
        ]

    def _controls(self, node: int) -> list[int]:
        return [read for read in self._reads(node) if self._is_control(self.reads.tensor.item(read))]

    def _passing_before(self, node: int) -> list[int]:
        sources = map(self.reads.source.item, self._operands(node) + self._controls(node))
        return [source for source in sources if self.passes[source]]

    def _sources(self, read: int) -> Sources:
        source, tensor = self.reads.source.item(read), self.reads.tensor.item(read)
        if self.passes[source] and tensor not in self.behind:
            self._keep(source)  # it is on a ring of hidden nodes
        return {tensor: tensor} if self.shown[source] else self.behind.get(tensor, {})

    def _merged(self, reads: list[int]) -> Sources:
        if len(reads) == 1:
            return self._sources(reads[0])
        return {label: tensor for read in reads for label, tensor in self._sources(read).items()}

    def _look_behind(self, node: int) -> None:
        tables = self.tables
        control = tables.tensor(node, -1)
        outputs = range(control + 1, tables.tensor(node + 1, -1))
        operands, controls = self._operands(node), self._controls(node)
        everything = self._merged(operands + controls)
        if len(operands) == len(outputs) > 1:  # such as IdentityN: each output has its own operand
            each = [self._merged([operand, *controls]) for operand in operands]
        else:
            each = [everything] * len(outputs)
        behind = {out: self._labelled(sources, out) for out, sources in zip(outputs, each, strict=True)}
        if self.read_count[control]:
            waits = (tables.tensor(tables.producer.item(tensor), -1) for tensor in everything.values())
            behind[control] = {tensor: tensor for tensor in waits}
        edges = sum(len(sources) * self.read_count.item(out) for out, sources in behind.items())
        most = max(map(len, behind.values()), default=0)
        if most > _MAX_SOURCES or (most > _MAX_SHARED_SOURCES and edges > most):
            self._keep(node)
        self.behind |= behind

    def _labelled(self, sources: Sources, output: int) -> Sources:
        """The same sources, under the name of `output` if only that has a known shape."""
        if len(sources) != 1:
            return sources
        ((label, tensor),) = sources.items()
        columns = self.tables.columns
        if self._is_control(label) or columns.shapes[columns.type.item(label)] is not None:
            return sources
        if columns.shapes[columns.type.item(output)] is None:
            return sources
        # A branch's copy of a captured value has no key outside the branch.
        producer = self.tables.producer
        is_captured = columns.graph.item(producer.item(output)) != columns.graph.item(producer.item(tensor))
        return sources if is_captured else {output: tensor}

    def _keep(self, node: int) -> None:
        if not self.shown[node]:
            self.shown[node] = True
            self.passes[node] = False
            self.todo += self._reads(node)
