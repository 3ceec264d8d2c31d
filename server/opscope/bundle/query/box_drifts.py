"""How far the weights that a box is, holds or has as rows have moved."""

import numpy as np

from opscope.bundle.page_types import BoxDrift
from opscope.bundle.query.box_counts import BoxCounter
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.changes import Drifts
from opscope.bundle.storage.frames import Place


class BoxDrifts:
    def __init__(self, visible: Visible, drifts: Drifts) -> None:
        tables = visible.tables
        of_node = np.zeros((tables.size, 4))
        of_node[list(drifts)] = list(drifts.values())
        self._counter = BoxCounter(visible, of_node[:, 2] + of_node[:, 3] > 0)
        self._by_position = (of_node * ~tables.folded[:, None])[visible.tree.node]
        self._of_row = np.zeros_like(of_node)
        np.add.at(self._of_row, tables.row_of[tables.folded], of_node[tables.folded])

    def __call__(self, place: Place) -> BoxDrift | None:
        spans, _, rows = self._counter.contents(place)
        parts = [self._of_row[sorted(rows)], *(self._by_position[start:end] for start, end in spans)]
        moved, before, measured, unmeasured = np.sum([part.sum(axis=0) for part in parts], axis=0).tolist()
        if not measured + unmeasured:
            return None
        return {"moved": moved, "before": before, "measured": int(measured), "unmeasured": int(unmeasured)}
