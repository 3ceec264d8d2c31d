"""How many bytes tensors take."""

import re
from functools import lru_cache

from opscope.analysis.shapes import UNKNOWN, Size, product
from opscope.opsets.shapes import Shape

_WEIGHTLESS = frozenset({"resource", "variant", "shape"})  # handles, and TOSA's sizes


@lru_cache(maxsize=256)
def bits(dtype: str | None) -> int | None:
    """Of one element; None for text and for an unknown dtype."""
    if dtype in _WEIGHTLESS:
        return 0
    if dtype == "bool":
        return 8
    width = re.search(r"\d{1,3}", dtype or "")
    return int(width[0]) if width else None


@lru_cache(maxsize=4096)
def tensor_bytes(dtype: str | None, shape: Shape | None) -> Size:
    """Elements narrower than a byte are packed."""
    width = bits(dtype)
    if width == 0:
        return 0
    if width is None or shape is None:
        return UNKNOWN
    return (product(shape) * width + 7) // 8
