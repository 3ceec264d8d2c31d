"""A model's nodes and operands as arrays. Made once, they spare later passes a walk over the nodes."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from opscope.ir.model import Kind, Node
from opscope.ir.tensors import Value

T = TypeVar("T")
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)


class NodeType(NamedTuple):
    kind: Kind
    op: str
    domain: str


class NodeColumns:
    def __init__(self, nodes: list[Node]) -> None:
        numbers: dict[tuple[Kind, str, str], int] = {}
        self.type = ints([numbers.setdefault((n.kind, n.op, n.domain), len(numbers)) for n in nodes])
        self.types = [NodeType(*key) for key in numbers]  # in the order in which they first occur
        self.operand_count = counts = ints([len(node.inputs) for node in nodes])
        self.controlled = [index for index, node in enumerate(nodes) if node.controls]

        absent = Value("")
        operands = [value or absent for node in nodes for value in node.inputs]
        producer = ints([value.producer for value in operands])
        given = np.flatnonzero(producer >= 0)
        # For each operand that has a producer, in the order of nodes and slots:
        self.producer = producer[given]
        self.port = ints([value.port for value in operands])[given]
        self.reader = np.repeat(np.arange(len(nodes)), counts)[given]
        self.slot = given - (counts.cumsum() - counts)[self.reader]

    def by_node(self, of_type: Sequence[T]) -> list[T]:
        """From one item for each of `types`."""
        return list(map(of_type.__getitem__, self.type.tolist()))

    def having(self, test: Callable[[NodeType], object]) -> Mask:
        """The nodes whose type passes a test."""
        return np.array([bool(test(type)) for type in self.types], np.bool_)[self.type]

    def reading(self, producers: Mask) -> Mask:
        """The nodes that have an operand from any of these."""
        found = np.zeros(len(self.type), np.bool_)
        found[self.reader[producers[self.producer]]] = True
        return found


def as_mask(flags: bytearray) -> Mask:
    return np.frombuffer(flags, np.uint8).astype(np.bool_)


def listed(mask: Mask) -> list[int]:
    found: list[int] = np.flatnonzero(mask).tolist()
    return found
