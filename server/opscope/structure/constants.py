"""Which nodes are weights or constants, and which of them fold into rows."""

import re
from collections import defaultdict
from itertools import compress

import numpy as np

from opscope.ir import Dim, Model, Node, Value
from opscope.ir.node_columns import NodeColumns, as_mask
from opscope.operators import Meaning

_SIZES = re.compile(r"\[?\d{1,18}(, ?\d{1,18})*\]?")
_HANDLE = re.compile(r"resource<(\w+)\[((?:\d{1,18},?)*)\]>")
_TINY_MODEL = 16  # operators
_LAYERS = frozenset({"convolution", "linear", "recurrent", "attention", "embedding", "normalization"})


def passed_operands(node: Node, meaning: Meaning) -> list[Value]:
    """A node's operands, less those that plumbing only waits for."""
    if meaning.role == "plumbing" and meaning.forwards is not None:
        return [value for slot, value in enumerate(node.inputs) if value and slot in meaning.forwards]
    return [value for value in node.inputs if value]


class Constants:
    """The nodes whose results come only from constants and variables."""

    def __init__(self, model: Model, columns: NodeColumns, meanings: list[Meaning]) -> None:
        self.constant = bytearray(len(model.nodes))
        self.stored: dict[Value, Value] = {}  # from an Identity's result, say, to the tensor behind it
        self.carriers: list[int] = []  # the constants made of others, each after its operands
        self._filled: dict[Value, tuple[Dim, ...]] = {}
        self._held: dict[Value, str | None] = {}  # the dtypes of variables, by their handles
        self._spread(model, meanings)
        self.folded = self._fold(columns)
        if sum(graph.counts.get("op", 0) for graph in model.graphs) <= _TINY_MODEL:
            self._unfold_rearranging(model, meanings)

    def shape(self, value: Value) -> tuple[Dim, ...] | None:
        """A constant's shape as the file states it: in its type, or as the operand of a fill."""
        shape = None if value.type.dtype == "resource" else value.type.shape
        return self._filled.get(value) if shape is None else shape

    def dtype(self, value: Value) -> str | None:
        """Of a constant's elements, also if it is a variable's handle."""
        return self._held.get(value, "resource") if value.type.dtype == "resource" else value.type.dtype

    def fills(self) -> list[Value]:
        """The tensors that repeat one value in a stated shape."""
        return [value for value in self._filled if value.type.dtype != "resource"]

    def _spread(self, model: Model, meanings: list[Meaning]) -> None:
        constant = self.constant
        waiting: dict[int, int] = {}
        carriers: dict[int, list[int]] = defaultdict(list)
        for index, meaning in enumerate(meanings):
            if meaning.carries_constant or meaning.role == "constant":
                node = model.nodes[index]
                if not node.inputs:
                    constant[index] = meaning.role == "constant"
                elif not node.calls:
                    operands = passed_operands(node, meaning)
                    waiting[index] = len(operands)
                    for value in operands:
                        carriers[value.producer].append(index)
        for index in compress(range(len(constant)), constant):
            for value in model.nodes[index].outputs:
                if value.type.container and (held := _HANDLE.fullmatch(value.type.container)):
                    self._held[value] = held[1]
                    self._filled[value] = tuple(map(int, filter(None, held[2].split(","))))
        found = [index for index in carriers if index >= 0 and constant[index]]
        for index in found:
            for carrier in carriers.get(index, ()):
                waiting[carrier] -= 1
                if not waiting[carrier]:
                    constant[carrier] = 1
                    found.append(carrier)
                    self.carriers.append(carrier)
                    self._trace(model.nodes[carrier], meanings[carrier])

    def _trace(self, carrier: Node, meaning: Meaning) -> None:
        first = passed_operands(carrier, meaning)[0]
        source = self.stored.get(first, first)
        if 0 not in meaning.shape_slots:
            self.stored.update(dict.fromkeys(carrier.outputs, source))
            if source.type.dtype == "resource" and carrier.outputs:
                # A handle has no shape of its own; the first reading of it has the variable's.
                read = carrier.outputs[0].type
                if read.dtype != "resource" and read.shape is not None:
                    self._filled.setdefault(source, read.shape)
                if read.dtype != "resource":
                    self._held.setdefault(source, read.dtype)
        elif source.data and (sizes := source.data.preview) and _SIZES.fullmatch(sizes):
            shape = tuple(map(int, sizes.strip("[]").split(",")))
            self._filled.update(dict.fromkeys(carrier.outputs, shape))

    def _fold(self, columns: NodeColumns) -> bytearray:
        """A constant is a row if an operator reads it, unless it is also a result of its graph."""
        is_row = np.zeros(len(self.constant), np.bool_)
        is_row[columns.producer] = True
        is_row[columns.producer[columns.having(lambda type: type.kind == "output")[columns.reader]]] = False
        return bytearray((is_row & as_mask(self.constant)).tobytes())

    def _unfold_rearranging(self, model: Model, meanings: list[Meaning]) -> None:
        """Draw the reshapes of constants that no layer uses: a tiny model has little else to show."""

        def producers(index: int) -> set[int]:
            return {value.producer for value in model.nodes[index].inputs if value}

        layers = [index for index, meaning in enumerate(meanings) if meaning.category in _LAYERS]
        weights = {source for index in layers for source in producers(index)}
        for index in reversed(self.carriers):
            if index in weights:
                weights |= producers(index)
        drawn: set[int] = set()
        for index in self.carriers:
            rearranges = meanings[index].category == "layout" and meanings[index].role == "compute"
            if (rearranges and index not in weights) or drawn & producers(index):
                drawn.add(index)
                self.folded[index] = 0
