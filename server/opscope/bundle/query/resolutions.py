"""The height and width at which a scope's convolutions work, once shapes are known."""

from collections import Counter
from functools import cached_property

import numpy as np

from opscope.bundle.overlay.reader import Overlay
from opscope.bundle.storage.arrays import Ints
from opscope.bundle.storage.frames import Frame
from opscope.bundle.storage.tables import Tables
from opscope.ir import Dim

_MOST_SAMPLED = 12
_LEAST_SHARE = 0.65  # a block may end by resampling


class Resolutions:
    def __init__(self, tables: Tables, overlay: Overlay) -> None:
        self._tables = tables
        self._overlay = overlay

    def of(self, frame: Frame, nodes: Ints) -> list[Dim] | None:
        convolutions = nodes[self._convolves[self._tables.columns.op[nodes]]].tolist()
        sampled = convolutions[:: len(convolutions) // _MOST_SAMPLED + 1]
        if len(sampled) < 2:
            return None
        found, count = Counter(self.of_result(frame, index) for index in sampled).most_common(1)[0]
        return list(found) if found and count >= _LEAST_SHARE * len(sampled) else None

    @cached_property
    def _convolves(self) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
        meanings = self._tables.columns.meanings(self._tables.header.format)
        return np.array([meaning.category == "convolution" for meaning in meanings])

    def of_result(self, frame: Frame, index: int) -> tuple[Dim, ...] | None:
        """The kernel's shape tells whether channels come first or last."""
        tables = self._tables
        node, slots = tables.node(index), tables.meaning(index).weight_slots
        kernel = node.inputs[min(slots)] if slots and min(slots) < len(node.inputs) else None
        if kernel is None or kernel.producer < 0 or not node.outputs:
            return None
        holder = frame.holding(tables.columns.graph.item(kernel.producer))
        sizes = self._overlay.type(holder, tables.tensor(kernel.producer, kernel.port))[0].shape or ()
        shape = self._overlay.type(frame, tables.tensor(index, 0))[0].shape or ()
        if len(sizes) != 4 or len(shape) != 4 or not all(isinstance(size, int) for size in shape[1:]):
            return None
        # Only where channels come first does a kernel end in its window.
        if shape[1] in sizes[:2] and sizes[2] == sizes[3] and not _starts_with_window(sizes):
            return shape[2:]
        is_last = shape[3] in (sizes[0], *sizes[2:])
        return shape[1:3] if is_last and (sizes[1] == sizes[2] or _starts_with_window(sizes)) else None


def _starts_with_window(kernel: tuple[Dim, ...]) -> bool:
    height, width, inputs, _ = kernel
    return height == width and isinstance(height, int) and isinstance(inputs, int) and height < max(inputs, 4)
