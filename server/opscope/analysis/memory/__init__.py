"""How much memory one run of a model needs. docs/reference/memory.md has the definitions."""

import logging
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from opscope.analysis.costs import Cost, number
from opscope.analysis.costs.storage import tensor_bytes
from opscope.analysis.memory import kv_cache
from opscope.analysis.memory.idle import idle_nodes
from opscope.analysis.memory.kv_cache import Cache
from opscope.analysis.memory.peak import Peak, Point, measure
from opscope.analysis.memory.run import Context, Run
from opscope.analysis.shapes import UNKNOWN, Shapes, Size, Tensor, total
from opscope.operators.shapes.sizes import symbols_in
from opscope.structure.flow import Flow
from opscope.structure.tree import Stored

__all__ = ["Context", "Memory", "Point", "estimate"]

_log = logging.getLogger(__name__)


class Memory(NamedTuple):
    stored: Cost  # the model's totals
    cache: Cache
    peak: Peak

    @property
    def constant_bytes(self) -> int:
        """A cache that the file stores counts as the cache, and not here as well."""
        return max(self.stored.constant_bytes - self.cache.stored, 0)

    @property
    def weight_bytes(self) -> int:
        """Likewise, where the file does not say that such a cache is no parameter."""
        return max(self.stored.weight_bytes - max(self.cache.stored - self.stored.constant_bytes, 0), 0)

    @property
    def total_bytes(self) -> int | None:
        """None until the symbols are bound."""
        if self.peak.bytes is None:
            return None
        return number(self.weight_bytes + self.constant_bytes + self.cache.bytes + self.peak.bytes)


def estimate(flow: Flow, stored: Stored, shapes: Shapes, totals: Cost, symbols: Collection[str]) -> Memory:
    """A size is unknown, and not unbound, if it needs other symbols than `symbols`."""
    if not flow.model.graphs:
        return Memory(totals, Cache(), Peak(0))
    if flow.model.provenance == "names":
        return Memory(totals, Cache(unsized=1), Peak(0, unsized=1))
    dtype, bindable = flow.format.conventions.assumed_dtype, set(symbols)

    @cache
    def bytes_of(tensor: Tensor) -> Size:
        if tensor.container and tensor.container != "optional":
            return UNKNOWN if tensor.items is None else total(map(bytes_of, tensor.items))
        size = tensor_bytes(tensor.dtype or dtype, shapes.shape_in_symbols(tensor))
        return size if bindable.issuperset(symbols_in(size)) else UNKNOWN

    try:
        run = Run(flow, shapes.main, idle_nodes(flow, stored))
        found = kv_cache.find(flow, run, bytes_of)
        return Memory(totals, found, measure(run, bytes_of, found.spots))
    except Exception:  # a malformed model keeps its other answers
        _log.debug("the estimate of memory failed", exc_info=True)
        return Memory(totals, Cache(unsized=1), Peak(0, unsized=1))
