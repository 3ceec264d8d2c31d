"""Runs a model a few operators at a time, so that every result is seen and few are held."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from opscope.analysis.shapes import Shapes
from opscope.formats.programs import Data, Ran, Refused
from opscope.ir import Value, dtypes
from opscope.running.subject import Subject

PIECE_BYTES = 2**26  # of results, past which a piece takes no further operator
_MOST_OPERATORS = 400
_UNKNOWN_BYTES = PIECE_BYTES // 8


def order_of(subject: Subject, first: Iterable[int] = ()) -> list[int]:
    """Every operator, as late as it can be. One that reads only a shape goes early, to free its operand."""
    wiring, operators = subject.wiring, set(subject.operators)
    ends = [at for at in subject.operators if not any(wiring.readers[value] for value in wiring.results(at))]
    starts = [*first, *ends, *(value.producer for value in subject.outputs), *subject.operators]
    order: dict[int, None] = {}
    for index in wiring.ordered(filter(operators.__contains__, starts), operators.__contains__):
        order[index] = None
        for reader in (reader for value in wiring.results(index) for reader in wiring.readers[value]):
            if reader in operators and wiring.meanings[reader].reads_shape and len(wiring.reads[reader]) == 1:
                order[reader] = None
    return list(order)


class Stream:
    """One pass through a model. `values` has what operators still to come will read."""

    def __init__(
        self, subject: Subject, shapes: Shapes, order: list[int], feeds: Mapping[Value, Data]
    ) -> None:
        self.values = dict(feeds)
        self.done = 0
        self._subject = subject
        self._todo = deque(_pieces(subject, shapes, order))
        self._unread = Counter(value for index in order for value in subject.wiring.reads[index])

    def pieces(self, timed: bool = False) -> Iterator[tuple[list[int], Ran]]:
        """Results last until the next piece is asked for. A refused piece is halved, to find the cause."""
        wiring = self._subject.wiring
        while self._todo:
            nodes = self._todo.popleft()
            try:
                ran = self._subject.run(nodes, self.values, timed)
            except Refused as refusal:
                if refusal.of_any_part:
                    raise
                if len(nodes) == 1:
                    refusal.node = nodes[0]
                    raise
                self._todo.extendleft((nodes[len(nodes) // 2 :], nodes[: len(nodes) // 2]))
                continue
            nodes = self._up_to_overflow(nodes, ran)
            self.values |= ran.values
            self.done += len(nodes)
            yield nodes, ran
            ran.values.clear()
            self._unread.subtract(value for index in nodes for value in wiring.reads[index])
            for value in [value for value in self.values if self._unread[value] <= 0]:
                del self.values[value]

    def _up_to_overflow(self, nodes: list[int], ran: Ran) -> list[int]:
        """A CPU hands float16 results on as float32, so what follows an overflow must run again to see it."""
        results = self._subject.wiring.results
        for at, index in enumerate(nodes[:-1]):
            if any(_is_infinite_half(ran.values[value]) for value in results(index)):
                self._todo.appendleft(rest := nodes[at + 1 :])
                for value in (value for later in rest for value in results(later)):
                    del ran.values[value]
                return nodes[: at + 1]
        return nodes


def _is_infinite_half(data: Data) -> bool:
    return isinstance(data, np.ndarray) and data.dtype == np.float16 and bool(np.isinf(data).any())


def _pieces(subject: Subject, shapes: Shapes, order: list[int]) -> Iterator[list[int]]:
    """A call goes alone so that it can be timed, and a random operator so that its draw can be replaced."""
    wiring = subject.wiring
    piece: list[int] = []
    size = 0
    for index in order:
        is_alone = bool(subject.model.nodes[index].calls) or wiring.random[index]
        stored = [value for value in wiring.reads[index] if value.data]  # a runtime may repack them
        own = sum(_bytes_of(shapes, value) for value in (*wiring.results(index), *stored))
        if piece and (is_alone or size + own > PIECE_BYTES or len(piece) == _MOST_OPERATORS):
            yield piece
            piece, size = [], 0
        piece.append(index)
        size += PIECE_BYTES + 1 if is_alone else own
    if piece:
        yield piece


def _bytes_of(shapes: Shapes, value: Value) -> int:
    tensor = shapes.of(value).tensor
    sizes = [size for size in tensor.shape or () if isinstance(size, int)]
    if tensor.shape is None or len(sizes) < len(tensor.shape):
        return _UNKNOWN_BYTES
    return dtypes.byte_count(tensor.dtype or "float32", math.prod(sizes)) or 0
