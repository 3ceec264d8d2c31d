"""What each node stores, as a cost."""

from functools import lru_cache

from opscope.analysis.costs.cost import Cost
from opscope.structure import Stored


def weight_costs(stored: Stored) -> dict[int, Cost]:
    rows = zip(stored.params, stored.weight_bytes, stored.unknown_weights, stored.constant_bytes, strict=True)
    return {index: _cost(row) for index, row in enumerate(rows) if row != (0, 0, 0, 0)}


@lru_cache(maxsize=4096)  # layers repeat
def _cost(row: tuple[int, int, int, int]) -> Cost:
    params, weight_bytes, unknown_weights, constant_bytes = row
    return Cost(params, weight_bytes, unknown_weights=unknown_weights, constant_bytes=constant_bytes)
