"""What a part of a comparison costs in each of its two models, by their own analyses."""

from collections.abc import Iterable
from typing import Any, cast

from opscope.bundle.overlay.reader import Overlay
from opscope.bundle.page_types import Costs
from opscope.bundle.storage.frames import Frame


def summed(overlay: Overlay, nodes: Iterable[int]) -> Costs:
    """A sum that needs sizes is None, and has no formula."""
    total: dict[str, Any] = {"params": 0, "weight_bytes": 0, "macs": 0, "activation_bytes": 0}
    frame = Frame(0)  # in which a node of any graph has the costs of its first call
    for node in nodes:
        for key, part in overlay.node_costs(frame, node).items():
            if not isinstance(part, str):
                so_far = total.get(key, 0)
                total[key] = None if part is None or so_far is None else so_far + part
    return cast("Costs", total)
