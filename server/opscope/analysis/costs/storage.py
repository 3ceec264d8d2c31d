"""How many bytes tensors take."""

from functools import lru_cache

from opscope.analysis.shapes import UNKNOWN, Size, product
from opscope.ir.dtypes import block
from opscope.operators.shapes import Shape


@lru_cache(maxsize=4096)
def tensor_bytes(dtype: str | None, shape: Shape | None) -> Size:
    """Elements narrower than a byte are packed."""
    stored = block(dtype)
    if stored and not stored.bits:
        return 0
    if stored is None or shape is None:
        return UNKNOWN
    return ((product(shape) + stored.elements - 1) // stored.elements * stored.bits + 7) // 8
